"""Mesa's print formats, in the shapes that users have them."""
import csv
import gzip
import io
import json
import re
import zlib

import pytest
from reading import MIB, TRACES, read, refusal, sample

HEADER = "frame,batch,time_ns,event,\n"
TOTALS = {
    "two-contexts.csv": {"cmd_buffer": (3, 2400), "render_pass": (2, 800), "draw": (1, 300)},
    "among-program-output.txt": {
        "cmd_buffer": (1, 3000000500), "compute": (1, 3000000000), "stall": (1, 250)},
    "indented.txt": {"cmd_buffer": (1, 1000), "rendering": (1, 800)},
    "cut-short.json": {
        "draw": (93, 59200), "dispatch": (2, 14080), "pass": (1, 123571), "label": (1, 123616)},
}
CONTEXTS = sample("two-contexts.csv")


def rows(*events):
    """A CSV trace of one batch, from "TIME,EVENT[,ARGUMENTS]"."""
    return HEADER + "".join(f"0,0,{event},\n" for event in events)


def mesa_json(*frames):
    """Mesa's layout, with nothing escaped. A frame is a list of (event, time, params)."""
    def event(name, time, params):
        return f'{{\n"event": "{name}",\n"time_ns": "{time:016}",\n"params": {{{params}}}\n}}\n'

    def frame(number, events):
        body = ",\n".join(event(*fields) for fields in events)
        return (f'{{\n"frame": {number},\n"batches": [\n{{\n"events": [\n{body}'
                '],\n"duration_ns": 1\n}\n]\n}\n')

    return "[\n" + ",\n".join(frame(*pair) for pair in enumerate(frames)) + "\n]"


def draw(params=""):
    return [("start_draw", 100, params), ("end_draw", 130, "")]


@pytest.mark.parametrize("name", TOTALS)
@pytest.mark.parametrize("options", [[], ["--no-args"]])
def test_samples(name, options):
    trace = read(TRACES / name, *options)
    assert trace.totals == TOTALS[name]
    assert trace.count("unmatched") == 0
    assert trace.truncated == ("cut short" in trace.messages) == (name == "cut-short.json")


SAVED_AS = {
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
    "crlf and bom": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "empty lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "after a log": lambda data: b"[info] a, b, c\n" * (MIB // 15 - 4) + data,
    "after a hole": lambda data: b"\0" * 5000 + data,
    "among output": lambda data: data.replace(b"\n", b'\n[warn] "low" memory: 1,2\n'),
}


@pytest.mark.parametrize("name", TOTALS)
@pytest.mark.parametrize("form", SAVED_AS)
def test_other_forms_give_the_same_events(name, form):
    assert read(SAVED_AS[form](sample(name))).events == read(sample(name)).events


def test_two_contexts():
    trace = read(CONTEXTS)
    assert sorted(trace.fields("frame", "track", "frame", "time")) == [
        ("context 0", 0, 2000), ("context 0", 1, 5400), ("context 1", 0, 2150)]
    assert trace.fields("instant", "name", "time") == [("tile", 5150)]
    assert trace.fields("range", "name", "depth", "args")[:3] == [
        ("cmd_buffer", 0, {"appName": "Demo, the game", "oneTimeSubmit": "1"}),
        ("render_pass", 1, {"width": "1280", "height": "720", "bins": '{"tiles":[{"x":1,"y":2}]}',
                            "lrzDisableReason": "(null)", "drawCount": "1"}),
        ("draw", 2, {"count": "3"})]


def test_text_arguments():
    assert read(sample("among-program-output.txt")).fields("range", "args") == [
        ({"level": "0"},), ({"unstructured": "+dc_flush+cs_stall : pipeline select"},),
        ({"group_x": "8", "group_y": "8", "group_z": "1"},)]
    assert read(sample("indented.txt")).of("range")[1]["args"] == {"width": "640", "height": "480"}


def test_text_frames_take_the_number_and_context_that_follow_them():
    frame = sample("indented.txt").decode()
    trace = read(frame.replace("0 (ctx 0)", "70") + frame.replace("0 (ctx 0)", "3 (ctx 2)"))
    expected = [("context 0", 70), ("context 2", 3)]
    assert trace.fields("frame", "track", "frame") == expected
    assert trace.fields("range", "track", "frame")[::2] == expected


