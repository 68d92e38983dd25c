"""What limits a program, by the evidence of its threads' times."""
import random
import re

import pytest

from perfetto.replaying import QUEUE, THREAD
from programs import Program, compute
from reporting import MS, report, sums, utrace

REFRESH = 16_666_667


def idle_spinner(program):
    program.run(2 * MS)
    program.submit(compute(MS))
    program.sleep(REFRESH - 2 * MS)
    program.present()


def limited_at_three_quarters(program):
    program.submit(compute(12 * MS))
    program.sleep(REFRESH)
    program.present()


def untraced_cpu_work(program):
    program.submit(compute(MS))
    program.run(10 * MS)
    program.present()


def short_of_cores(program):
    program.submit(compute(MS))
    program.run(3 * MS)
    program.queue_for_core(7 * MS)
    program.present()


def polls(program):
    program.run(3 * MS)
    program.submit(compute(7 * MS))
    program.poll()
    program.present()


def helper_waits(program):
    program.run(3 * MS)
    program.submit(compute(7 * MS))
    program.stream.scope(program.helper, program.now, program.gpu_done, "Wait", role="wait_gpu")
    program.sleep(program.gpu_left)
    program.present()


def blocks_in_submit(program):
    program.run(2 * MS)
    program.submit(compute(8 * MS), blocks=True)
    program.present()


