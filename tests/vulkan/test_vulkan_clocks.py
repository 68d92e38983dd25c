"""Durations are right, and ranges lie where they ran on the CPU's clock."""
import pytest

from scenery import MODES, play
from support import assert_healthy

ADRENO = {"bits": 36, "period_ns": 52.083, "wrap_ms": 50}
IDLE_MS = 1000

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
def test_four_times_the_work_takes_four_times_as_long(tmp_path, mode, stack):
    # With no worker threads, and the best of many rounds, the machine's load drops out.
    outcome = play(tmp_path, mode, "scaling", 100, stack=stack, env={"LP_NUM_THREADS": 0})

    def best(name):
        return min(found["dur"] for found in outcome.named(name))

    assert 3 < best("large") / best("small") < 5.5
    assert 3 < best("large after pass") / best("small after pass") < 5.5
    assert 0.7 < best("large after pass") / best("large") < 1.4
