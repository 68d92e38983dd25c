"""Durations are right, and ranges lie where they ran on the CPU's clock."""
import re

import pytest

from scenery import MODES, play
from support import assert_healthy

ADRENO = {"bits": 36, "period_ns": 52.083, "wrap_ms": 50}
IDLE_MS = 1000
GROUP_NS = 10_000  # on the models
CALIBRATION_ERROR_NS = 20_000  # lavapipe reads its two clocks one after the other

# 24 bits of that period wrap in less than the idle spell.
GPUS = {
    "narrow": {"bits": 36, "wrap_ms": 50},
    "fast": {**ADRENO, "drift_ppm": 100},
    "slow": {**ADRENO, "drift_ppm": -100},
    "loosely calibrated": {**ADRENO, "calibration": "loose"},
    "wraps while idle": {**ADRENO, "bits": 24, "drift_ppm": 100},
}


def assert_in_windows(outcome, name="work"):
    ranges = outcome.named(name)
    assert len(ranges) == len(outcome.windows)
    for found, (before, after) in zip(ranges, outcome.windows):
        assert before <= found["ts"] < found["end"] <= after


@pytest.mark.parametrize("stack", ["debian", "new", "swiftshader"])
def test_ranges_lie_between_submit_and_fence(tmp_path, stack):
    outcome = play(tmp_path, "engine", "paced", 0, stack=stack)
    assert len(outcome.windows) == 40
    assert_in_windows(outcome)
    assert_healthy(outcome.trace)


@pytest.mark.parametrize("gpu", GPUS)
def test_so_they_do_on_a_faked_counter(tmp_path, gpu):
    outcome = play(tmp_path, "layer", "paced", IDLE_MS, fake=GPUS[gpu])
    assert_in_windows(outcome)
    assert outcome.stderr == ""
    assert outcome.calls["copies"] == 40  # the fake is below the layer
    assert 2 <= outcome.calls["calibrations"] <= 8 * 41


@pytest.mark.parametrize("stack", ["debian", "new"])
@pytest.mark.parametrize("mode", MODES)
def test_a_range_covers_the_time_in_which_its_work_was_seen_to_run(tmp_path, mode, stack):
    outcome = play(tmp_path, mode, "observed", 1024, stack=stack)
    begun, running = map(int, re.search(r"^observed (\d+) (\d+)$", outcome.stdout, re.M).groups())
    [work] = outcome.named("work")
    assert work["ts"] <= begun + CALIBRATION_ERROR_NS
    assert work["end"] >= running - CALIBRATION_ERROR_NS


@pytest.mark.parametrize("model", [None, "pipelined", "tiler"])
@pytest.mark.parametrize("mode", MODES)
def test_four_times_the_work_takes_four_times_as_long(tmp_path, mode, model):
    outcome = play(tmp_path, mode, "scaling", 3, fake={"model": model})
    for name, groups in [("small", 8), ("large", 32), ("small after pass", 8)]:
        assert [found["dur"] for found in outcome.named(name)] == [groups * GROUP_NS] * 3
