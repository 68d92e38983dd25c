"""Mesa's real source on utrace: Turnip runs on the drm-shim, and every driver's files compile.

These tests are one file so that one worker makes the builds. scripts/test-mesa runs them on
another Mesa.
"""
import collections
import functools
import json
import re
import sys

import pytest
from all_drivers import compile_tracing_files
from mesa_builds import SOURCE, clone, differences, mesa

from support import assert_healthy, build, run, sql

COMPARISON_SCRIPT = "src/util/perf/u_trace_compare.py"
FRAMES = 5
SUBMITS = 4  # of each command buffer, in resubmit.c


def demo():
    return [build().make("examples/vulkan_demo") / "vulkan-demo", "--frames", FRAMES]


def resubmit():
    shaders = [f"tests/vulkan/{name}" for name in ("busy.comp", "busy.frag", "cover.vert")]
    return [build().compile("tests/mesa/resubmit.c", vkx=True, shaders=shaders)]


def assert_no_message(done):
    assert [line for line in done.stderr.splitlines()
            if not line.startswith("Unknown DRM_IOCTL")] == []


@functools.cache
def printed(program, words, *, stock, tracepoints=None):
    """What Turnip prints, less the addresses of command buffers, which differ in each run."""
    driver = mesa().stock_turnip if stock else mesa().utrace_turnip
    file = mesa().products / "printed"
    file.unlink(missing_ok=True)
    assert_no_message(run(program(), {
        **mesa().turnip_env(driver), "ADRENO_COUNTED_CLOCK": 1, "MESA_GPU_TRACES": words,
        "MESA_GPU_TRACEFILE": file, "TU_GPU_TRACEPOINT": tracepoints}, 300))
    return re.sub(r'(command_buffer_handle(?:=|": "))\d+', r"\g<1>0", file.read_text())


both_programs = pytest.mark.parametrize("program", [demo, resubmit])


@both_programs
@pytest.mark.parametrize("words", ["print", "print,indirects"])
def test_text_is_mesas(program, words):
    ours, theirs = (printed(program, words, stock=stock) for stock in (False, True))
    assert ours.splitlines() == theirs.splitlines()
    assert ours.count("start_render_pass") == (3 * FRAMES if program is demo else SUBMITS)


@both_programs
def test_json_is_mesas(program):
    ours, theirs = (printed(program, "print_json", stock=stock) for stock in (False, True))
    assert json.loads(ours) == json.loads(theirs)


@both_programs
def test_csv_is_mesas(program):
    ours, theirs = (printed(program, "print_csv", stock=stock).splitlines()
                    for stock in (False, True))
    assert theirs.pop() == ""
    if mesa().release < (25, 1):  # its rows end after the event's name
        ours = [",".join(row.split(",")[:4]) + "," for row in ours]
    assert ours == theirs


def test_each_submit_of_a_command_buffer_has_times_of_its_own():
    text = printed(resubmit, "print,indirects", stock=False)
    events = re.findall(r"(?m)^(\d+) +([+-]\d+): (\w+)", text)
    # Turnip 26.1 also copies the tile's events after binning, which has not run them. Those keep
    # the times of the submit before, on Mesa's u_trace too.
    times = [int(time) for time, _, name in events if "gmem" not in name and "sysmem" not in name]
    assert times == sorted(set(times)) and times[0] > 0
    # adreno.c gives a dispatch 386 ticks, between its two timestamps, and Turnip a tick 52 ns.
    assert [int(delta) for _, delta, name in events if name == "end_compute"] == \
        [386 * 52] * 300 * SUBMITS
    # Turnip 25.0 skips the copy of this argument, on Mesa's u_trace too.
    assert text.count("size=0x0x0" if mesa().release <= (25, 0) else "size=7x5x3") == SUBMITS


def test_every_tracepoint_can_be_on():
    """Mesa's u_trace cannot be the reference here: Turnip 26.1's draws overflow its payloads."""
    frames = json.loads(printed(demo, "print_json,indirects", stock=False, tracepoints="+all"))
    names = collections.Counter(event["event"] for frame in frames for batch in frame["batches"]
                                for event in batch["events"])
    assert names["start_render_pass"] == 3 * FRAMES
    assert all(count == names[name.replace("start_", "end_", 1)] for name, count in names.items())


