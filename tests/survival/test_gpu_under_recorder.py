"""GPU batches when the program dies or the GPU hangs."""
import os
import random
import signal
import time

import pytest

import scenery
from support import assert_healthy, build, run, vulkan_env
from support.scopes import Running, column, counts, dropped, traced, unfinished, wait_until


def passes(trace):
    """The id of each pass that has its draw."""
    assert_healthy(trace)
    return column(trace, "select cast(extract_arg(p.arg_set_id, 'id') as int) from gpu_slice p "
                         "join gpu_slice d on d.parent_id = p.id order by 1")


def hangs(trace):
    return column(trace, "select extract_arg(arg_set_id, 'debug.submission') from slice "
                         "where category = 'utrace.hang'")


@pytest.mark.parametrize("options", [[], ["--last", "60"]])
@pytest.mark.parametrize("how,status", [("segv", 139), ("kill", 137), ("_exit", 3), ("exec", 0)])
def test_no_retired_batch_is_lost(gpu_victim, trace, how, status, options):
    argv = [build().utrace, "record", *options, "-o", trace, "--", gpu_victim, "die", how]
    assert run(argv, check=False).returncode == status
    assert (passes(trace), dropped(trace)) == ([*range(500)], 0)
    assert list(trace.parent.iterdir()) == [trace]


def test_killed_at_random_moments(gpu_victim, trace):
    moments = random.Random(8)
    for _ in range(20):
        with Running(*traced("recorder", trace, [gpu_victim, "until_killed"])) as recorder:
            pid, first = int(recorder.stdout.readline()), recorder.stdout.readline()
            time.sleep(moments.uniform(0, 0.03))
            os.kill(pid, signal.SIGKILL)
            retired = int([first, *recorder.stdout][-1])
            recorder.finish(137)
        found = passes(trace)
        assert found == [*range(len(found))] and retired <= len(found) <= retired + 10


def test_a_hang_writes_a_snapshot_with_the_work_before_it(gpu_victim, trace):
    """The window is shorter than the time that the hang takes to be noticed."""
    snapshot = trace.with_name("t.1.pftrace")
    argv = [build().utrace, "record", "--last", "1", "-o", trace, "--", gpu_victim, "hang"]
    with Running(argv, {"UTRACE_HANG_SECONDS": 1.5}) as recorder:
        recorder.expect("stuck")
        wait_until(snapshot.exists)
        errors = recorder.finish()
    assert f"wrote {snapshot}, because the GPU hung" in errors
    assert "began and never ended: draw\n" in errors
    assert (passes(snapshot), hangs(snapshot)) == ([*range(20)], ["42"])
    assert unfinished(snapshot) == ["wait for the GPU"]


def test_a_vulkan_hang_writes_a_snapshot_through_the_layer(trace):
    snapshot = trace.with_name("t.1.pftrace")
    done = run([build().utrace, "record", "--last", "60", "-o", trace, "--",
                scenery.program("default"), "layer", "semaphore", 2500],
               {**vulkan_env(), "UTRACE_HANG_SECONDS": 1})
    assert f"wrote {snapshot}, because the GPU hung" in done.stderr
    assert hangs(snapshot) == hangs(trace) == ["2"]
    assert counts(snapshot)["before"] == counts(trace)["starved"] == 1