@pytest.mark.parametrize("name", ["two-contexts.csv", "indented.txt"])
def test_a_row_after_a_progress_meter(name):
    data = re.sub(rb"\n(?=\d)", b"\nloading 40%\r", sample(name))
    assert read(data).totals == TOTALS[name]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("width", [0, 12])
def test_saved_by_a_spreadsheet(separator, quoting, width):
    cells = [line.split(",") for line in CONTEXTS.decode().splitlines()]
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(
        row + [""] * (width - len(row)) for row in cells)
    trace = read(out.getvalue().rstrip())
    assert (trace.events, trace.truncated) == (read(CONTEXTS).events, False)


def test_a_column_of_remarks_hides_no_context():
    data = CONTEXTS.replace(b"event,\n", b"event,,,,,,,,Remarks\n")
    assert read(re.sub(rb"(ctx=\d)", rb"\1,,looks fine", data)).events == read(CONTEXTS).events


def test_padded_cells():
    assert read(CONTEXTS.replace(b",", b" , ")).totals == TOTALS["two-contexts.csv"]


@pytest.mark.parametrize("time", ["1.23457E+12", '"1,234,567"', "1234.5", "1.000", "9" * 25])
def test_rounded_times_are_refused(time):
    message = refusal("log\n" + rows("5,start_a", f"{time},end_a"))
    assert "line 4: a frame, batch or time_ns is not" in message


def test_times_of_every_length():
    times = [int("98765432109876543210"[:size]) for size in range(1, 20)] + [2**64 - 1]
    trace = read(rows(*(f"{time},some_long_instant" for time in times)))
    assert [event["time"] for event in trace.of("instant")] == times


def test_whole_numbers_with_a_point():
    assert read(HEADER + "0.0,0.0,5.0,start_a\n0,0,9.00,end_a\n").totals == {"a": (1, 4)}
    assert read(mesa_json(draw()).replace('"0000000000000100"', "100.0")).totals == {
        "draw": (1, 30)}


@pytest.mark.parametrize("row", ["0,0,60,0,7,note,", "#REF!,0,7,note,", "0,0,,note,", "0,0,7,,"])
def test_damaged_rows_get_a_warning(row):
    trace = read(rows("5,start_a") + row + "\n0,0,9,end_a,\n")
    assert trace.totals == {"a": (1, 4)}
    assert "damaged rows: 1, the first at line 3" in trace.messages


def test_csv_without_its_header():
    assert read(CONTEXTS.split(b"\n", 2)[2]).totals == TOTALS["two-contexts.csv"]


@pytest.mark.parametrize("cells, args", [
    ('n=3," why=a, b=""c""", m=4', {"n": "3", "why": 'a, b="c"', "m": "4"}),
    ('"a=1\n0,0,7,end_a,\n"," b=""\n"', {"a": "1\n0,0,7,end_a,\n", "b": '"\n'}),
    ('"free\ntext"', {"unstructured": "free\ntext"}),
    ('a=say,"hi, b=2', {"a": 'say,"hi', "b": "2"}),
    ('a=1,"b=2', {"a": '1,"b=2'}),
    ('" a=x, ctx=4"', {"a": "x, ctx=4"}),
    ("myctx=4", {"myctx": "4"}),
])
def test_quotes_in_csv(cells, args):
    trace = read(rows(f"5,start_a,{cells}", "9,end_a"))
    assert trace.fields("range", "duration", "args") == [(4, args)]
    assert read(rows(f"5,start_a,{cells}", "9,end_a"), "--no-args").totals == {"a": (1, 4)}


@pytest.mark.parametrize("tail", [b"", b"\0" * 3 * MIB], ids=["end", "hole"])
@pytest.mark.parametrize("kept", ["1", "1,0,54", "1,0,5400,end_cmd", "1,0,5400,end_cmd_buffer,ct"])
def test_half_written_csv_row(kept, tail):
    trace = read(CONTEXTS[:CONTEXTS.rindex(b"1,0,5400")] + kept.encode() + tail)
    assert trace.truncated and "cut short at line 16" in trace.messages
    assert (trace.totals["cmd_buffer"], trace.count("unmatched")) == ((2, 2000), 1)


