"""Each allocation fails in turn. The program keeps its results, and no loss goes unmentioned."""
import pytest

import scenery
from support import assert_healthy, build, run, vulkan_env
from support.scopes import counts, report

INTACT = "results intact\n"


def check_losses(trace, done, whole, env, opened=None):
    """Returns whether the trace holds all of `whole`, which counts ranges by name. With
    `opened`, a list, Perfetto opens only one trace of each outcome."""
    found, counted = {}, 0
    if trace.exists() and trace.stat().st_size > 0:
        summary = report(trace)
        found = {entry["name"]: entry["count"] for entry in summary["ranges"]}
        counted = summary["dropped"]
        if opened is None:
            assert_healthy(trace)
        elif (found, counted) not in opened:
            assert_healthy(trace)
            opened.append((found, counted))
    missing = sum(whole.values()) - sum(found.values())
    assert 0 <= missing <= counted or "memory" in done.stderr, (env["FAIL_WHAT"], found, done.stderr)
    return found == whole


@pytest.mark.parametrize("target,command", [
    ("libutrace", None), ("libutrace", []), ("utrace", []), ("utrace", ["--last", "60"])])
def test_cpu_events(victim, trace, each_failure, target, command):
    whole = {"plain": 3, "formatted %d": 3, "linked": 3, "timed": 3}
    for env in each_failure(target):
        argv = [victim, "every_kind"]
        if command is None:
            env["UTRACE_PFTRACE"] = trace
        else:
            argv = [build().utrace, "record", *command, "-o", trace, "--", *argv]
        done = run(argv, env, check=False)
        if target == "libutrace":
            assert (done.returncode, done.stdout) == (0, INTACT)
        else:  # The recorder may give up, but never halfway through the program.
            assert (done.returncode, done.stdout) in [(0, INTACT), (1, INTACT), (1, "")]
        is_whole = check_losses(trace, done, whole, env)
    assert is_whole


@pytest.mark.parametrize("mode,target", [("layer", "libVkLayer_utrace"), ("engine", "libutrace")])
def test_vulkan_under_the_recorder(trace, each_failure, mode, target):
    """The engine's run enables no layer: its ranges come through the Vulkan back end."""
    switch = ["env", "-u", "VK_INSTANCE_LAYERS"] if mode == "engine" else []
    argv = [build().utrace, "record", "-o", trace, "--", *switch, scenery.program("default"), mode,
            "once", 3]
    run(argv, vulkan_env())
    whole, opened = counts(trace), []
    assert whole["work"] == 3
    for env in each_failure(target):
        done = run(argv, {**vulkan_env(), **env})
        assert "filled 7\n" in done.stdout, env["FAIL_WHAT"]
        is_whole = check_losses(trace, done, whole, env, opened)
    assert is_whole


def test_with_the_daemon(gpu_victim, stage, each_failure):
    """One recording takes all the runs, and must stay sound through them."""
    stage.daemon()
    recording = stage.record()
    stage.puppet("default").wait_on()
    runs = 0
    for env in each_failure("libutrace"):
        env |= {**stage.env, "UTRACE": "perfetto"}
        assert run([gpu_victim, "for_daemon", 200], env).stdout == INTACT, env["FAIL_WHAT"]
        runs += 1
    run([gpu_victim, "for_daemon", 30_000], {**stage.env, "UTRACE": "perfetto"})
    # Whoever joins later knows that the daemon has seen the others leave, and asks them no more.
    stage.puppet("default").wait_on()
    found = report(recording.stop())
    assert {entry["name"] for entry in found["ranges"]} >= {"submit", "pass", "draw"}
    assert all(entry["count"] <= 3 * (runs + 1) for entry in found["ranges"])
