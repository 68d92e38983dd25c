"""Frames, what limits them, and the worst of them."""
import pytest

from perfetto.replaying import QUEUE, THREAD, Stream
from programs import INTERPOSER, Program, compute, delays, hotspots, label
from reporting import MS, causes, game, report, save, sums, utrace, write_csv


def test_marks_of_one_frame_count_once(tmp_path):
    stream = game(30, present=MS)
    for track in (stream.track(THREAD, "own marks"), stream.track(QUEUE, "compute")):
        for frame in range(30):
            stream.add("frame", track, (frame + 2) * 4 * MS, frame=frame)
    stream.add("frame", track, 200 * MS, frame=30)
    result = report(save(stream, tmp_path))
    assert result["frames"] == 30
    assert result["frame_time"]["count"] == 29
    assert result["frame_time"]["min_ns"] == result["frame_time"]["max_ns"] == 3 * MS + 1000


def test_threads_may_take_turns_to_present(tmp_path):
    stream = Stream()
    for turn in (2, 0, 1):
        thread = stream.track(THREAD)
        for frame in range(turn, 30, 3):
            stream.add("frame", thread, (frame + 1) * MS, frame=frame)
    result = report(save(stream, tmp_path))
    assert (result["frames"], result["frame_time"]["max_ns"]) == (30, MS)


def test_each_process_has_its_own_frames(tmp_path):
    stream = Stream()
    for pid, period in ((1, 2 * MS), (2, 5 * MS)):
        thread = stream.track(THREAD, pid=pid)
        for frame in range(10):
            stream.add("frame", thread, (frame + 1) * period, frame=frame)
    result = report(save(stream, tmp_path))
    assert result["frames"] == 20
    assert (result["frame_time"]["min_ns"], result["frame_time"]["max_ns"]) == (2 * MS, 5 * MS)


@pytest.mark.parametrize("picked, frames", [
    ("5:9", range(5, 10)), ("17:", range(17, 20)), (":2", range(3)), ("7", [7]), ("18:99", [18, 19])
])
def test_frames_picks_the_work_of_those_frames(tmp_path, picked, frames):
    stream = game(20, gpu=lambda frame: MS + frame, cpu=lambda frame: 2 * MS + frame)
    result = report(save(stream, tmp_path), "--frames", picked)
    totals = sums(result, "count", "total_ns")
    assert result["frames"] == len(frames)
    assert totals["shadows"] == (len(frames), len(frames) * MS + sum(frames))
    assert totals["update"] == (len(frames), len(frames) * 2 * MS + sum(frames))
    assert {worst["frame"] for worst in result["worst_frames"]} == set(frames) - {0}