def record(tmp_path, *, executes=True):
    trace = tmp_path / "turnip.pftrace"
    run([build().utrace, "record", "-o", trace, "--", *demo()],
        mesa().turnip_env(mesa().utrace_turnip, executes=executes), 300)
    return trace


def report(trace):
    return json.loads(run([build().utrace, "report", "--json", trace]).stdout)


def test_record_shows_the_driver_and_the_layer_on_one_timeline(tmp_path):
    trace = record(tmp_path)
    assert_healthy(trace)
    gpu, cpu = sql(trace, "select name, track_id, ts from gpu_slice",
                   "select s.name, ts from slice s join thread_track t on s.track_id = t.id")
    counts = collections.Counter(row["name"] for row in gpu)
    assert counts["render_pass"] == 2 * 3 * FRAMES
    assert counts["draw_ib_gmem"] == counts["gmem_store"] == 3 * FRAMES
    assert {"tu_CreateGraphicsPipelines", "ir3_compile_shader_nir", "vkQueueSubmit"} <= \
        {row["name"] for row in cpu}
    first_submit = min(row["ts"] for row in cpu if row["name"] == "vkQueueSubmit")
    assert first_submit < min(row["ts"] for row in gpu) < max(row["ts"] for row in cpu)


def recorded_shaders(tmp_path, program, *options):
    trace = tmp_path / "statistics.pftrace"
    run([build().utrace, "record", "--statistics", *options, "-o", trace, "--", *program],
        mesa().turnip_env(mesa().stock_turnip), 300)
    return report(trace)["shader_statistics"]


def registers():
    return build().compile("tests/mesa/registers.c", vkx=True,
                           shaders=["tests/vulkan/busy.comp", "tests/mesa/spilling.comp"])


def test_registers_and_spills_are_the_drivers_own(tmp_path):
    program = registers()
    told = run([program, "ask"], mesa().turnip_env(mesa().stock_turnip), 300).stdout
    shaders = {row["shader_name"]: row for row in recorded_shaders(tmp_path, [program])}
    for key, name in (("registers", "Registers used"), ("spills", "STP Count"),
                      ("instructions", "Instruction Count")):
        assert [shaders["light"][key], shaders["heavy"][key]] == [
            int(value) for value in re.findall(rf"(?mi)^{name}=(\d+)$", told)]
    assert shaders["light"]["spills"] == 0 < shaders["heavy"]["spills"]


def test_shaders_from_before_a_delay_keep_their_registers(tmp_path):
    shaders = recorded_shaders(tmp_path, [registers(), "wait"], "--delay", 1)
    assert {row["shader_name"] for row in shaders} == {"light", "heavy"}


def test_each_stage_of_a_pipeline_has_its_registers(tmp_path):
    shaders = recorded_shaders(tmp_path, demo())
    assert {"VS", "FS", "CS"} <= {row["stage"] for row in shaders}
    assert all(row["shader_name"] for row in shaders)
    assert all(row["registers"] > 0 and "Max Waves Per Core: " in row["details"] for row in shaders)


def test_the_report_counts_the_work_once(tmp_path):
    result = report(record(tmp_path))
    assert (result["frames"], result["dropped"], result["unmatched"]) == (FRAMES, 0, 0)
    counted = {row["name"]: row for row in result["ranges"]
               if row["domain"] == "gpu" and row.get("counted", True)}
    assert (counted["cmd_buffer"]["count"], counted["render_pass"]["count"]) == (FRAMES, 3 * FRAMES)
    assert sum(row["self_ns"] for row in counted.values()) == counted["cmd_buffer"]["total_ns"]
    assert "gmem_store" in {row["name"] for row in result["ranges"]} - set(counted)
    # utrace's own threads wait in the driver's scopes too, which is not the program's work.
    hotspots = {row["title"] for row in result["cpu_hotspots"]}
    assert "checksum_pixels" in hotspots
    assert not hotspots & {"tu_wait_fence", "vk_common_WaitForFences"}


