"""Hangs and lost devices are named, and a lack of resources drops whole ranges and no more."""
import itertools
import re

import pytest

from scenery import MODES, TRANSFER_ONLY, play
from support import assert_healthy

IMPATIENT = {"UTRACE_HANG_SECONDS": 1}
DEVICE_LOST = -4


def only_report(outcome, name, submission, commands):
    """Checks what every report says, in the trace and on standard error."""
    [report] = outcome.hangs
    assert (report["name"], report["submission"]) == (name, str(submission))
    assert "stage" in report["queue"]
    assert commands is None or outcome.handle(commands) in report["command_buffer"]
    assert outcome.stderr.count(name) == 1
    assert f"command buffer: {report['command_buffer']}\n" in outcome.stderr
    assert_healthy(outcome.trace)
    return report


@pytest.mark.parametrize("stack", ["debian", "new"])
@pytest.mark.parametrize("mode", MODES)
def test_a_semaphore_that_nobody_signals(tmp_path, mode, stack):
    outcome = play(tmp_path, mode, "semaphore", 0, stack=stack)
    report = only_report(outcome, "GPU hang", 2, "stuck")
    name = "stuck (%s)" if mode == "layer" else "%s"
    assert report["command_buffer"] == name % outcome.handle("stuck") + ", behind a semaphore wait"
    assert report["later_labels"] == "starved"
    assert "range" not in report
    assert (outcome.counts["before"], outcome.counts["starved"]) == (1, 0)


def test_a_batch_that_finished_is_not_blamed_for_the_next(tmp_path):
    outcome = play(tmp_path, "engine", "second_batch", 0)
    report = only_report(outcome, "GPU hang", 2, "stuck")
    assert outcome.handle("healthy") not in report["command_buffer"]
    assert outcome.counts == {"before": 2}


def test_the_wait_is_named_where_the_driver_merges_batches(tmp_path):
    outcome = play(tmp_path, "engine", "second_batch", 0, stack="new")
    assert only_report(outcome, "GPU hang", 2, "stuck")["command_buffer"] == (
        f"{outcome.handle('healthy')}, in one submit with {outcome.handle('stuck')}, "
        "which is behind a semaphore wait")


@pytest.mark.parametrize("behind", [0, 3])
@pytest.mark.parametrize("stack", ["debian", "new"])
@pytest.mark.parametrize("mode", MODES)
def test_a_wait_without_a_command_buffer(tmp_path, mode, stack, behind):
    outcome = play(tmp_path, mode, "bare_wait", behind, stack=stack)
    report = only_report(outcome, "GPU hang", 1, None)
    assert report["command_buffer"] == "none, behind a semaphore wait"
    assert outcome.dropped == behind * {"engine": 1, "layer": 3}[mode]


@pytest.mark.parametrize("stack", ["debian", "new"])
def test_a_wait_without_a_command_buffer_behind_work_that_finished(tmp_path, stack):
    outcome = play(tmp_path, "engine", "trailing_wait", 0, stack=stack, validate=True,
                   host_signals=True)
    report = only_report(outcome, "GPU hang", 2, None)
    if stack == "debian":
        assert report["command_buffer"] == "none, behind a semaphore wait"
        assert (outcome.counts, outcome.dropped) == ({"before": 1}, 0)
    else:  # this driver merges the batches, so the wait holds up the work before it
        assert report["command_buffer"] == (
            f"{outcome.handle('healthy')}, in one submit with a semaphore wait")
        assert (outcome.counts, outcome.dropped) == ({}, 1)


def test_work_that_ends_after_its_report_is_still_traced(tmp_path):
    outcome = play(tmp_path, "engine", "semaphore", 2500, env=IMPATIENT, variant="asan")
    only_report(outcome, "GPU hang", 2, "stuck")
    assert outcome.counts == {"before": 1, "starved": 1}


