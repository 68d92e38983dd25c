"""Times on a pipelined GPU and on a tiler, from the costs in model/README.md."""
import json

import pytest

from scenery import MODES, play, program
from support import assert_healthy, build, run, sql
from support.gpu_model import model_env

HEAVY_NS, LIGHT_NS = 1_000_000, 20_000
LOAD_NS, CLEAR_NS, VERTEX_NS = 128 * 128, 16_000, 1600
SCENE_NS = LOAD_NS + CLEAR_NS + 63 * VERTEX_NS
SECOND_PASS_NS = LOAD_NS + 3 * VERTEX_NS
TILES = "this GPU renders in tiles"


def charged(report, word):
    return sum(spot["self_ns"] for spot in report["hotspots"]
               if spot["domain"] == "gpu" and word in spot["title"])


def labels(outcome, name):
    rows = sql(outcome.trace, "select extract_arg(arg_set_id, 'labels') as labels from gpu_slice "
                              f"where name = '{name}' order by ts, dur desc")[0]
    return [row["labels"] for row in rows]


@pytest.mark.parametrize("model", [None, "pipelined", "tiler"])
@pytest.mark.parametrize("mode", MODES)
def test_each_dispatch_is_charged_its_own_work(tmp_path, mode, model):
    outcome = play(tmp_path, mode, "overlap", 4, fake={"model": model})
    report = json.loads(outcome.report("--json"))
    assert (charged(report, "heavy"), charged(report, "light")) == (4 * HEAVY_NS, 12 * LIGHT_NS)
    assert charged(report, "") == 4 * (HEAVY_NS + 3 * LIGHT_NS)
    assert outcome.stderr == ""
    assert_healthy(outcome.trace)


@pytest.mark.parametrize("mode", MODES)
def test_what_a_pipelined_gpu_stamped_stays_available(tmp_path, mode):
    report = json.loads(play(tmp_path, mode, "overlap", 1, fake={"model": "pipelined"})
                        .report("--json"))
    assert [row["total_ns"] for row in report["ranges"] if row["name"] == "light"] == [
        3 * HEAVY_NS + (1 + 2 + 3) * LIGHT_NS]


@pytest.mark.parametrize("mode", MODES)
def test_the_summary_of_ranges_has_self_times(tmp_path, mode):
    outcome = play(tmp_path, mode, "overlap", 1, fake={"model": "pipelined"},
                   env={"UTRACE": "ranges"})
    header, *rows = (line.split() for line in outcome.stderr.splitlines()[1:])
    assert header[-2:] == ["self", "us"]
    assert sorted(float(row[-1]) * 1000 for row in rows if float(row[-1])) == [
        3 * LIGHT_NS, HEAVY_NS]


@pytest.mark.parametrize("mode", MODES)
def test_perfetto_shows_one_range_after_another(tmp_path, mode):
    outcome = play(tmp_path, mode, "overlap", 1, fake={"model": "pipelined"})
    assert (outcome.durations("heavy"), outcome.durations("light")) == ([HEAVY_NS], [LIGHT_NS] * 3)


def test_diff_blames_only_the_dispatch_that_grew(tmp_path):
    traces = []
    for heavier in (None, 1):
        folder = tmp_path / str(heavier)
        folder.mkdir()
        traces.append(play(folder, "engine", "overlap", 30, fake={"model": "pipelined"},
                           env={"HEAVIER": heavier}).trace)
    diff = json.loads(run([build().utrace, "diff", "--json", *traces]).stdout)
    assert {spot["title"]: spot["change_ns"] for spot in diff["hotspots"]
            if spot["domain"] == "gpu"} == {"heavy": HEAVY_NS, "light": 0}


@pytest.mark.parametrize("mode", MODES)
def test_serialized_ranges_last_as_long_as_their_own_work(tmp_path, mode):
    trace = tmp_path / "trace.pftrace"
    done = run([build().utrace, "record", "--serialize", "-o", trace, "--", program("default"),
                mode, "overlap", 1], model_env(model="pipelined"))
    assert "Serialized: the GPU was drained" in done.stderr
    report = json.loads(run([build().utrace, "report", "--json", trace]).stdout)
    totals = {row["name"]: row["total_ns"] for row in report["ranges"]}
    assert (totals["heavy"], totals["light"]) == (HEAVY_NS, 3 * LIGHT_NS)
    assert report["serialized"]


