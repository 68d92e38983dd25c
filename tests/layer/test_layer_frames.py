"""Frames as a user counts them, and a program that traces itself under the layer."""
import functools
import re

import pytest

from layered import HERE, Trace, validation_messages
from support import ROOT, build, run, sql, validated, vulkan_env
from support.gpu_model import model_env


@functools.cache
def windows(static):
    return build().compile([HERE / "windows.c", ROOT / "examples/vulkan_demo/display.c"], vkx=True,
                           static=static)


def record(folder, argv, env, *options):
    path = folder / "trace.pftrace"
    return Trace(path, run([build().utrace, "record", "-o", path, *options, "--", *argv], env))


def frame_of_each_present(script, static=False):
    """From the frame numbers that the print format gives to the GPU's work."""
    done = run([windows(static), *script.split()],
               {**vulkan_env("new"), **build().layer_env, "UTRACE": "print_csv",
                "UTRACE_PFTRACE": "/dev/null"})
    found = re.findall(r"^(\d+),.*,start_cmd_buffer_annotation,.*present (\d+)", done.stdout, re.M)
    return "".join(frame for frame, _ in sorted(found, key=lambda pair: int(pair[1])))


@pytest.mark.parametrize("script, frames", [
    ("+A A A A", "012"),
    ("+A +B +C A B C A B C A B C", "000111222"),
    ("+A A A +B B A B A -B A", "0122334"),  # a tooltip comes and goes
    ("+A +B A A A B A", "00122"),  # the newer window seldom presents
    ("+A +B A B A B -B A A", "001123"),  # the window that ended frames closes
    ("+A A A again +A A A", "0123"),
    ("+A A mark A mark A mark", "012"),
    ("+A +B mark A B mark B A mark A B", "112233"),
])
def test_the_frame_of_each_present(script, frames):
    assert frame_of_each_present(script) == frames


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_a_program_that_marks_frames_and_presents_has_one_count(tmp_path, static):
    argv = [windows(static), "+A", *["A", "mark"] * 10]
    assert record(tmp_path, argv, vulkan_env("new")).report["frames"] == 10


def test_three_windows_and_what_their_scopes_say(tmp_path):
    trace = record(tmp_path, [windows(False), "+A", "+B", "+C", *"ABC" * 10], validated("new"))
    assert validation_messages(trace) == set()
    assert trace.report["frames"] == 10
    assert trace.scope_values("vkQueuePresentKHR", "swapchain present_mode vsync") == [
        f"{number} FIFO true" for number in (1, 2, 3)] * 10
    assert trace.scope_values("vkCreateSwapchainKHR", "width height present_mode") == [
        "16 8 FIFO"] * 3


def test_a_mode_that_comes_with_a_present_holds_from_then_on(tmp_path):
    trace = record(tmp_path, [windows(False), "+A", "A", "A!", "A"], vulkan_env("new"))
    assert trace.scope_values("vkQueuePresentKHR", "present_mode vsync") == [
        "FIFO true", "MAILBOX false", "MAILBOX false"]


def test_waits_for_presents_and_for_an_acquires_fence_are_waits_for_the_display(tmp_path):
    trace = record(tmp_path, [windows(False), "+A", *["A", "wait"] * 3, "A"],
                   model_env("new", block_ms=20))
    rows, = sql(trace.path, """
        select slice.name, count(*) as calls, sum(slice.dur) as ns
        from slice left join slice parent on slice.parent_id = parent.id
        where slice.name glob 'vk*Present*' or parent.name = 'acquire_image' group by 1""")
    assert {row["name"]: row["calls"] for row in rows} == {
        "vkWaitForPresentKHR": 3, "vkWaitForPresent2KHR": 3, "vkQueuePresentKHR": 4,
        "vkAcquireNextImageKHR": 4, "vkWaitForFences": 4}
    assert trace.report["present_wait"]["total_ns"] == sum(row["ns"] for row in rows) > 120e6
    assert trace.report["helper_wait"]["total_ns"] == 0


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_an_engine_that_traces_itself_is_counted_once(tmp_path, static):
    folder = ROOT / "examples/engine"
    engine = build().compile([folder / "engine.c"], vkx=True, static=static,
                             flags=[f"-I{ROOT}/examples/common"],
                             definitions=[folder / "tracepoints.py"],
                             shaders=[folder / "particles.comp"])
    trace = record(tmp_path, [engine], validated("debian"), "--indirects", "--tracepoints", "all")
    assert validation_messages(trace) == set()
    assert trace.counts == {"cmd_buffer": 30, "compute": 30, "compute_indirect": 30, "barrier": 60,
                            "step": 30, "spawn": 30, "simulate": 30}
    scopes = trace.scopes
    del scopes["thread_times"]
    assert scopes == {
        "run_frame": 30, "frame": 30, "vkQueueSubmit": 30, "vkQueueWaitIdle": 30,
        "vkDeviceWaitIdle": 1,
        "vkCreateDevice": 1, "vkCreateShaderModule": 1, "vkCreateComputePipelines": 1,
        "vkAllocateMemory": 1, "vkMapMemory": 1, "vkFreeMemory": 1, "gpu_allocation": 4}
    assert [trace.report[key] for key in ("frames", "dropped", "unmatched")] == [30, 0, 0]
    assert sql(trace.path, """
        select gpu.name, count(distinct cpu.id) as submits from gpu_slice gpu join slice cpu
        on gpu.submission_id = extract_arg(cpu.arg_set_id, 'debug.submission_id')
        where gpu.name in ('cmd_buffer', 'step') and cpu.name = 'vkQueueSubmit'
        group by 1 order by 1""") == [[{"name": "cmd_buffer", "submits": 30},
                                       {"name": "step", "submits": 30}]]
