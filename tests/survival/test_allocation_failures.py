"""Each allocation fails in turn. The program keeps its results, and no loss goes unmentioned."""
import re
from collections import Counter

import pytest

import scenery
from support import assert_healthy, build, run, vulkan_env
from support.scopes import report

INTACT = "results intact\n"


# A lost event is counted in the trace. Where tracing cannot even begin, there is nothing to count
# with, so one of these messages must name the part that is missing. Each is a whole line.
CAUSE = "(out of memory|Cannot allocate memory)"
NO_TRACE = (rf"cannot (record|trace|trace process \d+|write \S+|write the last seconds): {CAUSE}",
            f"cannot trace: no memory for the buffer: {CAUSE}",
            f"cannot set up the program's environment: {CAUSE}",
            rf"process \d+ cannot reach the recorder, and runs without it: {CAUSE}",
            rf"process \d+ is left out: (cannot map its shared memory: )?{CAUSE}")
NO_DEVICE = (f"cannot trace a Vulkan device: {CAUSE}",)
NO_GPU_RANGES = (f"cannot trace a GPU queue: {CAUSE}",
                 "out of memory: some command buffers are not traced")
NO_RANGES_OF_A_QUEUE = (
    f"cannot trace a Vulkan queue: {CAUSE}",
    "out of memory: some of the program's ranges or their arguments are left out",)
NAME_WAS_LOST = ("cpu", "(out of memory)")


def said(done, messages):
    return re.search(f"^utrace: ({'|'.join(messages)})$", done.stderr, re.MULTILINE)


def ranges_of(summary):
    return Counter({(entry["domain"], entry["name"]): entry["count"]
                    for entry in summary["ranges"]})


def check_losses(trace, done, whole, env, opened):
    """Returns whether the trace holds all of `whole`, which counts ranges by domain and name.
    Perfetto opens one trace of each outcome; `opened` lists those."""
    found, counted = Counter(), 0
    if trace.exists() and trace.stat().st_size > 0:
        summary = report(trace)
        found, counted = ranges_of(summary), summary["dropped"]
        counted += found.pop(NAME_WAS_LOST, 0)
        if (found, counted) not in opened:
            assert_healthy(trace)
            opened.append((found, counted))

    excused = set()
    if not found and said(done, NO_TRACE):
        excused = set(whole)
    if said(done, NO_DEVICE):
        excused |= set(whole) - {("cpu", "vkCreateDevice")}
    if said(done, NO_GPU_RANGES + NO_RANGES_OF_A_QUEUE):
        excused |= {key for key in whole if key[0] == "gpu"}
    if said(done, NO_RANGES_OF_A_QUEUE):
        excused.add(("cpu", "vkQueueSubmit"))
    missing = sum(count for key, count in (whole - found).items() if key not in excused)
    assert found <= whole and missing <= counted, (env["FAIL_WHAT"], found, done.stderr)
    return found == whole


@pytest.mark.parametrize("target,command", [
    ("libutrace", None), ("libutrace", []), ("utrace", []), ("utrace", ["--last", "60"])])
def test_cpu_events(victim, trace, each_failure, target, command):
    whole = Counter({("cpu", name): 3 for name in ("plain", "formatted %d", "linked", "timed")})
    opened = []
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
        is_whole = check_losses(trace, done, whole, env, opened)
    assert is_whole


@pytest.mark.parametrize("mode,target", [
    ("layer", "libVkLayer_utrace"), ("layer", "libutrace"), ("engine", "libutrace")])
def test_vulkan_under_the_recorder(trace, each_failure, mode, target):
    """The engine's run enables no layer: its ranges come through the Vulkan back end."""
    switch = ["env", "-u", "VK_INSTANCE_LAYERS"] if mode == "engine" else []
    argv = [build().utrace, "record", "-o", trace, "--", *switch, scenery.program("default"), mode,
            "once", 3]
    run(argv, vulkan_env())
    whole, opened = ranges_of(report(trace)), []
    assert whole["gpu", "work"] == 3
    for env in each_failure(target):
        done = run(argv, {**vulkan_env(), **env})
        assert "filled 7\n" in done.stdout, env["FAIL_WHAT"]
        assert "u_trace_vk_submit()" not in done.stderr, "the engine is blamed for our failure"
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