@pytest.mark.parametrize("mode", MODES)
def test_the_open_range_is_named_where_the_driver_shows_it(tmp_path, mode):
    outcome = play(tmp_path, mode, "event", 2500, stack="swiftshader", env=IMPATIENT)
    report = only_report(outcome, "GPU hang", 2, "stuck")
    assert report["labels"] == "frame > culprit"
    if mode == "engine":  # its indirect argument is not known yet
        assert (report["range"], report["range_args"]) == ("draw", "index=5")
    else:
        assert report["range"] == "culprit"
    assert report["later_labels"] == "unreached"
    assert outcome.counts["culprit"] == 2


@pytest.mark.parametrize("fake", [{}, {"loss_in_submit": 1}], ids=["at the fence", "at the submit"])
@pytest.mark.parametrize("mode", MODES)
def test_a_lost_device(tmp_path, mode, fake):
    outcome = play(tmp_path, mode, "loss", 3, fake={"lose_at": 4, **fake}, variant="asan")
    report = only_report(outcome, "GPU device lost", 4, "fatal")
    assert report["later_labels"] == "doomed"
    assert outcome.stdout.count(f"result {DEVICE_LOST}\n") == 2
    assert (outcome.counts["before"], outcome.counts["doomed"]) == (3, 0)


@pytest.mark.parametrize("call, callback, family", [
    ("fence", "get_progress", 0), ("calibration", "calibrate", 0),
    ("queries", "get_progress", TRANSFER_ONLY)])
def test_a_worker_that_was_stuck_in_the_driver_touches_nothing_afterwards(
        tmp_path, call, callback, family):
    """The call returns only after vkDestroyDevice, and the model aborts at any further one."""
    outcome = play(tmp_path, "engine", "once", 1, fake={"stuck_in": call}, family=family,
                   variant="asan", env=IMPATIENT)
    assert "the stuck call returns" in outcome.stdout
    assert f"GPU driver stuck: {callback} has not returned" in outcome.stderr
    assert (outcome.counts, outcome.dropped) == ({}, 1)


def test_submits_never_wait_and_a_backlog_is_bounded(tmp_path):
    outcome = play(tmp_path, "engine", "backlog", 1100,
                   env={"UTRACE_HANG_SECONDS": 100, "UTRACE_BUFFER_MB": 8})
    assert (outcome.counts["work"], outcome.dropped) == (1024, 76)


def test_each_vulkan_object_failing_in_turn(tmp_path):
    """Vulkan is used validly all the same: no timestamp goes to a query that was not reset."""
    def attempt(nth):
        return play(tmp_path, "engine", "once", 3, fake={"fail_at": nth}, variant="asan")

    for nth in range(1, 20):
        outcome = attempt(nth)
        assert "filled 7\n" in outcome.stdout
        assert outcome.counts["work"] + outcome.dropped == 3
        calls = outcome.calls
        assert calls["resets"] + calls["host_resets"] >= calls["timestamps"] / 2
        if calls["creations"] < nth:
            break
        assert outcome.dropped == 1
    assert outcome.dropped == 0 and nth > 3


def test_each_allocation_failing_in_turn(tmp_path):
    mark = tmp_path / "failed"

    def attempt(nth):
        return play(tmp_path, "engine", "passes", 0, variant="asan", env={
            "FAIL_WHAT": nth, "FAIL_IN": "libutrace", "FAIL_MARK": mark,
            "UTRACE": "print,indirects", "UTRACE_PFTRACE": None})

    def draws(outcome):
        return re.findall(r"start_draw: counts=(\d+,\d+)", outcome.stdout)

    whole = attempt(0)
    assert len(draws(whole)) == 8
    for nth in itertools.count(1):
        outcome = attempt(nth)
        if not mark.exists():
            break
        mark.unlink()
        assert len(outcome.windows) == 2
        assert set(draws(outcome)) <= set(draws(whole)), nth
        assert draws(outcome) == draws(whole) or outcome.stderr != whole.stderr
    assert nth > 30
