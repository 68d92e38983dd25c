"""A GPU that stops is named, and the program can still end."""
import subprocess
import threading

import pytest
from gpu_scenes import TRACE, marks, pass_ids, play, program, slices, total
from support import environment

WHERE = {"queue": "render", "submission": "42", "command_buffer": "scene"}
INSIDE_A_DRAW = {**WHERE, "range": "draw", "range_args": "vertices=1001",
                 "open_ranges": "level > shadows > pass > draw", "labels": "level > shadows",
                 "later_labels": "bloom"}
NOWHERE = {**WHERE, "open_ranges": "level", "labels": "level", "later_labels": "shadows, bloom",
           "progress": "none that the driver can see"}
RANGES_MADE = 8


def hang(folder, options, variant="asan", seconds="0.05"):
    """Lets the program go on only once it has reported by itself. Returns standard error."""
    env = environment({"UTRACE_PFTRACE": TRACE, "UTRACE_HANG_SECONDS": seconds})
    with subprocess.Popen([program(variant), "hang", options], env=env, cwd=folder, text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        watchdog = threading.Timer(60, child.kill)
        watchdog.start()
        message = child.stderr.readline()
        child.stdin.close()
        message += child.stderr.read()
        watchdog.cancel()
    assert child.returncode == 0, message
    return message


def reports(folder):
    return [(mark.pop("name"), {key: mark[key] for key in mark.keys() - {"ts", "submission_id"}})
            for mark in marks(folder / TRACE, "hang")]


@pytest.mark.parametrize("options, variant, expected", [
    ("polled", "asan", INSIDE_A_DRAW),
    ("polled two_buffers", "tsan", INSIDE_A_DRAW),
    ("polled exits", "tsan", INSIDE_A_DRAW),
    ("polled unstarted", "asan", NOWHERE),
    ("polled hidden", "asan", NOWHERE),
    ("each_slot", "asan", INSIDE_A_DRAW),
    ("each_slot exits", "tsan", INSIDE_A_DRAW),
    ("", "tsan", NOWHERE),
], ids=lambda value: value if isinstance(value, str) else "")
def test_hang_is_named_once_and_its_events_are_counted(tmp_path, options, variant, expected):
    message = hang(tmp_path, options, variant)
    assert message.startswith("utrace: GPU hang: work has not finished after ")
    assert message.count("utrace: ") == 1
    assert all(f": {value}\n" in message for value in expected.values())
    assert reports(tmp_path) == [("GPU hang", expected)]
    assert total(tmp_path / TRACE, "loss") == RANGES_MADE + ("two_buffers" in options)


@pytest.mark.parametrize("options", ["polled", "each_slot"])
def test_slow_work_is_still_traced(tmp_path, options):
    message = hang(tmp_path, f"{options} parameter recovers", "tsan", seconds=None)
    assert "has finished after all" in message
    assert reports(tmp_path) == [("GPU hang", INSIDE_A_DRAW)]
    rows = slices(tmp_path / TRACE)
    assert len(rows) == RANGES_MADE
    assert [row["name"] for row in rows if not row["dur"]] == ["level"]  # it never ends
    assert total(tmp_path / TRACE, "loss") == 0


def test_lost_device_is_named_once(tmp_path):
    assert hang(tmp_path, "polled lost", seconds=None).startswith("utrace: GPU device lost\n")
    assert reports(tmp_path) == [("GPU device lost", INSIDE_A_DRAW)]
    assert total(tmp_path / TRACE, "loss") == RANGES_MADE


@pytest.mark.parametrize("options", ["polled", "each_slot", "polled no_threads"])
def test_exit_does_not_wait_out_the_timeout(tmp_path, options):
    done = play(tmp_path, "hang", f"{options} exits", UTRACE_HANG_SECONDS=3600)
    assert "and the program is exiting" in done.stderr
    assert reports(tmp_path) == [("GPU hang", INSIDE_A_DRAW)]


@pytest.mark.parametrize("ending", ["fini", "exits"])
@pytest.mark.parametrize("callback, name", [
    ("calibrate", "calibrate"), ("get_data", "get_data"),
    ("get_progress_of_batch", "get_progress"), ("get_progress_of_event", "get_progress"),
    ("perfetto", "a tracepoint's Perfetto callback")])
def test_a_stuck_callback_is_named_and_the_program_still_ends(tmp_path, callback, name, ending):
    done = play(tmp_path, "stuck", f"{callback} {ending}", UTRACE="indirects",
                UTRACE_HANG_SECONDS=0.05, ASAN_OPTIONS="detect_leaks=0")
    assert done.stderr.startswith(f"utrace: GPU driver stuck: {name} has not returned after ")
    assert [name for name, _ in reports(tmp_path)] == ["GPU driver stuck"]
    assert total(tmp_path / TRACE, "loss") == 2


def test_a_stuck_deletion_is_named_and_no_callback_follows(tmp_path):
    done = play(tmp_path, "stuck", "delete_buffer", UTRACE="indirects", UTRACE_HANG_SECONDS=0.05,
                ASAN_OPTIONS="detect_leaks=0")
    assert done.stderr.startswith(
        "utrace: GPU driver stuck: delete_buffer or delete_flush_data has not returned after ")
    assert reports(tmp_path) == [("GPU driver stuck", {"queue": "GPU queue 0"})]
    assert [row["name"] for row in slices(tmp_path / TRACE)] == ["point"] * 2


def test_a_stuck_driver_is_not_asked_to_delete_recycled_buffers(tmp_path):
    play(tmp_path, "stuck_with_recycled_buffers", UTRACE_HANG_SECONDS=0.05,
         ASAN_OPTIONS="detect_leaks=0")
    assert total(tmp_path / TRACE, "loss") == 1


@pytest.mark.parametrize("options", ["polled", "polled no_threads"])
def test_another_threads_wait_does_not_hold_up_exit(tmp_path, options):
    done = play(tmp_path, "exit_during_a_wait", options, UTRACE_HANG_SECONDS=3600)
    assert "and the program is exiting" in done.stderr
    assert total(tmp_path / TRACE, "loss") == 1


def test_a_wait_ends_though_the_worker_fails_to_start_during_it(tmp_path):
    play(tmp_path, "wait_during_a_thread_start", "polled no_threads")
    assert pass_ids(tmp_path / TRACE) == [1]


def test_flushes_behind_a_hang_stay_within_the_memory_limit(tmp_path):
    # The sanitizers' heaps do not show in mallinfo2().
    done = play(tmp_path, "flushes_behind_a_hang", "polled", "default", UTRACE_BUFFER_MB=1,
                UTRACE_HANG_SECONDS=3600)
    assert 0 < int(done.stdout) < 2 << 20
    assert len(slices(tmp_path / TRACE)) + total(tmp_path / TRACE, "loss") == 100001


def test_no_range_spans_a_flush_whose_events_were_all_dropped(tmp_path):
    play(tmp_path, "dropped_between")
    assert pass_ids(tmp_path / TRACE) == [3]
    assert total(tmp_path / TRACE, "loss") == 2


@pytest.mark.parametrize("value", ["soon", "-1", "1,5", "1e99", "."])
def test_bad_timeout_is_named(tmp_path, value):
    done = play(tmp_path, "one_pass", UTRACE_HANG_SECONDS=value)
    assert f'UTRACE_HANG_SECONDS: "{value}"' in done.stderr
