"""Traces at the bounds of what utrace writes, which are past those for other writers."""
import json

import pytest
from perfetto.replaying import COUNTER, NAMED, QUEUE, THREAD, Stream
from protobuf import CLEARED, compressed, interned, packet
from reading import MIB, read
from report.reporting import report, save, sums, utrace
from support import build, need_programs, run

HEADER = "frame,batch,time_ns,event,\n"


def report_in_little_memory(trace):
    need_programs("prlimit")
    return json.loads(run(["prlimit", f"--data={128 * MIB}", build().make("cli") / "utrace",
                           "report", "--json", trace]).stdout)


@pytest.mark.parametrize("kind", [COUNTER, NAMED], ids=["counters", "named"])
def test_a_track_for_each_of_400_000_requests(kind, tmp_path):
    stream = Stream()
    main = stream.track(THREAD, "main")
    for n in range(1, 400_001):
        track = stream.track(kind, f"request {n}", on=2)
        if kind == COUNTER:
            stream.add("counter", track, n * 100, value=n)
        stream.scope(main if kind == COUNTER else track, n * 100, n * 100 + 40, "request", id=1)
        stream.add("track_end", track)
    result = report_in_little_memory(save(stream, tmp_path))
    assert sums(result, "count", "total_ns") == {"request": (400_000, 16_000_000)}


def test_tracks_that_pause_while_many_others_pass_keep_their_names_and_open_slices(tmp_path):
    stream = Stream()
    tracks = [stream.track(kind, name) for kind, name in
              [(COUNTER, "heap"), (NAMED, "level"), (THREAD, "main"), (QUEUE, "gfx")]]
    for time in 1, 9:
        stream.add("counter", tracks[0], time, value=time)
        for track in tracks[1:3]:
            stream.add("begin" if time == 1 else "end", track, time, name="load")
        stream.range(tracks[3], time, time + 1, "draw")
        for n in range(6000 if time == 1 else 0):
            stream.add("counter", stream.track(COUNTER, f"{n:4000}", on=9), 5)
            stream.add("track_end", 9)
    trace = read(save(stream, tmp_path))
    assert trace.slices == [("load", 1, 8)] * 2
    assert [each for each in trace.fields("counter", "track", "value") if each[1]] == [
        ("heap", 1), ("heap", 9)]
    assert trace.fields("range", "track") == [("gfx",)] * 2


def test_a_thread_that_starts_after_many_named_tracks_is_still_its_own(tmp_path):
    stream = Stream()
    for n in range(1, 33_000):
        stream.scope(stream.track(NAMED, "request", on=1), n, n + 1, "request", id=1)
        stream.add("track_end", 1)
    stream.track(THREAD, "main", on=2)
    for _ in range(70_000):  # until the named tracks' events have been sorted
        stream.scope(2, 40_000, 40_000, "poll", id=2)
    stream.add("begin", stream.track(THREAD, "later", on=3, tid=78), 40_000, name="wait")
    text = utrace("report", save(stream, tmp_path)).stdout
    assert "Left unfinished on later (pid 100, tid 78): wait" in text


def test_our_names_on_many_sequences_have_no_limit():
    start = packet(CLEARED, interned(1, "utrace", "utrace.format.1"))
    names = (compressed(packet(interned(2, "x" * 20 * MIB), sequence=n)) for n in range(2, 8))
    assert read(start + b"".join(names)).messages == ""


def test_any_number_of_printed_contexts():
    def batch(context, time):
        return (f"0,0,{time},start_draw,ctx={context},\n0,0,{time + 5},end_draw,ctx={context},\n")

    trace = read(HEADER + "0,0,1,start_run,ctx=0,\n"
                 + "".join(batch(n, n * 20) + batch(0, n * 20 + 10) for n in range(1, 1001))
                 + "0,0,30001,end_run,ctx=0,\n")
    assert trace.totals == {"draw": (2000, 10_000), "run": (1, 30_000)}
    assert (len(trace.of("frame")), trace.count("unmatched")) == (1001, 0)


def test_a_printed_string_that_looks_like_many_arguments():
    text = ", ".join(f"a{n}=1" for n in range(3000))
    event, = read(HEADER + f"0,0,1,note,{text},\n").of("instant")
    assert ", ".join(f"{name}={value}" for name, value in event["args"].items()) == text


def test_the_longest_printed_line_and_its_conversion(tmp_path):
    value = "\\x01" * 65_536
    line = "0000000000000100        +0: note: " + "".join(f"a{n}={value}, " for n in range(256))
    (tmp_path / "trace.txt").write_text(
        f"+----- NS -----+ +-- Δ --+  +----- MSG -----\n{line}\nELAPSED: 0 ns\n")
    utrace("convert", tmp_path / "trace.txt", "-o", tmp_path / "out.pftrace", variant="default")
    for name in "trace.txt", "out.pftrace":
        assert report(tmp_path / name)["instants"] == 1
