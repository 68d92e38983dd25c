"""Traces are small, and compressing them loses nothing."""
import ctypes
import ctypes.util
import os
import signal

import pytest
from protobuf import CLEARED, field, interned, is_compressed, packet, packets_of, sdk_trace, varint
from reading import MIB, read, refusal
from typed_events import program

from support import assert_healthy, build, need_programs, run, sql, vulkan_env
from support.scopes import Running, counts, dropped, traced


def zstd(data):
    library = ctypes.CDLL(ctypes.util.find_library("zstd"))
    library.ZSTD_compress.restype = size = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + 1000)
    used = library.ZSTD_compress(out, size(len(out)), data, size(len(data)), 3)
    return out.raw[:used]


def burst(trace, count, mode="file", env=None):
    run(*traced(mode, trace, [program(), "burst", count], env))
    return trace.read_bytes()


def test_vkcube_takes_at_most_200_bytes_a_frame(tmp_path):
    need_programs("xvfb-run", "vkcube")
    trace, frames = tmp_path / "t.pftrace", 200
    run(["xvfb-run", "-a", build().utrace, "record", "-o", trace, "--tracepoints", "+draw", "--",
         "vkcube", "--c", frames], vulkan_env("debian"), timeout=180)
    assert trace.stat().st_size <= 200 * frames
    assert_healthy(trace)
    assert sql(trace, """select extract_arg(s.arg_set_id, 'vertices') as vertices, count(*) as n,
                                extract_arg(p.arg_set_id, 'color_formats') as formats
                         from slice s join slice p on p.id = s.parent_id
                         where s.name = 'draw' group by 1, 3""") == [
        [{"vertices": "36", "n": frames, "formats": "B8G8R8A8_UNORM"}]]
    assert os.listdir(tmp_path) == ["t.pftrace"]


@pytest.mark.parametrize("mode", ["file", "recorder"])
def test_a_scope_takes_at_most_8_bytes(tmp_path, mode):
    """These scopes fill fewer chunks than make a backlog, however slow the writer is."""
    trace = tmp_path / "t.pftrace"
    assert len(burst(trace, 10_000, mode)) <= 8 * 10_000
    assert counts(trace) == {"work": 10_000}


@pytest.mark.parametrize("mode", ["file", "recorder"])
def test_it_can_be_switched_off(tmp_path, mode):
    data = burst(tmp_path / "t.pftrace", 1000, mode, {"UTRACE_COMPRESS": 0})
    assert len(data) > 15_000 and not any(map(is_compressed, packets_of(data)))


def test_a_backlog_is_written_without_compressing(tmp_path):
    """The stopped recorder comes back to a buffer that is three quarters full."""
    trace, count = tmp_path / "t.pftrace", 75_000
    trace.touch()
    os.link(trace, tmp_path / "second name")  # which keeps the file as it was first written
    with Running(*traced("recorder", trace, [program(), "burst", count],
                         {"UTRACE_BUFFER_MB": 4})) as recorder:
        recorder.expect("started")
        recorder.send_signal(signal.SIGSTOP)
        recorder.resume()
        recorder.expect("made")
        recorder.send_signal(signal.SIGCONT)
        recorder.finish()
    data = trace.read_bytes()
    assert sum(not is_compressed(each) for each in packets_of(data)) > 0.7 * 2 * count
    assert (counts(trace), dropped(trace)) == ({"work": count}, 0)
    assert trace.samefile(tmp_path / "second name")


@pytest.mark.parametrize("tail", [0, 1, 100_000], ids=["cut", "cut and NUL", "hole"])
def test_a_block_that_is_cut_short_keeps_its_whole_packets(tmp_path, tail):
    run([build().utrace, "convert", "-", "-o", tmp_path / "whole"],
        input=burst(tmp_path / "t.pftrace", 2000), text=False)
    data = (tmp_path / "whole").read_bytes()
    assert [is_compressed(each) for each in packets_of(data)] == [False, True, False]
    whole = read(data).fields("begin", "name", "time")
    for ending in (b"\0" * tail, b"\0" * (len(data) - len(data) // 2)):
        part = read(data[:len(data) // 2] + ending)
        kept = part.fields("begin", "name", "time")
        assert part.truncated and "cut short" in part.messages
        assert 100 < len(kept) < 1900 and kept == whole[:len(kept)]


def test_zstd_packets_are_read():
    trace = sdk_trace()
    assert read(field(1, [(133, zstd(trace))])).events == read(trace).events
    two_frames = zstd(trace[:100]) + zstd(trace[100:])
    assert read(packet((133, two_frames))).events == read(trace).events


@pytest.mark.parametrize("data, cause", [
    (lambda: b"not zstd", "holds damaged compressed data"),
    (lambda: zstd(sdk_trace())[:-9] + b"\1", "holds damaged compressed data"),
    (lambda: zstd(b"\0" * 33 * MIB), "unpacks to more than the limit of 32 MiB"),
    (lambda: zstd(packet((133, zstd(packet())))), "nests compressed packets"),
    (lambda: zstd(b"\x0a" + varint(50)), "is damaged"),
], ids=range(5))
def test_bad_zstd_packets_are_refused(data, cause):
    assert cause in refusal(sdk_trace() + packet((133, data())))


def test_a_stages_own_name_replaces_that_of_its_specification():
    def stage(*name):
        return packet((8, 10), (53, [(1, 1), (2, 5), (13, 1), (14, 2), *name]))

    trace = (packet(CLEARED, interned(24, "stream", "Kernel"), interned(2, "matmul"))
             + stage() + stage((17, "softmax")) + stage((20, 1)) + stage((20, 1), (17, "other")))
    assert read(trace).fields("range", "name") == [
        ("Kernel",), ("softmax",), ("matmul",), ("matmul",)]
