"""Re-submission, passes, and queues that can't do everything."""
import re

import pytest

from scenery import MODES, NO_TIMESTAMPS, TRANSFER_ONLY, play
from support import assert_healthy
from test_vulkan_clocks import ADRENO, assert_in_windows

STACKS = ["debian", "new"]


@pytest.mark.parametrize("stack", STACKS)
def test_each_execution_has_its_own_times(tmp_path, stack):
    outcome = play(tmp_path, "engine", "repeats", 10, stack=stack, validate=True, variant="asan")
    assert [found["name"] for found in outcome.ranges] == ["a", "b", "a"] * 30
    for first, second in zip(outcome.ranges, outcome.ranges[1:]):
        assert first["ts"] < first["end"] <= second["ts"]
    assert [found["submission_id"] for found in outcome.ranges[:9]] == [1] * 6 + [2] * 3
    assert outcome.stderr == ""
    assert_healthy(outcome.trace)


@pytest.mark.parametrize("stack", STACKS)
def test_results_outlive_their_recording(tmp_path, stack):
    outcome = play(tmp_path, "engine", "once", 100, stack=stack, validate=True, variant="asan")
    assert_in_windows(outcome)


@pytest.mark.parametrize("view_mask", [0, 0b111])
@pytest.mark.parametrize("stack", STACKS)
def test_a_suspended_pass_with_secondaries_and_indirect_draws(tmp_path, stack, view_mask):
    outcome = play(tmp_path, "engine", "passes", view_mask, stack=stack, validate=True,
                   variant="asan", env={"UTRACE": "print,indirects"})
    assert outcome.counts == {"pass": 2, "secondaries": 2, "draw": 8, "after": 400}
    assert re.findall(r"start_draw: counts=(\d+),(\d+)", outcome.stdout) == [
        (str(vertices), str(instances)) for vertices in (3, 6) for instances in (1, 2, 3, 4)]
    assert outcome.stderr.count("SIMULTANEOUS_USE") == len(outcome.stderr.splitlines()) == 1

    assert_in_windows(outcome, "pass")
    whole, secondaries = outcome.named("pass")[1], outcome.named("secondaries")[1]
    draws = outcome.named("draw")[4:]
    assert whole["ts"] <= draws[0]["ts"] and draws[3]["end"] <= whole["end"]
    assert draws[1]["end"] <= secondaries["ts"] == draws[2]["ts"]
    assert draws[3]["end"] <= secondaries["end"] <= whole["end"]
    assert all(after["ts"] >= whole["end"] for after in outcome.named("after")[200:])


@pytest.mark.parametrize("mode", MODES)
def test_a_queue_without_timestamps_gets_no_command(tmp_path, mode):
    outcome = play(tmp_path, mode, "once", 3, family=NO_TIMESTAMPS, fake={}, validate=True)
    assert outcome.ranges == []
    assert (outcome.calls["timestamps"], outcome.calls["command_buffers"]) == (0, 3)
    assert outcome.stderr.count("is not traced: it has no timestamps") == 1


@pytest.mark.parametrize("claim, message", [
    ("CLAIM_TWO_GPUS", "a group of several GPUs"), ("CLAIM_TWO_QUEUES", "several queues at once")])
def test_what_could_write_a_query_twice_gets_no_command(tmp_path, claim, message):
    outcome = play(tmp_path, "engine", "loss", 3, fake={}, env={claim: 1})
    assert (outcome.calls["timestamps"], outcome.calls["command_buffers"]) == (0, 2)
    assert outcome.stderr.count(message) == len(outcome.stderr.splitlines()) == 1


@pytest.mark.parametrize("mode", MODES)
def test_a_transfer_queue_is_timed_through_the_host(tmp_path, mode):
    outcome = play(tmp_path, mode, "once", 20, family=TRANSFER_ONLY, fake=ADRENO, validate=True)
    assert_in_windows(outcome)
    assert (outcome.calls["resets"], outcome.calls["copies"]) == (0, 0)
    assert outcome.stderr == ""


def test_a_reusable_transfer_command_buffer_is_timed_from_outside(tmp_path):
    outcome = play(tmp_path, "layer", "paced", 0, family=TRANSFER_ONLY, fake=ADRENO, validate=True)
    assert outcome.counts == {"cmd_buffer": 40}
    assert_in_windows(outcome, "cmd_buffer")
    assert (outcome.calls["resets"], outcome.calls["copies"]) == (0, 0)
    assert outcome.stderr.count("ONE_TIME_SUBMIT") == 1


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_added_while_nothing_is_traced(tmp_path, mode):
    outcome = play(tmp_path, mode, "once", 5, fake={}, env={"UTRACE_PFTRACE": None})
    assert outcome.calls == {"timestamps": 0, "resets": 0, "copies": 0, "submits": 5,
                             "command_buffers": 5, "calibrations": 0, "creations": 0,
                             "host_resets": 0, "timestamps_in_passes": 0, "barriers": 5}


def test_the_submitting_and_the_reading_thread_do_not_race(tmp_path):
    outcome = play(tmp_path, "engine", "once", 100, variant="tsan",
                   env={"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"})
    assert (outcome.counts, outcome.stderr) == ({"work": 100}, "")
