"""`utrace diff` on made-up runs."""
import json
import random

import pytest

from perfetto.replaying import QUEUE, Stream
from reporting import MS, save, utrace, write_csv

PASSES = {"depth": 1 * MS, "shadows": 3 * MS, "scene": 6 * MS, "bloom": MS // 2, "ui": MS // 4}
PAIRS = 200


def compare(before, after, *options, **more):
    return json.loads(utrace("diff", "--json", *options, before, after, **more).stdout)


def statuses(result):
    return {"/".join(row["path"][1:]): row["status"] for row in result["ranges"]
            if len(row["path"]) > 1}


def noisy_run(path, rng, slower=None, factor=1.1):
    """Each pass has 5% of jitter and rare spikes; the clock wanders, and differs between runs."""
    frames, drift, speed = [], 0, rng.gauss(1, 0.003)
    for _ in range(rng.randrange(150, 200)):
        drift = 0.8 * drift + rng.gauss(0, 0.01)
        frames.append([
            (name, time * speed * (1 + drift) * rng.lognormvariate(0, 0.05) *
             (4 if rng.random() < 0.01 else 1) * (factor if name == slower else 1))
            for name, time in PASSES.items()])
    return write_csv(path, frames)


def test_few_false_alarms_and_few_misses(tmp_path):
    false_alarms = found = covered = 0
    for seed in range(PAIRS):
        rng = random.Random(seed)
        slower = rng.choice(list(PASSES))
        before, equal = (noisy_run(tmp_path / name, rng) for name in ("before", "equal"))
        result = compare(before, equal, variant="default")
        rows = [result["frame_time"], result["gpu_busy"], *result["ranges"]]
        false_alarms += any(row["status"] != "noise" for row in rows)

        result = compare(before, noisy_run(tmp_path / "after", rng, slower), variant="default")
        row, = (row for row in result["ranges"] if row["name"] == slower)
        found += row["status"] == "slower"
        covered += row["low_percent"] <= 10 <= row["high_percent"]
    print(f"{false_alarms} false alarms, {found} found, {covered} covered, of {PAIRS}")
    assert false_alarms <= 0.05 * PAIRS and found >= 0.95 * PAIRS and covered >= 0.95 * PAIRS


def test_the_interval_is_students(tmp_path):
    """Four rows share the risk of 2%, and t is 5.5976 for 4 degrees and 0.5%."""
    before = write_csv(tmp_path / "a", [[("draw", 1000)]] * 5)
    after = write_csv(tmp_path / "b", [[("draw", time)] for time in (1180, 1190, 1200, 1210, 1220)])
    row, = (row for row in compare(before, after)["ranges"] if row["name"] == "draw")
    assert (row["before_ns"], row["after_ns"], row["change_percent"]) == (1000, 1200, 20)
    assert (row["low_percent"], row["high_percent"]) == (16.04, 23.96)


def test_lists_what_is_slower_faster_new_and_gone(tmp_path):
    write_csv(tmp_path / "a", [[("up", 1000), ("down", 2000), ("old", 500), ("same", 500)]] * 20)
    write_csv(tmp_path / "b", [[("up", 1500), ("down", 1000), ("young", 1000), ("same", 500)]] * 30)
    assert utrace("diff", "a", "b", cwd=tmp_path).stdout == """\
Before  a: 20 frames, 0 dropped, 0 unmatched.
After   b: 30 frames, 0 dropped, 0 unmatched.
1 range slower, 1 faster, 1 new, 1 gone.

   before     after   change     98% confidence   time per frame
  5.00 us   5.00 us    +0.0%      +0.0% to +0.0%  Frame time (within noise)
  4.00 us   4.00 us    +0.0%      +0.0% to +0.0%  GPU busy (within noise)

Slower
  1.00 us   1.50 us   +50.0%    +50.0% to +50.0%  GPU cmd_buffer > up

Faster
  2.00 us   1.00 us   -50.0%    -50.0% to -50.0%  GPU cmd_buffer > down

New
        -   1.00 us                               GPU cmd_buffer > young

Gone
   500 ns         -                               GPU cmd_buffer > old

Within noise
   500 ns    500 ns    +0.0%      +0.0% to +0.0%  GPU cmd_buffer > same
  4.00 us   4.00 us    +0.0%      +0.0% to +0.0%  GPU cmd_buffer
"""


def test_matches_by_arguments(tmp_path):
    before = write_csv(tmp_path / "a", [[("draw shader=a", 900), ("draw shader=b", 900)]] * 9)
    after = write_csv(tmp_path / "b", [[("draw shader=b", 600), ("draw shader=a", 1200)]] * 9)
    assert statuses(compare(before, after)) == {"draw": "noise"}
    assert statuses(compare(before, after, "--by", "shader")) == {
        "draw shader=a": "slower", "draw shader=b": "faster"}


def test_a_scene_that_changes_in_both_runs_hides_nothing(tmp_path):
    rng = random.Random(1)
    before, after = (write_csv(tmp_path / str(factor), [
        [("scene", MS * factor * (1 + frame // 100) * rng.gauss(1, 0.03))] for frame in range(300)])
        for factor in (1, 1.1))
    assert statuses(compare(before, after)) == {"scene": "slower"}


def test_a_pass_that_skips_frames_and_one_that_runs_once(tmp_path):
    before, after = (write_csv(tmp_path / str(time), [
        [("draw", MS)] + [("probe", time)] * (frame % 10 == 0) + [("load", time)] * (frame == 1)
        for frame in range(100)]) for time in (MS, 2 * MS))
    assert statuses(compare(before, after)) == {
        "draw": "noise", "probe": "slower", "load": "too_rare"}


def test_traces_without_frames_are_compared_per_call(tmp_path):
    traces = []
    for calls, time in ((50, 1000), (80, 1300)):
        stream = Stream()
        queue = stream.track(QUEUE)
        for call in range(calls):
            stream.range(queue, call * MS, call * MS + time, "compute", depth=0)
        traces.append(save(stream, tmp_path, str(calls)))
    result = compare(*traces)
    assert result["per"] == "call"
    assert [(row["status"], row["change_percent"]) for row in result["ranges"]] == [("slower", 30)]


@pytest.mark.parametrize("factor, limit, status", [
    (1.2, "10", 1), (1.2, "10%", 1), (1.2, "30", 0), (1, "0", 0), (0.5, "0", 0)])
def test_fail_above(tmp_path, factor, limit, status):
    rng = random.Random(3)
    before, after = noisy_run(tmp_path / "a", rng), noisy_run(tmp_path / "b", rng, "bloom", factor)
    done = utrace("diff", "--json", "--fail-above", limit, before, after, check=False)
    assert (done.returncode, json.loads(done.stdout)["failed"]) == (status, bool(status))
    assert ("GPU cmd_buffer > bloom is " in done.stderr) == bool(status)


@pytest.mark.parametrize("after, status", [([[("draw", 100)]], 0), ([[("draw", 200)]], 1), ([], 1)])
def test_the_gate_does_not_pass_for_lack_of_data(tmp_path, after, status):
    traces = write_csv(tmp_path / "a", [[("draw", 100)]]), write_csv(tmp_path / "b", after)
    assert utrace("diff", "--fail-above=5", *traces, check=False).returncode == status