@pytest.mark.parametrize("data", [CONTEXTS, sample("indented.txt"), rows("5,start_a", "9,end_a")])
def test_a_missing_last_line_break_is_no_cut(data):
    trace = read(data[:-1])
    assert (trace.events, trace.truncated) == (read(data).events, False)


def test_text_cut_short():
    data = sample("indented.txt")
    trace = read(data[:data.index(b"_buffer \nELAPSED")])
    assert (trace.totals, trace.truncated) == ({"rendering": (1, 800)}, True)


@pytest.mark.parametrize("name", TOTALS)
def test_a_hole_between_lines(name):
    lines = sample(name).splitlines(keepends=True)
    trace = read(b"".join([*lines[:4], b"\0" * 2 * MIB, *lines[4:]]))
    assert trace.totals == TOTALS[name] and "NUL bytes at line 5" in trace.messages


def test_json_goes_on_after_a_hole():
    data = mesa_json(draw(), draw(), draw())
    start = data.index('"start_draw"', data.index('"frame": 1'))
    trace = read(data[:start + 3] + "\0" * 200 + data[start + 200:])
    assert (trace.totals, trace.truncated) == ({"draw": (2, 60)}, True)


def test_gzip_cut_short():
    packer = zlib.compressobj(wbits=31)
    trace = read(packer.compress(CONTEXTS) + packer.flush(zlib.Z_SYNC_FLUSH))
    assert (trace.totals, trace.truncated) == (TOTALS["two-contexts.csv"], True)


def test_damaged_gzip():
    assert "gzip data is damaged" in refusal(gzip.compress(CONTEXTS)[:-8] + b"\1" * 8)


@pytest.mark.parametrize("events, ranges, unmatched", [
    (["0,start_a", "9000,start_b", "9040,end_b", "9050,end_a"], [(9000, 50), (9000, 40)], 0),
    (["9000,start_a", "9010,note", "0,end_a"], [(9000, 10)], 0),
    (["0,start_a", "0,end_a"], [(0, 0)], 0),
    (["9000,start_a", "8000,end_a"], [(9000, 0)], 0),
    (["10,end_a", "20,start_a", "25,end_a", "30,start_a"], [(20, 5)], 2),
    (["10,x_begin_a", "20,y_begin_a", "25,x_end_a", "45,y_end_a"], [(10, 15), (20, 25)], 0),
])
def test_odd_times_and_orders(events, ranges, unmatched):
    trace = read(rows(*events))
    assert (trace.fields("range", "time", "duration"), trace.count("unmatched")) == (
        ranges, unmatched)


def test_a_missing_first_timestamp_does_not_reach_back_over_idle_time():
    trace = read(rows("10,note") + "0,1,0,start_a,\n0,1,9000,note,\n0,1,9005,end_a,\n")
    assert trace.totals == {"a": (1, 5)}


def test_the_first_range_to_span_batches_encloses_them():
    trace = read(rows("1,start_frame", "2,start_draw", "3,end_draw") + "0,1,4,end_frame,\n")
    assert trace.fields("range", "name", "depth") == [("frame", 0), ("draw", 1)]


def test_many_starts_that_never_end():
    tiles = [f"{time},start_tile" for time in range(20, 6020)]
    trace = read(rows("10,start_pass", *tiles, "7000,start_draw", "7001,end_draw", "8000,end_pass"))
    assert trace.fields("range", "name", "depth") == [("pass", 0), ("draw", 1)]
    assert (len(trace.of("instant")), trace.count("unmatched")) == (6000, 0)


@pytest.mark.parametrize("options", [[], ["--no-args"]])
def test_annotations_are_named_by_their_string(options):
    trace = read(rows("1,start_cmd_buffer_annotation,str=shadows, near",
                      "2,intel_begin_queue_annotation", "3,intel_end_queue_annotation,n=2, text=ui",
                      "4,end_cmd_buffer_annotation"), *options)
    assert trace.totals == {"shadows, near": (1, 3), "ui": (1, 1)}


