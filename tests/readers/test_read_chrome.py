"""Chrome's JSON format."""
import gzip
import json
import random

import pytest
from reading import TRACES, assert_agrees_with_perfetto, dumper, read, refusal, sample
from report.reporting import paths, report, sums, utrace
from support import assert_healthy, run, sql

SAMPLE = sample("chrome.json").decode()
EVENTS = json.loads(SAMPLE)
BODY = SAMPLE.strip()[1:-1]
SLICES = [("connect", 126_000, 3000), ("cull", 110_250, 20_500), ("fetch", 120_000, 10_000),
          ("fetch", 125_000, 70_000), ("frame", 100_000, 100_000), ("load", 150_000, 40_000),
          ("sort", 100_000, 5000)]


def event(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 2, **more}


def read_events(*events):
    return read(json.dumps(events))


def save(folder, events):
    (folder / "trace.json").write_text(json.dumps(events))
    return folder / "trace.json"


def test_slices_and_their_tracks():
    trace = assert_agrees_with_perfetto(TRACES / "chrome.json")
    assert (trace.format, trace.truncated, trace.messages) == ("Chrome JSON", False, "")
    assert trace.slices == SLICES
    assert trace.fields("begin", "name", "kind", "track", "process", "pid", "tid")[2:4] == [
        ("cull", "thread", "render", "game", 7, 8), ("fetch", "named", "fetch", "game", 7, 0)]


def test_the_report_nests_them():
    assert paths(report(TRACES / "chrome.json")) == {
        "frame": (1, 100_000, 74_500), "frame/cull": (1, 20_500, 20_500),
        "frame/sort": (1, 5000, 5000), "load": (1, 40_000, 40_000),
        "fetch": (2, 80_000, 77_000), "fetch/connect": (1, 3000, 3000)}


def test_the_report_says_which_hotspots_may_be_waits():
    text = " ".join(utrace("report", TRACES / "chrome.json").stdout.split())
    assert "may be waiting rather than work: 'fetch', 'fetch > connect'." in text


def test_arguments():
    trace = read(SAMPLE)
    frame = trace.of("begin")[0]
    assert frame["args"] == {"level": "-3", "hdr": "true", "scale": "0.5", "map": "dust",
                             "camera.fov": "90", "camera.at.x": "1", "sizes": "[[1,2],[],{a:b}]"}
    assert [frame["numbers"][name][0] for name in ("level", "hdr", "scale")] == [
        "int", "bool", "real"]
    assert "load bytes=4096" in utrace("report", "--by", "bytes", TRACES / "chrome.json").stdout


def test_counters_agree_with_the_trace_processor():
    rows, = sql(TRACES / "chrome.json", """select name, ts, value from counter
                join counter_track on track_id = counter_track.id""")
    ours = read(SAMPLE).fields("counter", "track", "time", "value")
    assert ours == [("heap used", 105_000, 10), ("heap used", 180_000, 12),
                    ("heap free", 180_000, 0.5)]
    assert sorted(ours) == sorted(tuple(row.values()) for row in rows)


def test_flows_are_converted_but_are_no_instants_of_a_report(tmp_path):
    utrace("convert", TRACES / "chrome.json", "-o", tmp_path / "out.pftrace")
    assert_healthy(tmp_path / "out.pftrace")
    assert assert_agrees_with_perfetto(tmp_path / "out.pftrace").slices == SLICES
    assert sql(tmp_path / "out.pftrace", """
        select (select name from ancestor_slice(slice_out) order by depth desc) source,
               (select name from ancestor_slice(slice_in)) target from flow""") == [
        [{"source": "cull", "target": "load"}]]
    assert read(SAMPLE, "--no-args").fields("instant", "name") == [("vsync",)]


@pytest.mark.parametrize("data", [
    '{"otherData": {"traceEvents": [{"ph": "X"}]}, "traceEvents": ' + SAMPLE + ', "more": [{}]}',
    '{"sourceMaps": "' + "x" * 3_000_000 + '", "traceEvents": ' + SAMPLE + "}",
    "[" + BODY, "[" + BODY + ",\n", "[" + BODY + ",]", "[," + BODY + ",{}]",
    '{"traceEvents": [' + BODY + ',], "displayTimeUnit": "ns"}',
    SAMPLE.replace(",\n", "\n"), "\ufeff\r\n" + SAMPLE.replace("\n", "\r\n"),
    json.dumps(EVENTS, indent=2, sort_keys=True), json.dumps(EVENTS[::-1]),
    json.dumps(EVENTS[:4]) + json.dumps({"traceEvents": EVENTS[4:]}),
    json.dumps([{**each, "ts": f'{each.get("ts", 0):e}'} for each in EVENTS]),
    gzip.compress(SAMPLE.encode()),
], ids=["object", "late", "open", "open-comma", "last-comma", "first-comma", "object-comma",
        "no-commas", "windows", "sorted-keys", "reversed", "joined", "exponents", "gzip"])
def test_forms(data):
    trace = read(data)
    assert (trace.slices, trace.truncated, trace.messages) == (SLICES, False, "")


@pytest.mark.parametrize("data", [
    SAMPLE[:-20], SAMPLE[:-20] + "\0" * 5000, "[" + BODY + ",\0\0", '{"traceEvents": [' + BODY,
], ids=["event", "hole", "hole-between", "object"])
def test_cut_short(data):
    trace = read(data)
    assert (trace.slices, trace.truncated) == (SLICES, True) and "cut short" in trace.messages


