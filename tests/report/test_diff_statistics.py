"""How often `utrace diff` is wrong, over seeded runs with every kind of noise."""
import json
import math
import random

import pytest

from reporting import MS, utrace, write_csv

PASSES = {"depth": 1 * MS, "shadows": 3 * MS, "scene": 6 * MS, "bloom": MS // 2, "ui": MS // 4}
PAIRS = 200

# The factor of a pass at a part x of the run, for a size of 1. More calls are apart.
SHAPES = {
    "even": lambda x: 1,
    "last half": lambda x: x >= 0.5,
    "a fifth": lambda x: 0.4 <= x < 0.6,
    "every other sixth": lambda x: int(6 * x) % 2,
    "growing": lambda x: x,
    "more calls": None,
}


def compare(before, after, *options):
    done = utrace("diff", "--json", "--fail-above", "5", *options, *before, "--vs", *after,
                  variant="default", check=False)
    result = json.loads(done.stdout)
    assert done.returncode == result["failed"]
    return result


class Game:
    """Each pass has 5% of jitter, and a spike in one frame of 100. The machine's speed drifts, and
    differs from run to run. The scene changes a few times, and makes passes up to 3 times longer.
    """

    def __init__(self, seed, folder, run_noise=0.003):
        self.rng, self.folder, self.run_noise = random.Random(seed), folder, run_noise
        self.cuts = sorted(self.rng.random() for _ in range(self.rng.randrange(5)))
        self.scenes = [{name: time * self.rng.uniform(1, 3) for name, time in PASSES.items()}
                       for _ in range(len(self.cuts) + 1)]

    def plan(self, frames, slower, shape, size):
        """The time of each pass in each frame, with `slower` longer by `size` over the run."""
        parts = [frame / frames for frame in range(frames)]
        plan = [dict(self.scenes[sum(cut <= x for cut in self.cuts)]) for x in parts]
        if slower and SHAPES[shape]:
            extras = [times[slower] * SHAPES[shape](x) for times, x in zip(plan, parts)]
            scale = size * sum(times[slower] for times in plan) / sum(extras)
            for times, extra in zip(plan, extras):
                times[slower] += scale * extra
        return plan

    def run(self, name, slower=None, shape="even", size=0.1, frames=None, load=0):
        rng, drift, made = self.rng, 0, []
        speed = rng.lognormvariate(0, self.run_noise)
        for times in self.plan(frames or rng.randrange(180, 200), slower, shape, size):
            drift = 0.8 * drift + rng.gauss(0, 0.01)
            made.append([])
            for title, time in times.items():
                calls = [time / 10] * 10 if title == "bloom" else [time]
                if title == slower and shape == "more calls":
                    calls.append(size * time)
                noise = (speed * (1 + drift) * rng.lognormvariate(0, 0.05) *
                         (rng.uniform(2, 6) if rng.random() < 0.01 else 1) *
                         (1 + rng.expovariate(0.5) if rng.random() < load else 1))
                made[-1] += [(title, call * noise) for call in calls]
        return write_csv(self.folder / name, made)


def row_of(result, name):
    row, = (row for row in result["hotspots"] if row["title"] == name)
    return row


def test_one_run_a_side(tmp_path):
    failed = flagged = caught = covered = 0
    for seed in range(PAIRS):
        game = Game(seed, tmp_path)
        before = [game.run("before")]
        result = compare(before, [game.run("equal")])
        failed += result["failed"]
        rows = [result["frame_time"], *result["hotspots"], *result["ranges"]]
        flagged += any(row["status"] != "noise" for row in rows)

        name, shape = game.rng.choice(list(PASSES)), list(SHAPES)[seed % len(SHAPES)]
        row = row_of(compare(before, [game.run("after", name, shape)]), name)
        caught += row["fails"]
        covered += row["low_percent"] <= 10 <= row["high_percent"]
    print(f"of {PAIRS}: {failed} failed, {flagged} flagged, {caught} caught, {covered} covered")
    assert failed <= 0.02 * PAIRS and flagged <= 0.05 * PAIRS
    assert caught >= 0.98 * PAIRS and covered >= 0.95 * PAIRS


def test_runs_that_differ_by_chance_more_than_the_regression(tmp_path):
    """A whole run is 10% faster or slower by chance, and one pass is a quarter slower."""
    failed = caught = 0
    for seed in range(50):
        game = Game(seed, tmp_path, run_noise=0.1)
        before, equal = ([game.run(f"{side}{run}", frames=40) for run in range(8)] for side in "ab")
        after = [game.run(f"c{run}", "shadows", size=0.25, frames=40) for run in range(8)]
        failed += compare(before, equal)["failed"]
        caught += row_of(compare(before, after), "shadows")["fails"]
    print(f"of 50: {failed} failed, {caught} caught")
    assert failed <= 1 and caught >= 45


def test_a_load_that_comes_and_goes(tmp_path):
    """In some runs, nearly every pass waits for several times its length."""
    failed = caught = 0
    for seed in range(25):
        game = Game(seed, tmp_path, run_noise=0.02)

        def runs(side, **change):
            return [game.run(f"{side}{run}", frames=20, load=game.rng.choice([0, 0.5, 0.9]),
                             **change) for run in range(20)]
        before = runs("a")
        failed += compare(before, runs("b"))["failed"]
        caught += row_of(compare(before, runs("c", slower="scene", size=0.25)), "scene")["fails"]
    print(f"of 25: {failed} failed, {caught} caught")
    assert failed <= 1 and caught >= 24


def test_the_interval_between_runs_is_students(tmp_path):
    """The risk of 2% is shared by three estimates of the one hotspot that takes time. For 4 degrees
    of freedom and 2/3%, t is 5.1668."""
    times = [10_000, 10_100, 10_200], [12_000, 12_300, 12_600]
    sides = [[write_csv(tmp_path / str(time), [[("draw", time)]] * 4) for time in side]
             for side in times]
    logs = [[math.log(time) for time in side] for side in times]
    means = [sum(side) / 3 for side in logs]
    variance = sum((value - mean) ** 2 for side, mean in zip(logs, means) for value in side) / 4
    margin = 5.1668 * math.sqrt(variance * 2 / 3)
    row = row_of(compare(*sides), "draw")
    assert [row["low_percent"], row["change_percent"], row["high_percent"]] == [
        pytest.approx(100 * math.expm1(means[1] - means[0] + side * margin), abs=0.01)
        for side in (-1, 0, 1)]
