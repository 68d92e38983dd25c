"""Whatever the GPU's clock does, work stays between its submit and its fence, and the user is told.

Each test submits 2 ms of work 40 times."""
import json
import re

import pytest

from scenery import MODES, play
from test_vulkan_clocks import GROUP_NS, assert_in_windows

GROUPS = 200
WORK_NS = GROUPS * GROUP_NS
JUMPED = "has jumped, restarted or stopped"
MISCALIBRATED = "is calibrated wrongly"


def steady(folder, mode="layer", **fake):
    return play(folder, mode, "steady", GROUPS, fake={"model": "pipelined", **fake})


def messages(outcome):
    found = re.findall(r'^utrace: the GPU clock of queue "stage" (.*)$', outcome.stderr, re.M)
    assert len(found) == len(outcome.stderr.splitlines()), outcome.stderr
    return found


def is_marked_as_estimated(outcome):
    return json.loads(outcome.report("--json"))["clock_estimated"]


@pytest.mark.parametrize("mode", MODES)
def test_an_honest_clock_gets_no_message_and_no_mark(tmp_path, mode):
    outcome = steady(tmp_path, mode)
    assert_in_windows(outcome)
    assert outcome.durations("work") == [WORK_NS] * 40
    assert outcome.durations("step") == [WORK_NS] * 40 * (mode == "layer")
    assert (outcome.stderr, is_marked_as_estimated(outcome)) == ("", False)


@pytest.mark.parametrize("mode, offset_ms, place", [
    ("layer", 11850, "before its submit"), ("engine", 11850, "before its submit"),
    ("layer", -11850, "after its fence")])
def test_a_calibration_that_is_off(tmp_path, mode, offset_ms, place):
    outcome = steady(tmp_path, mode, calibration_offset_ms=offset_ms)
    assert_in_windows(outcome)
    assert outcome.durations("work") == [WORK_NS] * 40
    [message] = messages(outcome)
    assert re.match(rf"{MISCALIBRATED}: it puts work 11\.\d+ s {place}", message)
    assert is_marked_as_estimated(outcome)


@pytest.mark.parametrize("fake, expected", [
    ({"jump_at": 20, "jump_ms": 11850}, JUMPED),
    ({"jump_at": 20, "jump_ms": -11850}, JUMPED),
    ({"jump_at": 20, "jump_ms": 11850, "jump": "queries only"}, MISCALIBRATED),
    ({"reset_at": 20}, JUMPED),
    ({"suspend": "stops"}, JUMPED),
    ({"suspend": "resets"}, JUMPED),
    ({"calibration_scale": 2}, MISCALIBRATED),
], ids=lambda value: " ".join(map(str, sum(value.items(), ()))) if isinstance(value, dict) else "")
def test_a_clock_that_is_not_continuous(tmp_path, fake, expected):
    outcome = steady(tmp_path, **fake)
    assert_in_windows(outcome)
    assert outcome.durations("work") == outcome.durations("step") == [WORK_NS] * 40
    [message] = messages(outcome)
    assert message.startswith(expected)
    assert is_marked_as_estimated(outcome)


@pytest.mark.parametrize("fake", [{"jump_at": 20, "jump_ms": 11850}, {"reset_at": 20}], ids=str)
def test_an_estimate_follows_a_jump(tmp_path, fake):
    outcome = steady(tmp_path, calibration="none", **fake)
    assert_in_windows(outcome)
    assert outcome.durations("work") == [WORK_NS] * 40
    assert outcome.stderr == ""


@pytest.mark.parametrize("jump_ms", [11850, -11850])
def test_work_during_which_the_clock_jumped_is_dropped(tmp_path, jump_ms):
    outcome = steady(tmp_path, "engine", jump_at=20, jump_ms=jump_ms, jump="during work")
    assert (outcome.durations("work"), outcome.dropped) == ([WORK_NS] * 39, 1)
    assert any(text.startswith("jumped while work was running") for text in messages(outcome))


@pytest.mark.parametrize("mode, claimed_ns, true_ns", [
    ("layer", 1, 52.083), ("layer", 2, 1), ("engine", 52.083, 1)])
def test_a_wrong_period_is_measured_and_corrected(tmp_path, mode, claimed_ns, true_ns):
    outcome = steady(tmp_path, mode, period_ns=claimed_ns, true_period_ns=true_ns)
    assert_in_windows(outcome)
    assert outcome.durations("work") == [pytest.approx(WORK_NS, rel=0.001)] * 40
    [message] = messages(outcome)
    assert f"wrong period: it runs about {claimed_ns / true_ns:.3g} times as fast" in message
    report = outcome.report()
    assert "does not run at the rate" in report and "durations are exact" not in report


@pytest.mark.parametrize("claimed_ns, true_ns", [(1, 52.083), (52.083, 1)])
def test_a_wrong_period_is_named_without_calibration(tmp_path, claimed_ns, true_ns):
    outcome = steady(tmp_path, calibration="none", period_ns=claimed_ns, true_period_ns=true_ns)
    assert "has a wrong period" in messages(outcome)[-1]
    assert json.loads(outcome.report("--json"))["wrong_period"]
    for found, (before, _) in zip(outcome.named("work"), outcome.windows, strict=True):
        assert before <= found["ts"]
