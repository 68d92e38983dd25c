"""A real driver's definition file, named by UTRACE_TURNIP_DEFINITIONS, works unchanged."""
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import GENERATOR_DIR, ROOT, assert_healthy, build, run, sql

HERE = Path(__file__).parent
INDIRECT = {("end_render_pass", "lrzStatus"), ("end_compute_indirect", "size")}


def event(name, arguments=""):
    return name, dict(argument.split("=") for argument in arguments.split())


def pair(name, arguments=""):
    return event(f"start_{name}", arguments), event(f"end_{name}")


EVENTS = [
    event("start_cmd_buffer", "level=SECONDARY render_pass_continue=1"),
    event("start_cmd_buffer_annotation", "str=scene"),
    event("start_render_pass",
          "maxSamples=4 clearCPP=1 loadCPP=2 storeCPP=3 hasDepth=true ubwc=yn|n width=1920 "
          "height=1080 attachment_count=2 numberOfBins=12 binWidth=480 binHeight=360"),
    event("start_cmd_buffer_annotation_rp", "str=sky"),
    *pair("binning_ib"), *pair("draw_ib_sysmem"), *pair("draw_ib_gmem"),
    event("end_cmd_buffer_annotation_rp"),
    *pair("generic_clear", "format=rgba8 ubwc=false samples=1"),
    *pair("gmem_clear", "format=z32 samples=2"),
    *pair("sysmem_clear", "format=rgba8 uses_3d_ops=1 samples=4"),
    *pair("sysmem_clear_all", "mrt_count=2 rect_count=3"),
    *pair("gmem_load", "format=z32 force_load=1"),
    *pair("gmem_store", "format=rgba8 fast_path=1 unaligned=0"),
    *pair("sysmem_resolve", "format=rgba8"),
    event("end_render_pass", "tiledRender=true drawCount=12 avgPerSampleBandwidth=9 lrz=false "
                             "lrzDisableReason=(null) lrzStatus=LESS"),
    event("end_cmd_buffer_annotation"),
    *pair("blit", "uses_3d_blit=1 src_format=rgba8 dst_format=z32 layers=6"),
    *pair("compute", "indirect=0 local_size_x=8 local_size_y=4 local_size_z=1 num_groups_x=100 "
                     "num_groups_y=50 num_groups_z=1"),
    event("start_compute_indirect"),
    event("end_compute_indirect", "size=64x32x2"),
    event("end_cmd_buffer"),
]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("turnip")
    run([sys.executable, "-B", os.environ["UTRACE_TURNIP_DEFINITIONS"], "-p", GENERATOR_DIR,
         "--utrace-src", folder / "tu_tracepoints.c", "--utrace-hdr", folder / "tu_tracepoints.h",
         "--perfetto-hdr", folder / "tu_tracepoints_perfetto.h"])
    return folder


@pytest.fixture(scope="module")
def driver(generated):
    shutil.copy(HERE / "driver.c.in", generated / "driver.c")
    return build("asan").compile(
        [generated / "driver.c", generated / "tu_tracepoints.c", HERE / "../print/instant_gpu.c"],
        flags=["-Werror", f"-I{HERE}"])


def test_every_tracepoint_is_called(generated):
    names = (generated / "tu_tracepoints_perfetto.h").read_text().split("};")[0].split('"')[1::2]
    assert len(names) == 34
    assert sorted(names) == sorted(name for name, _ in EVENTS)


def test_compiles_as_cpp_with_perfetto(generated):
    done = run(["g++", "-std=c++17", "-xc++", "-DHAVE_PERFETTO", "-Wall", "-Wextra",
                "-fsyntax-only", f"-I{ROOT / 'include'}", f"-I{HERE}",
                f"-I{HERE / '../generator/sdk'}", "tu_tracepoints.c", "tu_tracepoints_perfetto.h"],
               cwd=generated)
    assert done.stderr == ""


def test_text(driver):
    lines = run([driver], env={"MESA_GPU_TRACES": "print,indirects"}).stdout.splitlines()
    assert lines[1:-2] == [
        f"{1000 + 100 * index:016} {100 if index else 0:+9}: {name}{': ' if arguments else ''}"
        + "".join(f"{key}={value}, " for key, value in arguments.items())
        for index, (name, arguments) in enumerate(EVENTS)]


def test_json(driver):
    frame, = json.loads(run([driver], env={"MESA_GPU_TRACES": "print_json,indirects"}).stdout)
    assert [(each["event"], each["params"]) for each in frame["batches"][0]["events"]] == EVENTS


def test_markers(driver):
    assert run([driver], env={"MESA_GPU_TRACES": "markers"}).stderr.splitlines() == [
        name + "(" + ",".join(f"{key}={value}" for key, value in arguments.items()
                              if (name, key) not in INDIRECT) + ")"
        for name, arguments in EVENTS]


def test_perfetto_slices(driver, tmp_path):
    trace = tmp_path / "out.pftrace"
    run([driver], env={"MESA_GPU_TRACES": "indirects", "UTRACE_PFTRACE": str(trace)})
    assert_healthy(trace)
    slices, args = sql(trace, "select name, dur, depth, arg_set_id from gpu_slice order by ts",
                       "select arg_set_id, key, display_value from args")

    expected, stack = [], []
    for index, (name, arguments) in enumerate(EVENTS):
        if name.startswith("start_"):
            expected.append([arguments.get("str", name[6:]), -100 * index, len(stack), arguments])
            stack.append(expected[-1])
        else:
            stack[-1][1] += 100 * index
            stack[-1][3] = {**stack[-1][3], **arguments}
            stack.pop()
    assert [[row["name"], row["dur"], row["depth"]] for row in slices] == [
        each[:3] for each in expected]
    for row, (*_, arguments) in zip(slices, expected):
        found = {arg["key"]: arg["display_value"] for arg in args
                 if arg["arg_set_id"] == row["arg_set_id"]}
        assert arguments.items() <= found.items()