def test_a_trace_without_timestamps_says_so(tmp_path):
    trace = record(tmp_path, executes=False)
    result = report(trace)
    assert (result["no_timestamps"], result["bound"]) == (True, "unknown")
    assert "No timestamps" in run([build().utrace, "report", trace]).stdout


def test_mesas_own_unit_test_passes(tmp_path):
    driver, source = mesa().utrace_turnip, mesa().source
    assert driver.exists()
    folder = mesa().dir / "turnip"
    command = next(entry["command"] for entry in json.loads(
        (folder / "compile_commands.json").read_text()) if entry["file"].endswith("tu_device.cc"))
    defines = [word for word in command.split() if word.startswith(("-DHAVE_", "-I/"))]
    libraries = [*folder.glob("src/util/libmesa_util.a"), *folder.glob("src/c11/impl/*.a")]
    program = build().compile(
        mesa().pristine / "src/util/tests/perf/u_trace_test.cpp",
        flags=["-w", "-O0", *defines, f"-I{source / 'src'}", f"-I{source / 'include'}",
               f"-I{mesa().prefix / 'include'}"], libs=[*libraries, "gtest_main", "gtest"])
    for words in ("", "print", "print_csv", "print_json"):
        done = run([program], {"MESA_GPU_TRACES": words}, cwd=tmp_path)
        assert "[  PASSED  ]" in done.stdout and done.stderr == ""


def test_every_file_that_traces_compiles():
    compiled, left_out, output = compile_tracing_files(mesa())
    assert not re.search(r"(?i)(utrace|u_trace|tracepoints)\S*: warning", output), output
    for folder in ("freedreno/vulkan", "gallium/drivers/freedreno", "gallium/drivers/iris",
                   "gallium/drivers/radeonsi", "intel/vulkan", "intel/vulkan_hasvk",
                   "panfrost/vulkan"):
        assert any(name.startswith(f"src/{folder}/") for name in compiled)
    assert "src/vulkan/wsi/wsi_common_wayland.c" in compiled
    assert sum("tracepoints" in name for name in compiled) >= 6
    # These need the Perfetto SDK, or a compiler of OpenCL kernels, to be configured.
    assert [name for name in left_out if not re.search(r"perfetto\.cc$|_grl\.c$", name)] == []


# Mesa 25.0 has no such script, so this test exists only for the releases that do.
if (SOURCE / COMPARISON_SCRIPT).exists():
    def test_mesas_comparison_script_reads_the_csv(tmp_path):
        def details(stock):
            (tmp_path / "demo").mkdir(exist_ok=True)
            (tmp_path / "demo/trace_demo_a_0.csv").write_text(
                printed(demo, "print_csv", stock=stock))
            return run([sys.executable, SOURCE / COMPARISON_SCRIPT, "details", "--results",
                        tmp_path, "--trace-name", "demo", "--alias", "a", "--event-start",
                        "start_render_pass", "--event-end", "end_render_pass"]).stdout

        ours = details(stock=False)
        assert ours == details(stock=True)
        assert re.findall(r"'width': '(\d+)'", ours) == ["256", "400", "400"]


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    tree = clone(mesa().pristine, tmp_path_factory.mktemp("moved") / "mesa source")
    mesa().use_utrace(tree, "--force")
    return tree


def test_the_script_barely_touches_drivers(moved):
    lines = 0
    for name in differences(mesa().pristine, moved):
        if not name.startswith("src/util/") and not name.endswith("meson.build"):
            old, new = ((tree / name).read_text().splitlines() for tree in (mesa().pristine, moved))
            changed = [before for before, after in zip(old, new, strict=True) if before != after]
            assert all(re.search(r"trace\.(num_traces|trace_chunks)", line) for line in changed)
            lines += len(changed)
    assert lines <= 40


def test_the_script_can_run_twice(moved, tmp_path):
    again = clone(moved, tmp_path / "mesa")
    assert "already builds on utrace" in mesa().use_utrace(again, "--force").stdout
    assert differences(moved, again) == []
