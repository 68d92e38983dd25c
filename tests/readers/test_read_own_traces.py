"""What utrace writes, it reads back."""
import collections
import re

import pytest
from print.print_scenes import play
from reading import UNKNOWN, read
from support import FAILING_ALLOCATOR, ROOT, build, run

EXPECTED = ROOT / "tests/conformance/expected"
THREAD, NAMED, COUNTER, QUEUE, PROCESS = range(5)


@pytest.fixture
def through_file(tmp_path):
    """Has the encoder write events, given as replay.c takes them, and reads the file."""
    def encode_and_read(*lines, options=()):
        program = build("asan").compile(["tests/perfetto/replay.c", FAILING_ALLOCATOR],
                                        internal=True)
        path = tmp_path / "trace.pftrace"
        run([program, path], input="".join(line.replace(" ", "\t") + "\n" for line in lines))
        return read(path, *options)
    return encode_and_read


def track(on, kind, name, uuid=None):
    return f"track on={on} kind={kind} name={name} uuid={uuid or on + 10} pid=7 tid={on + 20}"


def test_an_empty_recording(through_file):
    trace = through_file()
    assert (trace.events, trace.format, trace.truncated) == ([], "Perfetto", False)


def test_cpu_events(through_file):
    trace = through_file(
        track(0, THREAD, "main"), track(1, NAMED, "loading"), track(2, COUNTER, "heap"),
        track(3, PROCESS, ""),
        "begin on=0 at=100 name=load_3 format=load_%d flow=99 submission=5 name_format=mine",
        "instant on=0 at=110 name=tick id=1", "end on=0 at=120", "frame on=0 at=130 frame=4",
        "begin on=1 at=50 name=level id=2", "end on=1 at=70", "counter on=2 at=60 value=-1.5",
        "loss on=3 at=140 count=12")
    keys = "kind", "track", "time", "name", "format", "flow", "submission"
    assert trace.fields("begin", *keys) == [
        ("thread", "main", 100, "load_3", "load_%d", 99, 5),
        ("named", "loading", 50, "level", "", 0, 0)]
    assert trace.fields("begin", "process", "pid", "tid", "args")[0] == (
        "game", 7, 20, {"name_format": "mine"})
    assert trace.fields("end", "track", "time") == [("main", 120), ("loading", 70)]
    assert trace.fields("instant", "name", "time") == [("tick", 110)]
    assert trace.fields("frame", "kind", "time", "frame") == [("thread", 130, 4)]
    assert trace.fields("counter", "track", "time", "value") == [("heap", 60, -1.5)]
    assert trace.fields("loss", "kind", "pid", "count") == [("process", 7, 12)]


def test_gpu_events(through_file):
    trace = through_file(
        track(0, QUEUE, "graphics") + " estimated=1",
        "range on=0 at=100 dur=50 name=pass depth=0 frame=3 submission=8 width=640",
        "range on=0 at=140 dur=30 name=overlaps depth=1 frame=3", "range on=0 at=200 name=empty",
        "instant on=0 at=210 name=note", "frame on=0 at=220 frame=3", "unmatched on=0 count=2",
        "loss on=0 count=3", "hang on=0 at=230 name=lost inside=pass")
    assert trace.fields("range", "name", "time", "duration", "depth", "frame", "submission") == [
        ("pass", 100, 50, 0, 3, 8), ("overlaps", 140, 30, 1, 3, 0),
        ("empty", 200, 0, UNKNOWN, UNKNOWN, 0)]
    assert trace.of("range")[0]["args"] == {"width": "640"}
    assert trace.fields("instant", "name") == [("note",)]
    assert trace.fields("frame", "time", "frame") == [(220, 3)]
    assert (trace.count("unmatched"), trace.count("loss")) == (2, 3)
    assert trace.fields("hang", "name", "args") == [("lost", {"inside": "pass"})]
    assert {(e["index"], e["kind"], e["track"], e["estimated"]) for e in trace.events} == {
        (0, "queue", "graphics", 1)}


def test_a_reader_that_skips_arguments_keeps_what_reports_need(through_file):
    trace = through_file(
        track(0, QUEUE, "graphics"), "range on=0 at=1 dur=5 name=pass depth=2 frame=3 width=640",
        "hang on=0 at=9 name=lost inside=pass", options=["--no-args"])
    assert trace.fields("range", "depth", "frame", "args") == [(2, 3, {})]
    assert trace.fields("hang", "args") == [({"inside": "pass"},)]


def test_ended_threads_give_their_tracks_back(through_file):
    lines = []
    for number in range(300):
        lines += [track(0, THREAD, f"worker{number}", uuid=1000 + number),
                  f"begin on=0 at={number + 1} name=job id=1", "track_end on=0"]
    trace = through_file(*lines)
    assert trace.fields("begin", "track", "index") == [(f"worker{n}", 0) for n in range(300)]


def test_two_copies_of_the_library_keep_their_own_stacks(through_file):
    trace = through_file(
        track(0, THREAD, "main", uuid=5), track(1, THREAD, "main", uuid=5),
        "begin on=0 at=1 name=a", "end on=0 at=9", "begin on=1 at=2 name=b", "end on=1 at=3")
    assert [event["index"] for event in trace.of("begin", "end")] == [0, 0, 1, 1]


def test_names_survive_the_encoder_clearing_its_tables(through_file):
    names = [f"{'n' * 200}{number}" for number in range(30_000)]
    lines = [f"instant on=0 at={n + 1} name={name} id={n + 1}" for n, name in enumerate(names)]
    trace = through_file(track(0, THREAD, "main"), *lines)
    assert trace.fields("instant", "name", "time") == list(zip(names, range(1, 30_001)))


@pytest.mark.parametrize("name, time_and_event", [
    ("print.txt", r"(\d{16}) +\+\d+: (start|end)_(\w+)"),
    ("print.csv", r"(\d+),(start|end)_(\w+)"),
    ("print.json", r'(?=.*\n"time_ns": "(\d+))"event": "(start|end)_(\w+)'),
])
def test_print_formats_agree_with_their_sums(name, time_and_event):
    """With every start ended, a total is the sum of the ends less that of the starts."""
    counts, sums = collections.Counter(), collections.Counter()
    for time, half, stage in re.findall(time_and_event, (EXPECTED / name).read_text()):
        counts[stage] += half == "end"
        sums[stage] += int(time) if half == "end" else -int(time)
    trace = read(EXPECTED / name)
    assert counts["draw"] == 267
    assert trace.totals == {stage: (counts[stage], sums[stage]) for stage in counts}
    assert trace.fields("frame", "frame") == [(0,), (1,), (2,), (3,)]
    assert (trace.truncated, trace.messages) == (False, "")


@pytest.mark.parametrize("words", ["print_csv", "print_json"])
@pytest.mark.parametrize("text", ["a, b=c", 'say "hi", ', '"', "a\n0,0,1,b,\n", "C:\\new", "é"])
def test_printed_values_come_back(words, text):
    printed, _ = play(words, "label", text)
    label, remark = read(printed).of("instant")
    assert label["args"] == {"len": str(len(text.encode())), "text": text}
    assert remark["args"] == {"unstructured": text}
