"""examples/engine, run as its comment says."""
import re

import pytest

from support import assert_healthy, build, run, sql, validated, vulkan_env

RESULT = "120 groups of particles after 30 frames\n"


def engine(stack="debian", **env):
    return run([build().make("examples/engine") / "engine"], {**vulkan_env(stack), **env})


def test_it_is_silent_untraced():
    done = engine()
    assert (done.stdout, done.stderr) == (RESULT, "")


@pytest.mark.parametrize("stack", ["debian", "new"])
def test_each_submission_shows_the_size_that_the_gpu_chose(stack):
    done = engine(stack, UTRACE="print,indirects", **validated(stack))
    assert re.findall(r"start_simulate: size=(\w+)", done.stdout) == [
        f"{4 * frame}x1x1" for frame in range(1, 31)]
    assert done.stdout.count("END OF FRAME") == 30
    assert RESULT in done.stdout
    assert "Validation" not in done.stdout and done.stderr == ""


def test_gpu_ranges_lie_in_the_cpu_scope_that_waited_for_them(tmp_path):
    trace = tmp_path / "engine.pftrace"
    engine(UTRACE_PFTRACE=trace, ENGINE_TRACEPOINT="-spawn")
    counts, linked = sql(
        trace, "select name, count(*) as count from gpu_slice group by name order by name",
        """select count(*) as count from gpu_slice as step
           join slice as submit
             on extract_arg(submit.arg_set_id, 'debug.submission_id') = step.submission_id
           join slice as frame on frame.id = submit.parent_id
           where step.name = 'step' and frame.name = 'run_frame'
             and step.ts > submit.ts and step.ts + step.dur < frame.ts + frame.dur""")
    assert counts == [{"name": "simulate", "count": 30}, {"name": "step", "count": 30}]
    assert linked == [{"count": 30}]
    assert_healthy(trace)