def test_frames_outside_the_trace_are_refused(tmp_path):
    done = utrace("report", "--frames", "50:", save(game(20), tmp_path), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "its own are 0:19" in done.stderr


def test_a_queue_without_marks_goes_by_time(tmp_path):
    stream = Stream()
    thread, queue = stream.track(THREAD), stream.track(QUEUE)
    for frame in range(10):
        stream.range(queue, frame * MS + 10, frame * MS + 110, "pass", depth=0, frame=0)
        stream.add("frame", thread, (frame + 1) * MS, frame=frame)
    assert sums(report(save(stream, tmp_path), "--frames", "2:4")) == {"pass": (3, 300, 300)}


def test_busy_time_is_a_union_over_queues_without_idle_labels(tmp_path):
    stream = Stream()
    first, second = stream.track(QUEUE), stream.track(QUEUE)
    for frame in range(5):
        at = (frame + 1) * 1000
        stream.range(second, at + 50, at + 150, "copy", depth=0, frame=frame)
        stream.range(first, at, at + 100, "cmd_buffer", depth=1, frame=frame)
        stream.range(first, at + 800, at + 900, "cmd_buffer", depth=1, frame=frame)
        stream.range(first, at, at + 900, "queue label", depth=0, frame=frame)
        stream.add("frame", first, at + 900, frame=frame)
    busy = report(save(stream, tmp_path))["gpu_busy"]
    assert (busy["min_ns"], busy["max_ns"], busy["total_ns"]) == (250, 250, 1250)


@pytest.mark.parametrize("bound, title, evidence, options", [
    ("gpu", "GPU-bound", "busy for 82% of a typical frame; the CPU waited 82% for it",
     {"gpu": lambda frame: 9 * MS, "wait": 1}),
    ("gpu", "GPU-bound", "busy for 67% of a typical frame; the CPU waited 67% for it", {"wait": 1}),
    ("cpu", "CPU-bound", "busy for 25% of a typical frame; the CPU waited 0% for it and 6% to",
     {"cpu": lambda frame: 15 * MS, "present": MS}),
    ("display", "Held back by the display", "and 88% to present", {"present": 15 * MS}),
    ("cpu", "Probably CPU-bound", "no waits were traced", {"cpu": lambda frame: 16 * MS}),
    ("unknown", "Waiting on untraced work", "the CPU waited 90% for it", {"wait": 14 * MS}),
])
def test_says_what_limits_the_run(tmp_path, bound, title, evidence, options):
    trace = save(game(10, **options), tmp_path)
    assert report(trace)["bound"] == bound
    answer = utrace("report", trace).stdout.splitlines()[1]
    assert answer.startswith(f"{title}: ") and evidence in answer


def test_a_thread_that_only_waits_holds_no_frame_up(tmp_path):
    stream = game(10, cpu=lambda frame: 7 * MS, present=1000)
    waiter = stream.track(THREAD, "fence watcher")
    for frame in range(10):
        stream.scope(waiter, frame * 7 * MS, (frame + 1) * 7 * MS, "vkWaitSemaphores")
    assert report(save(stream, tmp_path))["bound"] == "cpu"


def test_worst_frames_name_what_took_longer(tmp_path):
    stream = game(100, gpu=lambda frame: 24 * MS if frame == 41 else 4 * MS,
                  cpu=lambda frame: 11 * MS if frame == 70 else 2 * MS, wait=1)
    trace = save(stream, tmp_path)
    first, second, third, *_ = report(trace)["worst_frames"]
    assert (first["frame"], first["time_ns"]) == (41, 26 * MS + 1001)
    assert causes(first) == [("cmd_buffer/shadows", 24 * MS, 4 * MS)]
    assert causes(first, "symptoms") == [("vkWaitForFences", 24 * MS + 1, 4 * MS + 1)]
    assert (second["frame"], causes(second)) == (70, [("update", 11 * MS, 2 * MS)])
    assert third["causes"] == []
    assert "15.0 ms  +9.00 ms CPU update\n" in utrace("report", trace).stdout


def test_worst_frames_of_a_mesa_trace(tmp_path):
    frames = [[("draw", MS)] + [("upload", 5 * MS)] * (frame == 12) for frame in range(50)]
    worst = report(write_csv(tmp_path / "t.csv", frames))["worst_frames"][0]
    assert (worst["frame"], worst["time_ns"]) == (12, 6 * MS + 1000)
    assert causes(worst) == [("cmd_buffer/upload", 5 * MS, 0)]


def test_a_delay_spread_over_many_ranges_goes_to_their_parent(tmp_path):
    frames = [[(f"draw{number}", MS + MS * (frame == 12)) for number in range(20)]
              for frame in range(50)]
    worst = report(write_csv(tmp_path / "t.csv", frames))["worst_frames"][0]
    assert causes(worst) == [("cmd_buffer", 40 * MS, 20 * MS)]


def test_a_program_that_never_presents(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE)
    for job in range(4):
        stream.range(queue, (job + 1) * 10 * MS, (job + 1) * 10 * MS + 9 * MS, "compute", depth=0)
    text = utrace("report", save(stream, tmp_path)).stdout
    assert "no frames in 39.0 ms\nGPU-bound: the GPU was busy for 92% of the run." in text
    assert "mean  GPU ranges\n        4   36.0 ms   36.0 ms  100.0%    9.00 ms  compute\n" in text


def tokens(name, count=12):
    """Every 10 ms: an instant, a label around two dispatches, and a scope around it all."""
    program = Program()
    for number in range(count):
        if name == "scope":
            program.stream.add("begin", program.thread, program.now, name=name)
        work = compute(MS, pipeline="first"), compute(2 * MS + number, pipeline="last")
        program.submit(label(name, *work) if name == "label" else label("", *work))
        program.sleep(10 * MS)
        if name == "instant":
            program.stream.add("instant", program.queue, program.now - 1, name=name)
        if name == "scope":
            program.stream.add("end", program.thread, program.now)
    program.stream.add("frame", program.queue, program.now, frame=0)
    return program


@pytest.mark.parametrize("name", ["scope", "label", "instant", "last"])
def test_any_name_can_end_frames(tmp_path, name):
    program = tokens(name)
    assert program.report(tmp_path)["frames"] == 0
    result = program.report(tmp_path, "--frame-on", name)
    assert result["frames"] == 12
    assert result["frame_time"]["median_ns"] == 10 * MS + (name in ("label", "last"))
    assert hotspots(program.report(tmp_path, "--frame-on", name, "--frames", 7))[0][1:] == (
        1, 2 * MS + 7)


@pytest.mark.parametrize("name", ["scope", "label", "instant"])
def test_a_rhythm_is_suggested(tmp_path, name):
    program = tokens(name)
    program.stream.lines = [line.replace("name=\t", "name=cmd_buffer\t").replace(
        "role=label", "role=label" if name == "label" else "role=container")
        for line in program.stream.lines]
    assert program.report(tmp_path)["suggested_frame_on"] == name
    assert f"Try --frame-on '{name}': it recurs about every 10.0 ms.\n" in program.text()


def test_no_rhythm_is_suggested_where_there_is_none(tmp_path):
    program = Program()
    for gap in (1, 30, 2, 9, 70, 3, 20, 1, 8, 50):
        program.submit(compute(1000))
        program.sleep(gap * MS)
    assert "suggested_frame_on" not in program.report(tmp_path)


@pytest.mark.parametrize("option, message", [
    ("--frame-on=tokne", "is named 'tokne'"), ("--time=5:", "nothing in the time")])
def test_picking_nothing_is_refused(tmp_path, option, message):
    done = utrace("report", option, save(game(20), tmp_path), check=False)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


@pytest.mark.parametrize("seconds, frames, numbers", [
    ("0.02:0.05", 3, range(2, 5)), ("0.175:", 2, range(18, 20)), (":0.025", 2, range(3))])
def test_time_picks_seconds_from_the_first_event(tmp_path, seconds, frames, numbers):
    program = Program(start=5000 * MS)
    for number in range(20):
        program.submit(compute(MS + number))
        program.sleep(10 * MS)
        program.present()
    result = program.report(tmp_path, "--time", seconds)
    assert result["frames"] == frames
    assert hotspots(result) == [("compute", len(numbers), len(numbers) * MS + sum(numbers))]


def test_seconds_without_gpu_work_are_not_blamed_on_the_recording(tmp_path):
    program = Program()
    program.run(5 * MS, "load")
    program.sleep(20 * MS)
    program.submit(compute(MS))
    result = program.report(tmp_path, "--time", ":0.01")
    assert (result["bound"], result["evidence"]) == (
        "unknown", "the part that was picked has no GPU work")


def test_a_device_made_again_does_not_shift_its_work(tmp_path):
    program = Program()
    for frame in range(30):
        if frame == 5:
            program.queue = program.track(QUEUE, "graphics", level=INTERPOSER)
        own_number = frame if frame < 5 else frame - 5
        program.submit(label("hitch" if frame == 20 else "scene", compute(MS)), frame=own_number)
        program.stream.add("frame", program.queue, program.gpu_done, frame=own_number)
        program.sleep(5 * MS)
        program.present()
    assert hotspots(program.report(tmp_path, "--frames", 20)) == [("hitch > compute", 1, MS)]


@pytest.mark.parametrize("presents", [True, False])
def test_a_second_process_does_not_distort_the_worst_frames(tmp_path, presents):
    program = Program()
    other = Program(program.stream, pid=200)
    for frame in range(100):
        program.run(12 * MS if frame == 60 else 2 * MS, "update")
        program.submit(compute(3 * MS, pipeline="scene"))
        program.wait()
        program.present()
    for _ in range(10):
        other.submit(compute(10 * MS, pipeline="launcher"))
        other.run(50 * MS, "browse")
        if presents:
            other.present()
    result = program.report(tmp_path)
    worst = result["worst_frames"][0]
    assert (worst["pid"], worst["frame"], delays(worst)) == (100, 60, [("update", 10 * MS)])
    text = program.text()
    assert "then 99 frames in 505 ms, 196.0 a second\n" in text
    assert "GPU busy                3.00 ms   3.00 ms   3.00 ms   3.00 ms\n" in text
    assert "the ranges include game (pid 200)" in text
