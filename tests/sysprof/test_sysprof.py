"""Marks and counters, read back from captures that the real sysprof-cli made."""
import collections
import contextlib
import os
import signal
import socket
import sys
import subprocess
import time

import pytest

from support import assert_healthy, build, environment, need_programs, run, sql

Mark = collections.namedtuple("Mark", "name group message time duration")
LONG_NAME = f"{7:038d}é and more"
CLOCK_ERROR_NS = 50000
ONLY_MARKS = ["--no-battery", "--no-cpu", "--no-disk", "--no-perf", "--no-decode", "--no-memory",
              "--no-network"]


def marks_program(variant="default"):
    return build(variant).compile(["tests/sysprof/marks.c"], internal=True)


def read_capture(folder, pid=None):
    flags = run(["pkg-config", "--cflags", "sysprof-capture-4"]).stdout.split()
    dump = build().compile(["tests/sysprof/dump.c"], flags=flags, libs=["sysprof-capture-4"])
    pid = pid or (folder / "pid").read_text().strip()
    lines = run([dump, folder / "capture", pid], check=False).stdout.splitlines()
    return [line.split("\t") for line in lines]


def record(folder, *arguments, variant="default", env=None):
    """Returns the capture's rows, and what the program printed and said."""
    need_programs("sysprof-cli")
    # Without its system service, sysprof-cli neither exits nor writes its last 256 KiB, so another
    # process pushes the marks out.
    script = """ "$0" "$@" >out 2>messages & echo $! >pid; wait $!; echo $? >status
                unset UTRACE_PFTRACE; exec "$0" 4000"""
    command = ["sysprof-cli", *ONLY_MARKS, "capture", "--", "sh", "-c", script,
               marks_program(variant), *map(str, arguments)]
    # sysprof-capture 3.46 never frees the handle of a thread's ring.
    (folder / "leaks").write_text("leak:mapped_ring_buffer_new_writer\n")
    env = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
           "LSAN_OPTIONS": "suppressions=leaks:print_suppressions=0", **(env or {})}
    with subprocess.Popen(command, env=environment(env), cwd=folder, start_new_session=True,
                          stdout=subprocess.DEVNULL) as sysprof:
        try:
            deadline = time.monotonic() + 60
            while not ((folder / "status").exists() and
                       ["mark", "last"] in (row[:2] for row in read_capture(folder))):
                assert time.monotonic() < deadline, "the last mark never came"
                time.sleep(0.1)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(sysprof.pid, signal.SIGKILL)
    messages = (folder / "messages").read_text()
    assert (folder / "status").read_text() == "0\n", messages
    return read_capture(folder), (folder / "out").read_text(), messages


def marks_of(rows):
    return [Mark(*row[1:4], int(row[4]), int(row[5])) for row in rows if row[0] == "mark"]


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_each_kind_of_event_beside_a_file(tmp_path, variant):
    trace = tmp_path / "trace.pftrace"
    rows, out, messages = record(tmp_path, variant=variant, env={"UTRACE_PFTRACE": trace})
    assert messages == ""
    assert sorted(mark[:3] for mark in marks_of(rows)) == [
        (LONG_NAME[:38], "utrace", LONG_NAME), ("blit", "utrace", "gfx, width=640"),
        ("direct", "Mesa", ""), ("grouped", "Mesa", ""), ("last", "utrace", ""),
        ("outer", "utrace", ""), ("scanout", "utrace", "display"), ("tick", "utrace", "")]

    marks = {mark.name: mark for mark in marks_of(rows)}
    before, after = map(int, out.split())
    outer, inner = marks["outer"], marks[LONG_NAME[:38]]
    assert before - CLOCK_ERROR_NS < outer.time < inner.time - 1900000
    assert inner.time + inner.duration <= outer.time + outer.duration < after + CLOCK_ERROR_NS
    assert before < marks["direct"].time < after
    assert (marks["blit"].duration, marks["tick"].duration) == (1234, 0)
    assert abs(marks["scanout"].time - 5 * 10**9) < CLOCK_ERROR_NS
    assert marks["scanout"].duration == 70000

    [(name, counter)] = [row[1:] for row in rows if row[0] == "counter"]
    assert name == "heap"
    assert [row[1:] for row in rows if row[0] == "value"] == [[counter, "1.5"], [counter, "-2"]]

    assert_healthy(trace)
    assert sql(trace, "select name, dur from slice where name in ('outer', 'direct')") == [
        [{"name": "outer", "dur": outer.duration}]]


def test_burst_of_many_rings_arrives_whole(tmp_path):
    rows, _, messages = record(tmp_path, 10000)
    assert messages == ""
    assert sum(mark.name == "burst" for mark in marks_of(rows)) == 10000


def test_child_forked_at_once_has_its_own_marks(tmp_path):
    _, out, messages = record(tmp_path, 0, "fork")
    assert messages == ""
    assert [mark.name for mark in marks_of(read_capture(tmp_path, out.split()[0]))] == ["child"]


def test_silent_sysprof_does_not_keep_the_program():
    silent_sysprof = """if True:
        import os, socket, subprocess, sys
        open("/proc/self/comm", "w").write("sysprof-cli")
        ours, theirs = socket.socketpair()
        os.environ["SYSPROF_CONTROL_FD"] = str(theirs.fileno())
        subprocess.run(sys.argv[1:], pass_fds=[theirs.fileno()], check=True)"""
    result = run([sys.executable, "-c", silent_sysprof, marks_program(), 300000])
    assert result.stderr.splitlines() == [
        "utrace: sysprof cannot take events this fast; some are being dropped",
        "utrace: sysprof did not answer, and got no events"]


@pytest.mark.parametrize("number", ["1", "99", "-1", "junk", ""])
def test_stale_variable_is_ignored(number):
    result = run([marks_program()], {"SYSPROF_CONTROL_FD": number})
    assert (len(result.stdout.split()), result.stderr) == (2, "")


def test_a_socket_that_another_program_made_is_left_alone():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.send(b"hello")
        result = run([marks_program()], {"SYSPROF_CONTROL_FD": theirs.fileno()},
                     pass_fds=[theirs.fileno()])
        assert theirs.recv(100, socket.MSG_DONTWAIT) == b"hello"
        with pytest.raises(BlockingIOError):
            ours.recv(100, socket.MSG_DONTWAIT)
    assert "is not known to come from sysprof" in result.stderr