@pytest.mark.parametrize("suspended", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_serializing_puts_no_barrier_where_vulkan_forbids_one(tmp_path, mode, suspended):
    outcome = play(tmp_path, mode, "labelled_pass", suspended, stack="new", validate=True,
                   env={"UTRACE_SERIALIZE": 1})
    assert outcome.counts["terrain"] == 2


@pytest.mark.parametrize("mode", MODES)
def test_labels_in_a_pass_are_timed_on_a_pipelined_gpu(tmp_path, mode):
    outcome = play(tmp_path, mode, "labelled_pass", 0, fake={"model": "pipelined"})
    assert outcome.durations("scene") == [SCENE_NS]
    assert charged(json.loads(outcome.report("--json")), "sky") == 3 * VERTEX_NS
    assert outcome.stderr == ""


@pytest.mark.parametrize("mode, holder", [("engine", "scene"), ("layer", "render_pass")])
def test_a_tiler_times_the_pass_and_lists_its_labels(tmp_path, mode, holder):
    outcome = play(tmp_path, mode, "labelled_pass", 0, fake={"model": "tiler"}, validate=True)
    assert outcome.calls["timestamps_in_passes"] == 0
    assert set(outcome.counts) <= {"cmd_buffer", "render_pass", "scene", "ends inside"}
    assert outcome.durations(holder)[0] == SCENE_NS
    assert labels(outcome, holder)[0] == "terrain, sky"
    assert outcome.durations("ends inside") == [SECOND_PASS_NS]
    assert outcome.stderr.count(TILES) == len(outcome.stderr.splitlines()) == 1
    report = json.loads(outcome.report("--json"))
    assert (report["dropped"], report["unmatched"]) == (0, 0)
    assert (report["tiled"], report["serialized"]) == (True, False)
    assert outcome.report().count("renders in tiles") == 1
    assert charged(report, "terrain, sky" if mode == "layer" else "scene") == SCENE_NS


@pytest.mark.parametrize("mode, holder", [("engine", "scene"), ("layer", "render_pass")])
def test_a_tiler_times_a_suspended_pass_as_a_whole(tmp_path, mode, holder):
    outcome = play(tmp_path, mode, "labelled_pass", 1, fake={"model": "tiler"}, validate=True,
                   stack="new")  # Debian's lavapipe crashes where a label spans command buffers
    assert outcome.calls["timestamps_in_passes"] == 0
    assert outcome.durations(holder)[0] == SCENE_NS
    assert charged(json.loads(outcome.report("--json")), "") == SCENE_NS + SECOND_PASS_NS


def test_a_tiler_leaves_out_draws_in_secondaries(tmp_path):
    outcome = play(tmp_path, "engine", "passes", 0, fake={"model": "tiler"}, validate=True,
                   env={"UTRACE": "indirects"})
    assert outcome.counts == {"pass": 2, "after": 400}
    assert outcome.durations("pass") == [LOAD_NS + 5 * 16_000] * 2
    assert labels(outcome, "pass") == ["secondaries"] * 2


def test_a_tiler_is_known_by_its_driver_too(tmp_path):
    honeykrisp = {"model": "tiler", "vendor_id": 0x10005, "driver_id": 26}
    assert TILES in play(tmp_path, "layer", "labelled_pass", 0, fake=honeykrisp).stderr


def test_timestamps_in_a_tiled_pass_would_see_one_tile_and_stall_all(tmp_path):
    outcome = play(tmp_path, "engine", "labelled_pass", 0, fake={"model": "tiler"},
                   env={"UTRACE_VK_TILER": 0})
    stall_ns = 2000
    assert outcome.durations("sky") == [3 * VERTEX_NS // 16 + stall_ns]
    assert outcome.durations("scene") == [SCENE_NS + 3 * 16 * stall_ns]
