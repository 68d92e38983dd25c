"""Roles, types and units get from a program through the buffer and the file to the readers."""
import json

import pytest
from reading import read, sample
from typed_events import program

from support import ROOT, assert_healthy, build, run, sql
from support.scopes import traced

WAYS = ["file", "recorder", "flight", "converted"]
SHOWN = {"size": "18446744073709551615", "bias": "-7", "mask": "0x00ab",
         "shader": "0000000000000010", "scale": "1.50", "pointer": "(nil)", "tiles": "3 tiles",
         "heap": "größe", "stall": "250"}
NUMBERS = {"size": ["uint", "bytes", "18446744073709551615"], "bias": ["int", "", "-7"],
           "mask": ["uint", "", "171"], "shader": ["uint", "id", "16"],
           "scale": ["real", "", "1.5"], "pointer": ["uint", "", "0"],
           "stall": ["uint", "ns", "250"]}


def record(folder, way, scene):
    trace, utrace = folder / "t.pftrace", build().utrace
    if way == "flight":
        run([utrace, "record", "--last", 100, "-o", trace, "--", program(), scene])
    elif way == "converted":
        run([utrace, "convert", record(folder, "file", scene), "-o", folder / "converted"])
        return folder / "converted"
    else:
        run(*traced(way, trace, [program("asan" if way == "file" else "default"), scene]))
    return trace


def check_cpu_events(trace):
    events = read(trace).of("begin", "instant", "args")
    shader = {"shader": ["uint", "id", str(0xfedcba9876543210)]}

    def compiling(name, hit):
        return [(f"compile {name}", "compile", shader), ("parse", "", {}),
                (None, None, {"lines": ["uint", "", "7"]}), ("link", "", {}),
                (None, None, {"cache_hit": ["bool", "", hit]})]

    assert [(event.get("name"), event.get("role"), event["numbers"]) for event in events] == [
        *(("allocate 100%", "allocate", {"size": ["uint", "bytes", str(size)]})
          for size in (1 << 40, 0, 1 << 40)),
        *compiling("sky", "false"), *compiling("sea", "true"),
        ("cpu", "", {"bias": ["int", "", "-3"], "scale": ["real", "", "0.25"],
                     "width": ["uint", "pixels", "640"], "budget": ["uint", "ns", "5"],
                     "frame": ["uint", "", "8"], "submission_id": ["uint", "", "9"]}),
        ("two\nlines 1.5", "wait_gpu", {}), ("collect", "", {"freed": ["uint", "bytes", "64"]}),
        ("poll", "poll_gpu", {"polls": ["uint", "", "4"]})]
    assert (events[3]["format"], events[3]["args"]) == (
        "compile %s", {"shader": "0xfedcba9876543210"})
    assert events[7]["args"] == {"cache_hit": "false", "backend": "llvm"}
    varying = events[13]
    assert (varying["args"]["path"], varying["args"]["none"], varying["submission"]) == (
        'a"b', "(null)", 0)


def check_gpu_events(trace):
    ranges = read(trace).of("range")
    assert [(event["name"], event["role"]) for event in ranges] == [
        ("batch", "container"), ("cmd_buffer", "container"), ("12", "label"),
        ("upload", "transfer"), ("short", ""), ("unmarked", "")]
    assert (ranges[3]["args"], ranges[3]["numbers"]) == (SHOWN, NUMBERS)


@pytest.mark.parametrize("way", WAYS)
def test_cpu_scopes(tmp_path, way):
    check_cpu_events(record(tmp_path, way, "cpu"))


@pytest.mark.parametrize("way", WAYS)
def test_gpu_ranges(tmp_path, way):
    check_gpu_events(record(tmp_path, way, "gpu"))


def test_format_2_stays_readable():
    """The fixture is a recording of `events cpu` and then `events gpu`."""
    fixture = ROOT / "tests/fixtures/format-2.pftrace"
    assert_healthy(fixture)
    check_cpu_events(fixture)
    check_gpu_events(fixture)


def test_sql_sees_a_scopes_arguments_with_their_types(tmp_path):
    trace = record(tmp_path, "recorder", "cpu")
    assert_healthy(trace)
    assert sql(trace, """select sum(extract_arg(arg_set_id, 'debug.size')) / 1024 as kib
                         from slice where name = 'allocate 100%'""",
               """select name, extract_arg(arg_set_id, 'debug.cache_hit') as hit,
                         extract_arg(arg_set_id, 'debug.shader') as shader
                  from slice where name like 'compile%' order by ts""",
               """select key, value_type from args join slice using (arg_set_id)
                  where name = 'cpu' and key in ('debug.bias', 'debug.scale') order by key""") == [
        [{"kib": 1 << 31}],
        [{"name": "compile sky", "hit": 0, "shader": "0xfedcba9876543210"},
         {"name": "compile sea", "hit": 1, "shader": "0xfedcba9876543210"}],
        [{"key": "debug.bias", "value_type": "int"}, {"key": "debug.scale", "value_type": "real"}]]


def test_perfetto_shows_a_ranges_arguments_as_the_print_formats_do(tmp_path):
    trace = record(tmp_path, "recorder", "gpu")
    assert_healthy(trace)
    rows, = sql(trace, "select key, string_value from args join slice using (arg_set_id) "
                       "where name = 'upload'")
    assert {row["key"]: row["string_value"] for row in rows}.items() >= SHOWN.items()
    frames = json.loads(run([program(), "gpu"], {"UTRACE": "print_json"}).stdout)
    printed = {}
    for event in frames[0]["batches"][0]["events"][3:5]:
        printed.update(event["params"])
    assert printed == SHOWN


@pytest.mark.parametrize("scene, by, name, counts", [
    ("cpu", "size", "allocate 100%", {str(1 << 40): 2, "0": 1}),
    ("cpu", "cache_hit", "compile %s", {"true": 1, "false": 1}),
    ("gpu", "mask", "upload", {"0x00ab": 1})])
def test_report_groups_by_a_typed_argument(tmp_path, scene, by, name, counts):
    argv = [build().utrace, "report", "--json", "--by", by, record(tmp_path, "recorder", scene)]
    assert {row["by"][by]: row["count"] for row in json.loads(run(argv).stdout)["ranges"]
            if row["name"] == name} == counts


def test_format_1_gets_its_roles_from_the_reader():
    events = read(ROOT / "tests/fixtures/format-1.pftrace").of("range", "begin")
    roles = {event["name"]: event["role"] for event in events}
    expected = {"cmd_buffer": "container", "shadows": "label", "render_pass": "pass",
                "compute": "dispatch", "vkQueueSubmit": "submit", "vkWaitForFences": "wait_gpu",
                "vkCreateGraphicsPipelines": "compile", "submit_and_wait": ""}
    assert {name: roles[name] for name in expected} == expected


def test_mesas_traces_get_their_roles_from_the_reader():
    roles = dict(read(sample("two-contexts.csv")).fields("range", "name", "role"))
    assert (roles["cmd_buffer"], roles["render_pass"]) == ("container", "pass")
