"""Perfetto files whose slices are not in the order of their times."""
import random

import pytest
from perfetto.replaying import NAMED, THREAD, Stream
from protobuf import (BEGIN, CLEARED, END, defaults, event, legacy_trace, mesa_trace, own_trace,
                      packet, thread, unordered_trace)
from reading import assert_agrees_with_perfetto, read, refusal
from report.reporting import MS, paths, report, save, sums
from support import sql


def saved(folder, data):
    (folder / "trace.pftrace").write_bytes(data)
    return folder / "trace.pftrace"


def test_slices_that_begin_on_one_sequence_and_end_on_another(tmp_path):
    path = saved(tmp_path, unordered_trace())
    assert_agrees_with_perfetto(path)
    assert sums(report(path), "count", "total_ns", "max_ns") == {"request": (10, 10 * MS, MS)}


@pytest.mark.parametrize("descriptor", [thread(4, 7, 8, "main"), (60, [(1, 4), (2, "jobs")])],
                         ids=["thread", "named"])
def test_any_order_with_equal_times_and_ends_that_lack_a_begin(descriptor, tmp_path):
    chance = random.Random(5)
    data = packet(CLEARED, defaults(4), descriptor)
    for _ in range(600):
        fields = chance.choice([(BEGIN, (23, chance.choice("abc"))), (END,)])
        sequence = chance.choice([2, 3, 4])
        data += packet((8, chance.randrange(1, 300)), sequence=sequence,
                       *[event(*fields, *([(11, 4)] if sequence != 2 else []))])
    path = saved(tmp_path, data)
    assert_agrees_with_perfetto(path)
    rows, = sql(path, "select depth, count(*) count from slice where dur >= 0 group by depth")
    counts = {}
    for row in report(path)["tree"]:
        counts[row["depth"]] = counts.get(row["depth"], 0) + row["count"]
    assert {depth: count for depth, count in counts.items() if count} == {
        row["depth"]: row["count"] for row in rows}


def test_events_with_chromes_phases():
    trace = read(legacy_trace())
    assert trace.slices == [("decode", 14_000, 50_000), ("fetch", 11_000, 29_000),
                            ("fetch", 13_000, 77_000), ("parse", 12_000, 5000),
                            ("task", 10_000, 20_000)]
    assert trace.fields("instant", "name", "track") == [("mark", "main")]


def test_timestamps_of_early_versions_of_chrome_are_refused():
    assert "only early versions of Chrome" in refusal(
        legacy_trace() + packet(event(BEGIN, (1, 25), (23, "a"))))


@pytest.mark.parametrize("make", [own_trace, mesa_trace])
def test_other_events_come_through_the_sort_unchanged(make):
    def described(trace, kind):
        return [{key: value for key, value in each.items() if key not in ("index", "id")}
                for each in trace.of(kind) if each["track"] != "requests"]

    alone, mixed = read(make()), read(unordered_trace() + make())
    for kind in "begin", "end", "range", "frame", "loss":
        assert described(mixed, kind) == described(alone, kind)
    assert alone.of("range")


def test_our_own_named_track_that_two_threads_wrote(tmp_path):
    stream = Stream()
    track = stream.track(NAMED, "requests")
    for n in range(1, 11):
        stream.add("begin", track, n * 10 * MS, name="request")
    for n in range(1, 11):
        stream.add("end", track, n * 10 * MS + MS)
    stream.scope(track, MS, 200 * MS, "session")
    path = stream.write(tmp_path)
    assert_agrees_with_perfetto(path)
    assert paths(report(path)) == {"session": (1, 199 * MS, 189 * MS),
                                   "session/request": (10, 10 * MS, 10 * MS)}


def test_our_own_events_that_come_too_late_to_sort_are_reported(tmp_path):
    stream = Stream()
    track, main = stream.track(NAMED, "requests"), stream.track(THREAD, "main")
    stream.add("begin", track, 10, name="request")
    stream.add("begin", track, 30, name="request")
    for n in range(70_000):
        stream.scope(main, 100 + n, 100 + n, "work", id=1)
    stream.add("end", track, 20)
    stream.add("end", track, 40)
    assert "too long after later ones to be sorted (1 in all)" in read(
        save(stream, tmp_path), "--no-args").messages
