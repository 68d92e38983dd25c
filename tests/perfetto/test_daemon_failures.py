"""A daemon that is absent, dies, stalls or talks nonsense, and programs that get in our way."""
import os
import random
import signal
import socket
import struct

import pytest

from perfetto_queries import DROPPED, count, rows, value
from traced import PATIENCE_S, Stage, wait_until

# So that few scopes fill the shared memory.
BULKY = "x" * 1000


def record_work(stage, puppet):
    recording = stage.record()
    puppet.wait_on()
    puppet.scopes(10, "work")
    return count(recording.stop(), "work")


def test_no_daemon(stage):
    puppet = stage.puppet()
    puppet.scopes(10, "work")
    assert not puppet.is_on()
    assert puppet.exit() == ""


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_daemon_starts_late_is_killed_and_returns(stage, variant):
    puppet = stage.puppet(variant)
    assert not puppet.is_on()
    daemon = stage.daemon()
    stage.record()
    puppet.wait_on()
    daemon.kill()
    puppet.pairs(10000)
    puppet.wait_off()
    stage.daemon()
    assert record_work(stage, puppet) == 10
    assert puppet.exit() == ""


@pytest.mark.parametrize("start", [Stage.daemon, Stage.remote_daemon])
def test_stall_drops_whole_scopes_and_counts_them(stage, start):
    daemon = start(stage)
    puppet = stage.puppet()
    recording = stage.record(size_kb=32768)
    puppet.wait_on()
    puppet.begin(name="around")
    daemon.send_signal(signal.SIGSTOP)
    for _ in range(4):
        puppet.begin(name="outer")
        puppet.formatted(4000, BULKY)
        puppet.end()
        puppet.flush()
    daemon.send_signal(signal.SIGCONT)
    puppet.end()
    trace = recording.stop()
    assert "stalled" in puppet.exit()
    dropped = value(trace, DROPPED)
    assert dropped > 0
    assert count(trace, "outer") + count(trace, BULKY) + dropped == 16004
    assert rows(trace, "select distinct depth, name, dur >= 0 from slice where category = 'utrace' "
                       "order by depth") == [(0, "around", 1), (1, "outer", 1), (2, BULKY, 1)]


def test_stall_until_exit_spares_the_file_and_is_marked(stage):
    daemon = stage.daemon()
    file = stage.folder / "file.pftrace"
    puppet = stage.puppet()
    recording = stage.record()
    puppet.wait_on()
    puppet.start_file(name=file.name)
    daemon.send_signal(signal.SIGSTOP)
    puppet.formatted(10000, BULKY)
    assert puppet.exit().count("stalled") == 1
    assert count(file, BULKY) == 10000
    daemon.send_signal(signal.SIGCONT)
    wait_until(lambda: "puppet" not in stage.query())
    trace = recording.stop()
    assert 0 < value(trace, DROPPED) == 10000 - count(trace, BULKY)


def test_forked_child_makes_its_own_connection(stage):
    stage.daemon()
    puppet = stage.puppet("default")
    recording = stage.record()
    puppet.wait_on()
    puppet.scopes(3, "parent")
    child = puppet.child(5, "child")
    puppet.scopes(4, "parent")
    assert rows(recording.stop(),
                "select s.name, pid, count(*) from slice s join thread_track k on k.id = track_id "
                "join thread using (utid) join process using (upid) group by 1, 2") == [
        ("child", child, 5), ("parent", puppet.process.pid, 7)]


def test_program_reuses_our_descriptor(stage):
    stage.daemon()
    puppet = stage.puppet()
    recording = stage.record()
    puppet.wait_on()
    puppet.scopes(10, "before")
    puppet.flush()
    puppet.scopes(10, "waiting")
    puppet.reuse_descriptors()
    puppet.wait_off()
    puppet.wait_on()
    puppet.scopes(10, "after")
    trace = recording.stop()
    assert (count(trace, "before"), count(trace, "after")) == (10, 10)
    assert count(trace, "waiting") + value(trace, DROPPED) == 10
    assert puppet.disturbed() == 0


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(
        varint(number << 3) + varint(content) if isinstance(content, int)
        else varint(number << 3 | 2) + varint(len(content)) + content for number, content in fields)


def frame(body):
    return struct.pack("<I", len(body)) + body


METHODS = [b"InitializeConnection", b"RegisterDataSource", b"GetAsyncCommand", b"CommitData",
           b"NotifyDataSourceStopped"]
BOUND = frame(message((2, 1), (4, message(
    (1, 1), (2, 1), *((3, message((1, i), (2, name))) for i, name in enumerate(METHODS, 1))))))


def command(kind, body):
    """A reply to the connection's third request, which asks for commands."""
    return frame(message((2, 3), (6, message((1, 1), (2, 1), (3, message((kind, body)))))))


def memory(page_kb):
    return command(3, message((1, page_kb)))


START = command(1, message((1, 1), (2, message((1, b"track_event")))))
NONSENSE = {
    "oversized frame": (b"\xff\xff\xff\xff", None),
    "empty frame": (frame(b""), None),
    "random bytes": (frame(random.Random(1).randbytes(5000)), None),
    "endless varint": (BOUND + frame(b"\x10" + b"\xff" * 20), None),
    "field past the end": (BOUND + frame(b"\x32\xff\x7f"), None),
    "no methods": (frame(message((2, 1), (4, message((1, 1), (2, 1))))), None),
    "error": (BOUND + frame(message((7, b""))), None),
    "broken command": (BOUND + command(2, b"\x0a\x05"), None),
    "start without memory": (BOUND + START, None),
    "empty memory": (BOUND + memory(4), 0),
    "no page size": (BOUND + memory(0), 65536),
    "huge page size": (BOUND + memory(2**54 + 4), 65536),
    "memory twice": (BOUND + memory(4) + START + memory(4), 65536),
    "broken config": (BOUND + memory(4) + command(1, message((2, b"\x0a\x7f"))), 65536),
}


@pytest.mark.parametrize("case", NONSENSE)
def test_malformed_frame_closes_the_connection_and_nothing_more(stage, case):
    data, memory_size = NONSENSE[case]
    with socket.socket(socket.AF_UNIX) as server, open(os.memfd_create("pages"), "wb") as pages:
        pages.truncate(memory_size or 0)
        server.bind(str(stage.producer_socket))
        server.listen()
        server.settimeout(PATIENCE_S)
        puppet = stage.puppet()
        with server.accept()[0] as connection:
            connection.settimeout(PATIENCE_S)
            socket.send_fds(connection, [data], [] if memory_size is None else [pages.fileno()])
            while connection.recv(4096):
                pass
        with server.accept()[0]:
            puppet.wait_off()
            assert puppet.exit().count("malformed") == 1