def test_times_since_1970_keep_their_nanoseconds():
    trace = read('[{"ph": "X", "name": "a", "ts": 1700000000123456.789, "dur": 0.0016}]')
    assert trace.slices == [("a", 1_700_000_000_123_456_789, 2)]


def test_negative_times_move_the_whole_trace():
    assert read_events(event("X", "build", 0, dur=9), event("X", "launch", -4, dur=4)).slices == [
        ("build", 4000, 9000), ("launch", 0, 4000)]


def test_names_as_ids():
    trace = read_events(event("X", "a", 1, dur=1, pid="GPU 0", tid="stream 7"),
                        event("X", "b", 1, dur=5, pid="GPU 0", tid="stream 8"))
    assert trace.fields("begin", "name", "process", "track", "kind") == [
        ("b", "GPU 0", "stream 8", "thread"), ("a", "GPU 0", "stream 7", "thread")]


def test_slices_that_overlap_keep_their_durations(tmp_path):
    path = save(tmp_path, [event("X", "a", 0, dur=10), event("X", "b", 5, dur=10),
                           event("B", "c", 20), event("B", "d", 22), event("E", "c", 25),
                           event("E", "d", 29)])
    assert sums(report(path), "total_ns") == {
        "a": (10_000,), "b": (10_000,), "c": (5000,), "d": (7000,)}


def test_ids_hold_in_one_category_and_local_ones_in_one_process(tmp_path):
    def pair(start, end, **more):
        return [event("b", "a", start, **more), event("e", "a", end, **more)]

    path = save(tmp_path, [
        *pair(1, 10, cat="x", id=1), *pair(2, 20, cat="y", id=1),
        *pair(3, 30, cat="x", id2={"local": "1"}), *pair(4, 40, cat="x", id2={"local": "1"}, pid=3),
        event("b", "a", 5, cat="x", id2={"global": "7"}),
        event("e", "a", 50, cat="x", id2={"global": "7"}, pid=3)])
    assert [each[2] for each in assert_agrees_with_perfetto(path).slices] == [
        9000, 18_000, 27_000, 36_000, 45_000]


def test_the_older_asynchronous_events():
    assert read_events(event("S", "a", 1, id=1), event("S", "b", 2, id=1), event("T", "a", 3, id=1),
                       event("F", "a", 4, id=1), event("F", "b", 9, id=1)).slices == [
        ("a", 1000, 3000), ("b", 2000, 7000)]


def test_what_has_no_partner_or_no_time_is_counted():
    trace = read_events(event("E", "a", 1), event("B", "b", 2), event("X", "c", 3, dur=-1),
                        event("X", "d", 4), event("B", "e", "soon"), event("b", "f", 5),
                        event("X", "in nanoseconds", 17 * 10**17, dur=1))
    assert trace.slices == [("b", 2000, -1)]
    assert (trace.fields("unmatched", "name"), trace.count("loss")) == ([("a",), ("c",)], 4)
    assert "microseconds): 4, the first at byte 177" in trace.messages


@pytest.mark.parametrize("data, message", [
    ('{"name": "utrace"}', 'not a trace: the JSON object has no array "traceEvents"'),
    ('[{"ph": "X", "ts": NaN}]', "invalid JSON near byte 20: NaN is no number or string"),
    ("Tracing is on.\n" + SAMPLE, "other text comes before what looks like Chrome's JSON"),
    ('[{"ph": "X"}, oops {"ph": "X"}]', "invalid JSON near byte 15"),
    ('[{"ph": "X", "args": ' + "[" * 300, "nests past the limit of 256 levels"),
    (json.dumps([event("i", "a", 1, args=dict.fromkeys(range(1025)))]), "limit of 1024 arguments"),
    ("[" + '{"ph": "B", "ts": 1},' * 131_073, "open at once pass the limit of 131,072"),
], ids=range(7))
def test_refusals(data, message):
    assert message in refusal(data)


@pytest.fixture(scope="module", name="large")
def large_fixture(tmp_path_factory):
    """More than the reader sorts in memory, shuffled."""
    events = [line for n in range(1, 200_001) for line in (
        f'{{"ph":"B","name":"outer","ts":{n}0,"tid":{n % 3},"args":{{"n":{n % 2}}}}},',
        f'{{"ph":"X","name":"inner","ts":{n}1,"dur":2,"tid":{n % 3}}},',
        f'{{"ph":"E","ts":{n}7,"tid":{n % 3}}},')]
    random.Random(1).shuffle(events)
    path = tmp_path_factory.mktemp("large") / "trace.json"
    path.write_text("[" + "".join(events))
    return path


def test_a_trace_that_is_sorted_on_disk(large, tmp_path):
    done = utrace("report", "--json", "--by", "n", large, env={"TMPDIR": tmp_path},
                  timeout=300)
    assert sorted((row["name"], row.get("by", {}).get("n"), row["count"], row["self_ns"])
                  for row in json.loads(done.stdout)["ranges"]) == [
        ("inner", None, 200_000, 400_000_000), ("outer", "0", 100_000, 500_000_000),
        ("outer", "1", 100_000, 500_000_000)]
    assert not list(tmp_path.iterdir())


def test_no_folder_to_sort_in(large, tmp_path):
    done = run([dumper(), large], env={"TMPDIR": tmp_path / "missing"}, check=False)
    assert done.returncode == 3 and "missing: No such file or directory; TMPDIR" in done.stderr