@pytest.mark.parametrize("value", [
    'say "hi"', "C:\\dir\\", '{"tiles":[{"x":1,"y":2}]}', '{"a": "b", "c": "d"}', "two\nlines",
    '"', 'a", b', "\x1b[1m\t", "",
])
def test_json_values_escaped_or_not(value):
    for text in (value, json.dumps(value)[1:-1]):
        trace = read(mesa_json(draw(f'"s": "{text}", "n": "1"')))
        assert trace.fields("range", "duration", "args") == [(30, {"s": value, "n": "1"})]


TWO_FRAMES = mesa_json(draw('"frame": "9"'), draw())


@pytest.mark.parametrize("data", [
    TWO_FRAMES.replace("\n\n]", "\n]\n}\n\n]"),
    TWO_FRAMES.replace("]\n}\n", "]\n}\n]\n}\n"),
    "[\n" + TWO_FRAMES.replace("]\n}\n,\n", "]\n}\n") + "\n]",
    json.dumps(json.loads(TWO_FRAMES)),
    json.dumps(json.loads(TWO_FRAMES), indent=2, sort_keys=True),
    json.dumps(json.loads(TWO_FRAMES), indent=0),
    json.dumps(json.loads(TWO_FRAMES)).replace("}, ", "}," + " " * 700_000),
], ids=["closed twice", "each closed twice", "two writers", "one line", "sorted", "flat", "long"])
def test_json_layouts(data):
    trace = read(data)
    assert (trace.events, trace.truncated) == (read(TWO_FRAMES).events, False)
    assert trace.fields("range", "frame", "args") == [(0, {"frame": "9"}), (1, {})]


def test_json_keys_need_not_be_identifiers():
    data = json.dumps(json.loads(mesa_json(draw('"a": "1", "size->x": "2"'))), indent=1)
    assert read(data).fields("range", "args") == [({"a": "1", "size->x": "2"},)]


def test_json_contexts():
    trace = read(TWO_FRAMES.replace('"frame": 0,', '"frame": 0,\n"ctx": 3,'))
    assert trace.fields("frame", "track", "frame") == [("context 3", 0), ("context 0", 1)]


@pytest.mark.parametrize("data", ["[\n\n]", HEADER])
def test_a_trace_with_no_events(data):
    assert read(data).events == []


@pytest.mark.parametrize("data, message", [
    ("", "not a trace: it is empty"),
    ("\nJust some notes.\n" * 50, "not a trace"),
    ("1,2,3,four\n", "not a trace"),
    ('{"events": []}', "not a trace"),
    (CONTEXTS.decode().encode("utf-16"), "UTF-16"),
    (b"x\n" * MIB + CONTEXTS, "in the first 1048576 bytes"),
    (rows(*(f"1,{'n' * 1000}{n}" for n in range(5000))), "names pass the limit of 4 MiB"),
    (mesa_json([("note", 1, '"a": "1", ' * 1024 + '"a": "1"')]), "limit of 1024 arguments"),
    ('[{"frame": 0, "batches": ' + "[" * 100, "line 1: the JSON nests past the limit of 32"),
    ('[{"frame": 0, "batches": "' + "x" * 4 * MIB, "value is longer than the limit of 1 MiB"),
    (TWO_FRAMES.replace('"end_draw"', "end_draw"), "line 14: invalid JSON"),
    (TWO_FRAMES.replace('"time_ns"', '"when"'), 'line 11: an event lacks'),
    (TWO_FRAMES.replace("0000000000000100", "1e2"), "line 9: a frame, context or time_ns is not"),
    (TWO_FRAMES.replace('"9"}\n', '"9"}\n,\n'), "line 12: invalid JSON"),
    (HEADER + "0.0E+00,0.0E+00,1.0E+03,start_a,\n", "line 2: a frame, batch or time_ns is not"),
    ("event,time_ns,frame,batch\n", "line 1: the first columns must be frame, batch"),
], ids=range(16))
def test_refusals(data, message):
    assert message in refusal(data)


def test_a_line_past_the_limit():
    assert "line 3: the line is longer than the limit of 80 MiB" in refusal(
        rows("1,start_a", "2,note," + "x" * 80 * MIB))


def test_files_that_cannot_be_read(tmp_path):
    assert "missing: No such file" in refusal(tmp_path / "missing")
    assert "Is a directory" in refusal(tmp_path)
