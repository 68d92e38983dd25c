"""Perfetto files from other writers, and damaged ones."""
import gzip

import pytest
from protobuf import (BEGIN, CLEARED, COUNTER, END, NEEDS_STATE, compressed, defaults, event,
                      field, interned, mesa_trace, packet, sdk_trace, thread, varint)
from reading import MIB, UNKNOWN, read, refusal
from support import sql


def test_sdk_track_events():
    trace = read(sdk_trace())
    assert (trace.format, trace.truncated, trace.count("loss")) == ("Perfetto", False, 0)
    assert trace.fields("begin", "name", "time", "track", "process", "pid", "tid") == [
        ("frame", 6_010_000, "render", "game", 700, 701),
        ("cull", 6_015_000, "render", "game", 700, 701)]
    assert trace.fields("end", "time") == [(6_035_000,), (6_036_000,)]
    assert trace.fields("counter", "track", "time", "value") == [("heap", 6_016_000, -12)]
    assert trace.of("begin")[0]["args"] == {
        "level": "-3", "hdr": "true", "scale": "0.5", "count": "7", "at": "0xff", "map": "dust"}


def test_mesas_render_stages():
    trace = read(mesa_trace())
    assert trace.fields("range", "name", "duration", "submission", "args") == [
        ("Binning", 100, 0, {}), ("Surface", 500, 9, {"width": "640"}), ("Surface", 50, 0, {})]
    assert set(trace.fields("range", "track", "pid", "depth", "frame")) == {
        ("GPU Queue 0", 900, UNKNOWN, UNKNOWN)}


@pytest.mark.parametrize("make", [sdk_trace, mesa_trace])
def test_times_agree_with_the_trace_processor(make, tmp_path):
    path = tmp_path / "foreign.pftrace"
    path.write_bytes(make())
    rows, = sql(path, "select name, ts from slice")
    ours = [(event["name"], event["time"]) for event in read(path).of("begin", "range")]
    assert len(ours) > 1 and sorted(ours) == sorted((row["name"], row["ts"]) for row in rows)


def test_scaled_and_incremental_counters_agree_with_the_trace_processor(tmp_path):
    start = packet(CLEARED, (60, [(1, 5), (2, "cpu time"), (8, [(4, 1000), (5, 1)])]))
    values = [packet((8, time), NEEDS_STATE, event(COUNTER, (11, 5), (30, value)))
              for time, value in [(1, 7), (2, 3), (3, 4)]]
    path = tmp_path / "counter.pftrace"
    path.write_bytes(start + values[0] + values[1] + start + values[2])
    rows, = sql(path, "select ts, value from counter order by ts")
    assert read(path).fields("counter", "time", "value") == [
        tuple(row.values()) for row in rows] == [(1, 7000), (2, 10_000), (3, 4000)]


def test_interned_render_stages_of_two_processes_keep_apart():
    def writer(sequence, pid, stage):
        return (packet(CLEARED, interned(24, "queue", stage), sequence=sequence)
                + packet((12, [(23, [(1, 1), (2, pid)])]), sequence=sequence)
                + packet((8, 10), (53, [(1, 1), (2, 5), (13, 1), (14, 2), (5, 1)]),
                         sequence=sequence))

    trace = read(writer(2, 40, "blit") + writer(3, 41, "draw"))
    assert trace.fields("range", "name", "pid", "index") == [("blit", 40, 0), ("draw", 41, 1)]


def test_a_negative_duration_is_unmatched():
    trace = read(mesa_trace() + packet((8, 10), (53, [(1, 3), (2, -40), (3, 0), (4, 0)])))
    assert (len(trace.of("range")), trace.count("unmatched")) == (3, 1)


def test_compressed_packets_among_other_data():
    ftrace = packet((1, [(1, 0), (2, [(1, 5), (2, 6)])]), sequence=9)
    data = ftrace + compressed(ftrace + sdk_trace()) + packet((36, b"\0" * 2 * MIB))
    assert read(data).events == read(sdk_trace()).events
    assert read(gzip.compress(data)).events == read(sdk_trace()).events


def test_a_named_track_is_one_across_sequences():
    trace = read(packet((60, [(1, 5), (2, "loading")]))
                 + packet((8, 1), event(BEGIN, (11, 5), (23, "level")))
                 + packet((8, 9), event(END, (11, 5)), sequence=3))
    assert [(e["kind"], e["index"], e["track"]) for e in trace.of("begin", "end")] == [
        ("named", 0, "loading")] * 2


def test_a_late_descriptor_renames_its_track():
    trace = read(packet(CLEARED, defaults(4)) + packet((8, 1), event(BEGIN, (23, "a")))
                 + packet(thread(4, 7, 8, "late")) * 2)
    assert trace.fields("renamed", "track", "tid") == [("late", 8)]


def test_events_after_a_gap_are_counted_as_lost_until_state_is_cleared():
    def start(name):
        return packet(CLEARED, defaults(4), interned(2, name))

    begin = packet((8, 1), NEEDS_STATE, event(BEGIN, (10, 1)))
    end = packet((8, 2), NEEDS_STATE, event(END))
    trace = read(start("a") + begin + packet((42, 1)) + begin + end + start("b") + begin + end)
    assert [(e["type"], e.get("name")) for e in trace.events[:4]] == [
        ("begin", "a"), ("track_end", None), ("begin", "b"), ("end", None)]
    assert trace.count("loss") == 2


@pytest.mark.parametrize("tail", [b"", b"\0" * 5000], ids=["end", "hole"])
@pytest.mark.parametrize("cut", [1, 4, 8, 11])
def test_cut_short(cut, tail):
    whole = sdk_trace()
    last = packet((8, 1), NEEDS_STATE, event(END))
    trace = read(whole[:-cut] + tail)
    assert cut < len(last) and trace.truncated and len(trace.of("begin", "end")) == 3
    assert f"cut short at byte {len(whole) - len(last)}" in trace.messages


@pytest.mark.parametrize("tail, cause", [
    (b"garbage", "is damaged"),
    (field(1, b"\x0f\x01"), "is damaged"),
    (packet((11, b"\x22\x7f")), "is damaged"),
    (b"\x0a" + varint(1 << 40), "is larger than the limit of 32 MiB"),
    (packet((50, b"not zlib")), "holds damaged compressed data"),
    (compressed(compressed(packet())), "nests compressed packets"),
    (compressed(b"\0" * 33 * MIB), "unpacks to more than the limit of 32 MiB"),
    (packet(interned(1, "utrace.format.3")), "is in a newer format"),
], ids=range(8))
def test_refusals_name_the_cause_and_the_place(tail, cause):
    assert f"the packet at byte {len(sdk_trace())} {cause}" in refusal(sdk_trace() + tail)


def test_an_oversized_first_packet():
    assert "the packet at byte 0 is larger" in refusal(b"\x0a" + varint(1 << 40) + b"x")


def test_state_is_bounded():
    name = "x" * 20 * MIB
    data = b"".join(compressed(packet(interned(2, name), sequence=n)) for n in range(2, 8))
    assert "past the limit of 96 MiB" in refusal(data)


def test_arguments_are_bounded():
    many = [(4, [(10, "n"), (3, 1)])] * 1025
    assert "limit of 1024 arguments" in refusal(sdk_trace() + packet(event(BEGIN, *many)))