def submit_blocks_on_untraced_work(program):
    program.submit(compute(MS))
    program.sleep(12 * MS + MS // 2, "Submit", role="submit")
    program.present()


def works_in_submit_and_then_sleeps(program):
    program.submit(compute(MS))
    program.run(3 * MS, "Submit", role="submit")
    program.sleep(7 * MS)
    program.present()


def helper_waits_beside_cpu_work(program):
    program.submit(compute(7 * MS))
    program.stream.scope(program.helper, program.now, program.gpu_done, "Wait", role="wait_gpu")
    program.run(10 * MS)
    program.present()


def helper_waits_for_vsync(program):
    program.run(2 * MS)
    program.submit(compute(3 * MS))
    program.stream.scope(program.helper, program.now, program.now + REFRESH - 2 * MS,
                         "WaitForPresent", role="wait_display")
    program.sleep(REFRESH - 2 * MS)
    program.present()


def vsync_with_a_busy_gpu(program):
    program.submit(compute(11 * MS))
    program.present(REFRESH)


def vsync_in_a_driver_that_spins(program):
    program.submit(compute(MS))
    program.present(REFRESH, step=program.run)


def software_driver_renders_in_present(program):
    program.run(MS // 10)
    program.submit(compute(random.randrange(6 * MS, 7 * MS)))
    program.present(program.gpu_left + 3 * MS)


def software_driver_copies_in_present(program):
    program.submit(compute(MS))
    program.present(random.randrange(5 * MS, 6 * MS), step=program.run)


def slow_presents_without_vsync(program):
    program.submit(compute(MS))
    program.present(REFRESH, vsync=0)


def another_thread_does_the_work(program):
    program.submit(compute(MS))
    program.sleep(10 * MS)
    program.others_running += 9 * MS
    program.present()


def software_driver_threads_are_no_cpu_work(program):
    program.submit(compute(5 * MS))
    program.sleep(REFRESH)
    program.render_cores = 4
    program.others_running += 18 * MS
    program.present()


def waits_for_more_than_is_traced(program):
    program.submit(compute(MS))
    program.sleep(12 * MS + MS // 2, "Wait", role="wait_gpu")
    program.present()


def vsync_felt_at_the_fence(program):
    program.submit(compute(4 * MS))
    program.sleep(REFRESH - 1000, "Wait", role="wait_gpu")
    program.present(1000)


def one_command_waits_for_both(program):
    program.submit(compute(10 * MS))
    program.wait()
    program.sleep(2 * MS, "Wait", role="wait_display")
    program.present()


def no_frame_is_like_the_medians(program):
    kind = program.frame % 3
    program.submit(compute(MS // 10))
    program.run(MS * (kind == 0))
    program.queue_for_core(MS * (kind == 1))
    program.present(MS * (kind == 2) + 1000)


def played(frame, **options):
    random.seed(1)
    program = Program(**options)
    program.helper = program.track(THREAD, "helper")
    for _ in range(20):
        frame(program)
    return program


@pytest.mark.parametrize("frame, bound, words", [
    (idle_spinner, "idle", "Idle: the GPU was busy for 6% of a typical frame"),
    (idle_spinner, "idle", "ran 12% and slept 88%"),
    (limited_at_three_quarters, "idle", "Idle: "),
    (untraced_cpu_work, "cpu", "\nCPU-bound: "),
    (short_of_cores, "cpu", "ran 30%, queued 70% for a core and slept 0%"),
    (polls, "gpu", "the CPU waited 70% for it"),
    (helper_waits, "gpu", "a helper thread waited 70% for it"),
    (blocks_in_submit, "gpu", "80% of a typical frame; submits blocked, and took 80%; the threads"),
    (submit_blocks_on_untraced_work, "unknown", "; submits blocked, and took 100%"),
    (works_in_submit_and_then_sleeps, "idle", "10% of a typical frame; the threads that feed it"),
    (helper_waits_beside_cpu_work, "cpu", "ran 100%"),
    (helper_waits_for_vsync, "display", "88% to present"),
    (vsync_with_a_busy_gpu, "display", "busy for 66%"),
    (vsync_in_a_driver_that_spins, "display", "ran 100%"),
    (software_driver_renders_in_present, "gpu", "GPU-bound"),
    (software_driver_copies_in_present, "cpu", "CPU-bound"),
    (slow_presents_without_vsync, "cpu", "CPU-bound, in presenting"),
    (vsync_felt_at_the_fence, "display", "the CPU waited 100% for it"),
    (one_command_waits_for_both, "gpu", "the CPU waited 83% for it and 17% to present"),
    (no_frame_is_like_the_medians, "cpu", "CPU-bound"),
    (another_thread_does_the_work, "cpu", "while other threads used 90% of a core"),
    (software_driver_threads_are_no_cpu_work, "idle", "Idle: "),
    (waits_for_more_than_is_traced, "unknown", "Waiting on untraced work"),
])
def test_says_what_limits_the_program(tmp_path, frame, bound, words):
    program = played(frame)
    result = program.report(tmp_path)
    assert (result["bound"], result["instants"]) == (bound, 0)
    assert words in program.text()


def test_waits_that_take_turns_are_added_up(tmp_path):
    """mpv waits in its present in one frame, and at its fence in the next."""
    def two_frames(program):
        program.submit(compute(10 * MS))
        program.wait()
        program.present()
        program.submit(compute(10 * MS))
        program.present(10 * MS, vsync=0)
    result = played(two_frames).report(tmp_path)
    shares = re.search(r"waited (\d+)% for it and (\d+)% to present", result["evidence"])
    assert result["bound"] == "gpu"
    assert [int(share) for share in shares.groups()] == pytest.approx([50, 50], abs=2)


def test_without_thread_times_it_says_what_it_cannot_know(tmp_path):
    def frame(program):
        program.submit(compute(MS))
        program.wait()
        program.sleep(10 * MS)
        program.present()
    result = played(frame, sampled=False).report(tmp_path)
    assert result["verdict"] == "Probably CPU-bound"
    assert result["evidence"].endswith("the trace does not say whether it ran or slept")


@pytest.mark.parametrize("step, bound", [("sleep", "idle"), ("run", "cpu")])
def test_a_program_with_no_swapchain(tmp_path, step, bound):
    def job(program):
        program.submit(compute(MS))
        getattr(program, step)(10 * MS)
        program.sample()
    program = played(job)
    assert program.report(tmp_path)["bound"] == bound
    assert "vsync" not in program.text()


def test_a_trace_without_timestamps_says_just_that(tmp_path):
    trace = tmp_path / "t.csv"
    trace.write_text("".join(f"{frame},0,0,{name},\n" for frame in range(4) for name in (
        "start_cmd_buffer", "start_blit", "end_blit", "end_cmd_buffer")))
    result = report(trace)
    assert (result["bound"], result["no_timestamps"], result["hotspots"]) == ("unknown", True, [])
    assert sums(result, "count") == {"cmd_buffer": (4,), "blit": (4,)}
    assert utrace("report", "t.csv", cwd=tmp_path).stdout == """\
t.csv: 4 frames
No timestamps: every GPU timestamp in the trace is 0 or the same, so the driver wrote none; \
only the counts are real.

    count  GPU ranges
        4  cmd_buffer
        4    blit

0 dropped, 0 unmatched.
"""


@pytest.mark.parametrize("kept, cause", [(0, "all of the GPU's work was dropped"),
                                         (5, "75% of the GPU's ranges were dropped")])
def test_dropped_gpu_work_allows_no_verdict(tmp_path, kept, cause):
    program = Program()
    for frame in range(20):
        if frame < kept:
            program.submit(compute(MS))
        program.run(10 * MS, "update")
        program.present()
    program.stream.add("loss", program.track(QUEUE, "lossy"), program.now, count=2 * (20 - kept))
    result = program.report(tmp_path)
    assert result["bound"] == "unknown" and cause in result["evidence"]
