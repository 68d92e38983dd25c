"""Why frames were slow, what start-up spent, and when the GPU sat idle."""
import re

import pytest

from perfetto.replaying import THREAD
from programs import Program, compute, delays, hotspots, label
from reporting import MS, report, write_csv

SHADER = "3fa2c1d011111111"


def game(hitch, frames=20, at=10, blocks=False, **options):
    """Frames of 5 ms. `hitch` runs in one of them, and may return more GPU work."""
    program = Program(**options)
    program.worker = program.track(THREAD, "worker")
    for frame in range(frames):
        extra = hitch(program) if frame == at else None
        program.run(2 * MS, "update")
        program.submit(compute(3 * MS, shader=SHADER, shader_name="blur"), *extra or [],
                       blocks=blocks)
        program.wait()
        program.present()
    return program


def allocates(program):
    for _ in range(2):
        program.run(15 * MS, "Allocate", role="allocate", **{"bytes:uint:bytes": 128 << 20})


def compiles(program):
    program.run(30 * MS, "Compile", role="compile", results={"shader": SHADER, "cache": "miss"})


def does_three_things(program):
    program.run(10 * MS, "load")
    program.sleep(8 * MS)
    program.run(12 * MS)
    return [label("upload", compute(20 * MS))]


def waits_for_a_worker(program):
    program.stream.scope(program.worker, program.now, program.now + 30 * MS, "Compile",
                         role="compile")
    program.sleep(30 * MS)


def compiles_beside_gpu_work(program):
    program.submit(label("upload", compute(20 * MS)))
    compiles(program)


@pytest.mark.parametrize("hitch, expected", [
    (allocates, [("Allocate (2 calls, 256 MB)", 30)]),
    (compiles, [("Compile (blur, cache miss)", 30)]),
    (lambda program: program.run(30 * MS), [("untraced, running", 30)]),
    (lambda program: program.sleep(30 * MS), [("untraced, asleep", 30)]),
    (lambda program: program.queue_for_core(30 * MS), [("waiting for a core", 30)]),
    (does_three_things, [("upload > compute", 20), ("load", 10), ("untraced, running", 12),
                         ("untraced, asleep", 8)]),
    (waits_for_a_worker, [("Compile", 30)]),
    (compiles_beside_gpu_work, [("Compile (blur, cache miss)", 30)]),
])
def test_the_causes_of_a_slow_frame_add_up_to_its_delay(tmp_path, hitch, expected):
    worst = game(hitch).report(tmp_path)["worst_frames"][0]
    assert (worst["frame"], worst["typical_ns"]) == (10, 5 * MS)
    assert delays(worst) == [(title, ms * MS) for title, ms in expected]


def test_the_tracers_own_waiting_is_no_cause_and_no_hotspot(tmp_path):
    program = game(lambda program: program.sleep(30 * MS))
    program.stream.scope(program.track(THREAD, "utrace-gpu"), 51 * MS, 81 * MS, "tu_wait_fence")
    result = program.report(tmp_path)
    assert delays(result["worst_frames"][0]) == [("untraced, asleep", 30 * MS)]
    assert [row["title"] for row in result["cpu_hotspots"]] == ["update"]
    assert "tu_wait_fence" not in program.text()


def test_without_thread_times_the_rest_is_untraced(tmp_path):
    result = game(lambda program: program.run(30 * MS), sampled=False).report(tmp_path)
    assert delays(result["worst_frames"][0]) == [("untraced", 30 * MS)]


def test_a_submit_that_blocks_is_a_symptom(tmp_path):
    program = game(lambda program: [label("upload", compute(20 * MS))], blocks=True)
    worst = program.report(tmp_path)["worst_frames"][0]
    assert delays(worst) == [("upload > compute", 20 * MS)]
    assert [symptom["name"] for symptom in worst["symptoms"]] == ["Submit"]
    assert "25.0 ms  +20.0 ms GPU upload > compute, felt in Submit\n" in program.text()


def test_a_scope_around_the_whole_run_is_blamed_only_for_its_own_time(tmp_path):
    program = Program()
    program.stream.add("begin", program.thread, program.now, name="main")
    for frame in range(20):
        program.run(5 * MS)
        program.run(30 * MS * (frame == 10), "load")
        program.present()
    program.stream.add("end", program.thread, program.now)
    assert delays(program.report(tmp_path)["worst_frames"][0]) == [("main > load", 30 * MS)]


def test_a_gap_in_a_drivers_trace_is_idle_time(tmp_path):
    trace = write_csv(tmp_path / "t.csv", [[("draw", 1000)]] * 20)
    rows = [line.split(",") for line in trace.read_text().splitlines()[1:]]
    trace.write_text("".join(f"{frame},0,{int(time) + 9000 * (int(frame) >= 7)},{name},\n"
                             for frame, _, time, name, _ in rows))
    result = report(trace)
    assert delays(result["worst_frames"][0]) == [("GPU idle", 9000)]
    assert result["gpu_idle"]["gaps"][0] == {"start_ns": 13_000, "time_ns": 10_000, "frame": 7}


