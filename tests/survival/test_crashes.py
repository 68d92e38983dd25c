"""What is left of a trace when the program, or the recorder, dies."""
import os
import random
import signal
import time

import pytest

from support import build, run
from support.scopes import (MODES, Running, dropped, report, slices, traced, unfinished,
                            wait_until)


@pytest.mark.parametrize("how,status", [
    ("segv", 139), ("abort", 134), ("kill", 137), ("_exit", 3), ("exec", 0)])
def test_no_finished_scope_is_lost_and_open_ones_are_named(victim, trace, how, status):
    done = run(*traced("recorder", trace, [victim, "die", how]), check=False, cwd=trace.parent)
    assert done.returncode == status
    assert slices(trace) == {("work", 1): 5000, **({("work", 0): 10} if how == "exec" else {})}
    assert sorted(unfinished(trace)) == ["draw", "frame 7", "load level"]
    lines = done.stderr.splitlines()
    assert any("loader" in line and "load level" in line for line in lines)
    assert any("frame 7" in line and "draw" in line for line in lines)
    assert list(trace.parent.iterdir()) == [trace]


def last_counts(lines):
    return {name: int(count) for name, count in map(str.split, lines)}


def check_reported(trace, reported):
    found = slices(trace)
    assert dropped(trace) == 0
    for name, count in reported.items():
        assert count <= found[name, 0] <= count + 100


def test_100_runs_killed_at_random_moments(victim, trace):
    moments = random.Random(8)
    for _ in range(100):
        with Running(*traced("recorder", trace, [victim, "until_killed"])) as recorder:
            pid = int(recorder.stdout.readline())
            first = recorder.stdout.readline()
            time.sleep(moments.uniform(0, 0.03))
            os.kill(pid, signal.SIGKILL)
            reported = last_counts([first, *recorder.stdout])
            recorder.finish(137)
        check_reported(trace, reported)


def test_a_killed_child_leaves_the_others_whole(victim, trace):
    script = '"$0" die kill >/dev/null & "$0" results 30000; wait'
    run(*traced("recorder", trace, ["sh", "-c", script, victim]))
    assert slices(trace) == {("work", 1): 5000, ("work", 0): 30_000}


def count_on_disk(trace):
    """The ranges in a file that is still being written."""
    return trace.stat().st_size and sum(entry["count"] for entry in report(trace)["ranges"])


@pytest.mark.parametrize("name", ["t.pftrace", "t.pftrace.gz"])
@pytest.mark.parametrize("mode", MODES)
def test_events_reach_the_disk_unasked_before_the_writer_is_killed(victim, tmp_path, mode, name):
    trace = tmp_path / name
    with Running(*traced(mode, trace, [victim, "in_two_halves", 1000])) as writer:
        writer.expect("halfway")
        wait_until(lambda: count_on_disk(trace) == 1000)
        writer.kill()
    assert slices(trace) == {("work", 0): 1000}
    assert list(tmp_path.iterdir()) == [trace] and report(trace)["truncated"]


def test_the_program_outlives_a_killed_recorder(victim, trace):
    argv = [victim, "in_two_halves", 200_000]
    with Running(*traced("recorder", trace, argv, {"UTRACE_BUFFER_MB": 8})) as recorder:
        recorder.expect("halfway")
        recorder.kill()
        recorder.wait()
        output, errors = recorder.communicate()
    assert output == "results intact\n"
    assert "events are being dropped" not in errors


def test_the_recorder_trusts_nothing_in_shared_memory(victim, trace):
    utrace, damaged = build("asan").utrace, 0
    for seed in range(25):
        argv = [utrace, "record", "-o", trace, "--", victim, "scribbles", seed]
        with Running(argv, {"UTRACE_BUFFER_MB": 1, "UTRACE_COMPRESS": 0}) as recorder:
            recorder.expect("sound")
            wait_until(lambda: count_on_disk(trace) == 1000)
            recorder.send_signal(signal.SIGSTOP)
            recorder.resume()
            recorder.expect("scribbled")
            recorder.send_signal(signal.SIGCONT)
            damaged += "has overwritten its trace buffer" in recorder.finish()
        assert slices(trace)["work", 0] >= 1000
        trace.write_bytes(b"")
    assert damaged > 0
