"""What the OpenCL layer records, on PoCL."""
import sys

import pytest

from opencl_runs import play, program, record, untraced_output
from support import ROOT, build, run, sql


def test_each_kind_of_command_has_its_range_and_arguments(tmp_path):
    trace = play(tmp_path, "commands")
    trace.assert_complete()
    assert trace.stdout == untraced_output("commands") == "10\n-30 -53 -36\n"
    buffers = {"write_buffer": ["1000", "128"], "read_buffer": ["128", "4"], "map_buffer": ["500"],
               "copy_buffer": ["3000", "128", "64"], "fill_buffer": ["2000", "256"]}
    images = ["write_image", "fill_image", "copy_image", "copy_image_to_buffer",
              "copy_buffer_to_image", "read_image", "map_image"]
    assert {name: trace.values(name, "bytes") for name in buffers} == buffers
    for name in images:
        assert trace.values(name, "bytes width height depth") == ["512 16 8 1"]
    rates = {row["title"]: row for row in trace.report["transfers"]}
    assert set(rates) == {*buffers, *images} - {"map_buffer", "map_image"}
    assert rates["read_image"]["bytes_per_second"] == pytest.approx(
        512e9 / trace.named("read_image")[0]["dur"], rel=1e-3)
    sizes = " ".join(f"{kind}_size_{axis}" for kind in ("global", "local") for axis in "xyz")
    assert trace.values("add", sizes) == ["4096 1 1 64 1 1", "2 1 1 0 0 0", "1 1 1 1 1 1"]
    assert trace.counts == {**{name: len(each) for name, each in buffers.items()},
                            **dict.fromkeys(images, 1), "add": 3, "native_kernel": 1, "unmap": 2,
                            "migrate": 1}


def test_every_function_that_enqueues_is_timed_or_left_out_on_purpose():
    listing = ("import hooks, prototypes, ranges\n"
               "known = {name for each in ranges.RANGES for name in each.functions}\n"
               "known |= set(ranges.LEFT_OUT)\n"
               "print(*sorted(name for name in prototypes.read_functions(['cc']) if name not in "
               "known and name.startswith('clEnqueue') and not name[-3:].isupper()))")
    others = run([sys.executable, "-B", "-c", listing], cwd=ROOT / "opencl/tables").stdout
    assert others.split() == ["clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects"]


def test_builds_submits_and_waits_are_scopes_around_the_work(tmp_path):
    trace = play(tmp_path, "basic")
    trace.assert_complete()
    assert trace.scope_counts == {
        "clCreateContext": 1, "clBuildProgram": 1, "clCreateBuffer": 1, "clCreateCommandQueue": 1,
        "clEnqueueNDRangeKernel": 3, "clFinish": 1, "clEnqueueReadBuffer": 1,
        "clEnqueueReadBuffer (blocking)": 1}
    submits = [scope for scope in trace.scopes if scope["name"] == "clEnqueueNDRangeKernel"]
    finish, = (scope for scope in trace.scopes if scope["name"] == "clFinish")
    for submit, kernel in zip(submits, trace.named("add"), strict=True):
        assert submit["ts"] - 20_000 <= kernel["ts"]
        assert kernel["ts"] + kernel["dur"] <= finish["ts"] + finish["dur"] + 200_000
    assert len({kernel["submission_id"] for kernel in trace.ranges}) == 4
    assert not trace.report["clock_estimated"]


def test_kernels_are_named_however_they_were_made_and_told_apart_by_their_programs(tmp_path):
    trace = play(tmp_path, "kernels", {"UTRACE_SHADERS": tmp_path})
    trace.assert_complete()
    assert trace.counts == {"add": 4, "light": 1, "heavy": 1}
    first, clone, other_options, linked = trace.values("add", "shader")
    assert first == clone
    assert len({first, other_options, linked, *trace.values("light", "shader")}) == 4
    for each in (first, other_options, linked):
        assert "kernel void add" in (tmp_path / f"{int(each, 16):016x}.cl").read_text()
    assert sorted(each["title"] for each in trace.report["hotspots"]) == [
        *sorted(f"add {int(each, 16):016x}"[:12] for each in (first, other_options, linked)),
        "heavy", "light"]


def test_durations_are_those_of_the_programs_own_events_and_follow_the_work(tmp_path):
    trace = play(tmp_path, "scaling")
    trace.assert_complete()
    assert [row["name"] for row in trace.ranges] == ["light", "heavy"] * 100
    assert [row["dur"] for row in trace.ranges] == list(map(int, trace.stdout.split()))
    # Other programs only ever lengthen a kernel, so the quickest of each is compared.
    light, heavy = (min(row["dur"] for row in trace.named(name)) for name in ("light", "heavy"))
    assert 3 < heavy / light < 5


def test_polling_an_event_is_a_wait(tmp_path):
    trace = play(tmp_path, "polling")
    polls, = sql(trace.path, "select sum(extract_arg(arg_set_id, 'debug.polls')) as n from slice "
                             "where name = 'clGetEventInfo'")[0]
    assert 900 < polls["n"] <= 1000


def test_record_needs_no_flag_and_passes_on_the_toggles_that_opencl_has(tmp_path):
    command = [program("scenes", "default"), "basic"]
    assert record(tmp_path, command).counts == {"add": 3, "read_buffer": 1}
    trace = record(tmp_path, command, "--tracepoints", "+draw,-compute")
    trace.assert_complete()
    assert trace.counts == {"read_buffer": 1}


def test_a_program_without_opencl_loads_nothing(tmp_path):
    maps = run([build().utrace, "record", "-o", tmp_path / "trace", "--", "cat", "/proc/self/maps"])
    assert "libc.so" in maps.stdout and "opencl" not in maps.stdout.lower()