def test_names_what_the_cpu_did_while_the_gpu_sat_idle(tmp_path):
    def hitch(program):
        program.run(30 * MS, "load")
        program.sleep(4 * MS)
    idle = game(hitch).report(tmp_path)["gpu_idle"]
    assert idle["total_ns"] == (19 * 2 + 34) * MS
    assert [(row["title"], row["time_ns"]) for row in idle["cpu"]] == [
        ("update", 38 * MS), ("load", 30 * MS), ("untraced", 4 * MS)]
    assert idle["gaps"][0] == {"start_ns": 50 * MS, "time_ns": 36 * MS, "frame": 10, "cpu": "load",
                               "cpu_ns": 30 * MS}


@pytest.mark.parametrize("slow_frame", [0, 1])
def test_start_up_is_shown_apart_and_is_in_no_steady_figure(tmp_path, slow_frame):
    def starts(program):
        compiles(program)
        return [compute(65 * MS, shader=SHADER, shader_name="blur")]
    program = game(starts, at=slow_frame)
    result = program.report(tmp_path)
    first, steady = slow_frame + 1, 19 - slow_frame
    assert (result["frames"], result["startup"]["frames"]) == (20, first)
    assert delays(result["startup"])[:2] == [("compute blur", (65 + 3 * first) * MS),
                                             ("Compile (blur, cache miss)", 30 * MS)]
    assert result["steady"] == {"frames": steady, "time_ns": steady * 5 * MS}
    assert result["frame_time"]["max_ns"] == 5 * MS
    assert hotspots(result) == [("compute blur", 21, 125 * MS)]

    text = program.text()
    assert (f"20 frames; {95 + 5 * first} ms of start-up, "
            f"then {steady} frames in {5 * steady}.0 ms, 200.0 a second\n") in text
    assert "100.0%   3.00 ms         1  compute blur\n" in text
    assert "100.0%    3.00 ms    compute\n" in text
    assert text.count("Compile") == 1 and "Worst frames" not in text


def test_start_up_of_a_program_without_frames(tmp_path):
    program = Program()
    program.run(100 * MS, "Create device", role="create")
    for job in range(22):
        if job < 2:
            compiles(program)
        program.submit(compute(MS if job > 1 else 10 * MS))
        program.wait()
        program.sample()
    result = program.report(tmp_path)
    assert delays(result["startup"]) == [
        ("Create device", 100 * MS), ("Compile (2 calls, longest 3fa2c1d0, cache miss)", 60 * MS),
        ("compute", 20 * MS)]
    assert (result["bound"], result["steady"]["time_ns"]) == ("gpu", 20 * MS)


def test_start_up_includes_the_gpu_work_that_it_submitted(tmp_path):
    program = Program()
    compiles(program)
    for job in range(20):
        program.submit(compute(MS if job else 500 * MS))
        program.run(1000)
    program.poll()
    result = program.report(tmp_path)
    assert (result["startup"]["time_ns"], result["steady"]["time_ns"]) == (530 * MS, 19 * MS)
    assert (result["bound"], result["gpu_idle"]["total_ns"]) == ("gpu", 0)


def test_a_recording_that_begins_late_has_no_start_up(tmp_path):
    program = Program()
    program.frame = 500
    for frame in range(20):
        program.run(50 * MS if frame == 1 else 5 * MS, "update")
        program.present()
    result = program.report(tmp_path)
    assert (result["startup"]["time_ns"], result["worst_frames"][0]["frame"]) == (0, 501)
    assert "20 frames; after the first, 19 frames in 140 ms" in program.text()


def test_a_late_recording_without_frames_has_no_start_up_either(tmp_path):
    program = Program()
    program.submits = 500
    for job in range(20):
        if job == 5:
            program.run(30 * MS, "Compile", role="compile")
        program.submit(compute(MS))
        program.wait()
    result = program.report(tmp_path)
    assert (result["startup"]["time_ns"], result["steady"]["time_ns"]) == (0, 50 * MS)
    assert (result["bound"], result["gpu_idle"]["total_ns"]) == ("cpu", 30 * MS)
    assert "no frames in 50.0 ms" in program.text() and "start-up" not in program.text().lower()


def test_a_wait_from_before_a_late_recording_does_not_stretch_it(tmp_path):
    """The window has the last 4 of many kernels, and the call that waited for them all."""
    program = Program(sampled=False)
    for job in range(96, 100):
        program.stream.range(program.queue, (1 + job) * MS, (2 + job) * MS, "compute", depth=0,
                             role="dispatch", submission=job)
    program.sleep(100 * MS, "Wait", role="wait_gpu")
    result = program.report(tmp_path)
    assert (result["startup"]["time_ns"], result["steady"]["time_ns"]) == (0, 4 * MS)
    assert "busy for 100% of the run; a helper thread waited 100%" in result["evidence"]


def test_start_up_is_no_part_of_a_frame_when_the_gpu_has_no_timestamps(tmp_path):
    program = Program()
    program.run(400 * MS, "load")
    for _ in range(5):
        program.run(2 * MS, "update")
        program.submit(compute(0))
        program.present()
    assert program.report(tmp_path)["no_timestamps"]
    gpu, cpu = program.text().split("CPU scopes\n")
    assert re.search(r"(?m)^ +5 +compute$", gpu)
    assert re.search(r"(?m) 2.00 ms +update$", cpu) and "load" not in cpu
