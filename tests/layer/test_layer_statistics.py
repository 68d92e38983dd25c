"""Pipeline statistics and GPU memory of known scenes, under the validation layer.

Most scenes are submitted twice. Each of their triangles covers the whole target."""
import functools
import re

import pytest

import layered
from support import build, run, sql, stacked_layers, vulkan_env
from support.gpu_model import MODEL_LAYER, model_folder, model_settings

ON = {"UTRACE_STATISTICS": "1"}
GROUP = 8  # invocations
WHITE = f"pixels {32 * 16 * 4 * 255}\n"
MB = 1 << 20

# Debian's lavapipe counts whole blocks of 4x4 pixels, also along the edges that clipping makes.
FRAGMENTS = {"debian": 640, "new": 32 * 16}


@pytest.fixture(params=layered.STACKS)
def stack(request):
    return request.param


@pytest.fixture
def play(stack, tmp_path):
    return functools.partial(layered.play, tmp_path, stack=stack, layer="asan", variables=ON,
                             tracepoints="")


def counts(trace, name, key):
    return [int(found.args[key]) if key in found.args else None for found in trace.named(name)]


def assert_triangles(trace, stack, triangles):
    for key, each in (("input_vertices", 3), ("input_primitives", 1), ("vertex_invocations", 3),
                      ("fragment_invocations", FRAGMENTS[stack])):
        assert counts(trace, "render_pass", key) == [n and n * each for n in triangles], key
    assert trace.stdout.startswith(WHITE)


def messages(trace):
    return re.findall(r"(?m)^utrace: .*statistics.*", trace.stderr)


@pytest.mark.parametrize("tracepoints", ["", "all"])
def test_passes_and_dispatches(play, stack, tracepoints):
    trace = play("counted", tracepoints=tracepoints)
    assert counts(trace, "compute", "compute_invocations") == [5 * GROUP] * 2
    assert trace.values("compute_indirect", "groups_x groups_y groups_z compute_invocations") == [
        f"2 3 1 {6 * GROUP}"] * 2
    assert counts(trace, "render_pass", "input_vertices") == [None, 3, 12] * 2
    assert counts(trace, "render_pass", "clipping_invocations") == [None, 1, 4] * 2
    assert counts(trace, "render_pass", "fragment_invocations") == [
        0, FRAGMENTS[stack], 3 * FRAGMENTS[stack]] * 2
    assert trace.stdout == WHITE and "utrace:" not in trace.stderr

    row, = (row for row in trace.report["statistics"] if row["title"].startswith("layers > "))
    assert row["overdraw"] == 3 * FRAGMENTS[stack] / (32 * 16)


def test_none_unless_asked_for(tmp_path):
    trace = layered.play(tmp_path, "counted", "debian", layer="asan")
    assert counts(trace, "render_pass", "fragment_invocations") == [None] * 6
    assert (trace.stdout, trace.report["statistics"]) == (WHITE, [])


def test_secondaries_are_added_up_or_else_nothing_is_claimed(play, stack):
    trace = play("counted_secondaries")
    assert counts(trace, "compute", "compute_invocations") == [3 * GROUP] * 2
    assert_triangles(trace, stack, [3, None, 1] * 2)
    message, = messages(trace)
    assert "SIMULTANEOUS_USE" in message


def test_the_views_of_a_pass_are_added_up(play, stack):
    trace = play("counted_views")
    assert_triangles(trace, stack, [2, 1] * 2)
    assert counts(trace, "compute", "compute_invocations") == [GROUP, 2 * GROUP] * 2
    assert {row["overdraw"] for row in trace.report["statistics"] if "pixels" in row} == {
        FRAGMENTS[stack] / (32 * 16)}


@pytest.mark.parametrize("tiler", "01")
def test_each_piece_of_a_suspended_pass_has_its_own(play, stack, tiler):
    trace = play("counted_pieces", variables={**ON, "UTRACE_VK_TILER": tiler})
    assert_triangles(trace, stack, [1, 2, 3, 1, 1])


def test_the_programs_own_queries_are_left_alone(play, stack):
    trace = play("counts_itself")
    assert trace.stdout.splitlines()[1:] == [
        f"query 3 {FRAGMENTS[stack]} 0", f"query 6 {2 * FRAGMENTS[stack]} 0",
        f"query 0 0 {2 * GROUP}"]
    assert_triangles(trace, stack, [None, None, 3] * 2)
    assert counts(trace, "compute", "compute_invocations") == [GROUP, None] * 2
    message, = messages(trace)
    assert "the program takes pipeline statistics itself" in message


def test_mesh_draws_get_only_the_statistics_that_they_allow(tmp_path):
    trace = layered.play(tmp_path, "mesh", "new", variables=ON)
    assert counts(trace, "render_pass", "mesh_invocations") == [1 * 2 * 3 + 2 * (4 * 3 * 2)]
    assert counts(trace, "render_pass", "input_vertices") == [None]


def test_every_way_of_recording_mixed_at_random(play):
    trace = play("mixed", tracepoints="all,-barrier")
    dispatches = [found.args for found in trace.ranges if found.name.startswith("compute")]
    assert dispatches and all(
        int(args["compute_invocations"]) == int(args["groups_x"]) * GROUP for args in dispatches)
    in_one_view = [int(found.args.get("input_primitives", 0)) / int(found.args["layers"])
                   for found in trace.named("render_pass")]
    assert sum(in_one_view) == sum(
        int(found.args["vertices"]) // 3 for found in trace.ranges if found.name.startswith("draw"))


def test_a_queue_that_can_only_compute(tmp_path):
    program = build().compile(layered.HERE / "compute_queue.c", vkx=True,
                              shaders=[layered.HERE / "idle.comp"])
    env = stacked_layers("debian", above={"VK_LAYER_UTRACE_gpu": build().make("layer")},
                         validate=True, below={MODEL_LAYER: model_folder()}, host_signals=False)
    path = tmp_path / "trace.pftrace"
    done = run([program], {**env, **ON, **model_settings(families="compute"),
                           "UTRACE_PFTRACE": path, "LP_NUM_THREADS": "0"})
    assert layered.validation_messages(done) == set()
    assert counts(layered.Trace(path, done), "compute", "compute_invocations") == [
        groups * GROUP for groups in range(1, 71)]


def test_a_driver_without_statistics_is_named_once(tmp_path):
    path = tmp_path / "trace.pftrace"
    done = run([build().utrace, "record", "--statistics", "-o", path, "--",
                layered.scenes("default"), "several_instances"], vulkan_env("swiftshader"))
    trace = layered.Trace(path, done)
    message, = messages(trace)
    assert "SwiftShader" in message and "pipelineStatisticsQuery" in message
    assert counts(trace, "compute", "compute_invocations") == [None] * 4


def test_memory_by_heap_and_by_name(play, stack):
    trace = play("allocations", variables={})
    rows, = sql(trace.path, "select name, value from counter join counter_track t on "
                            "track_id = t.id order by ts")
    used = [row["value"] for row in rows if row["name"].startswith("GPU memory: device heap 0, ")]
    stage = trace.report["gpu_memory"]["heaps"][0]["peak_bytes"] - 14 * MB
    assert 0 < stage < MB and max(used) == stage + 14 * MB and used[-1] == 0

    heap, = trace.report["gpu_memory"]["heaps"]
    assert (heap.get("budget_bytes", 0) > 0, heap["over_budget"]) == (stack == "new", False)
    assert [(group["name"], group["kind"], group["peak_bytes"], group["count"])
            for group in trace.report["gpu_memory"]["allocations"][:4]] == [
        ("particles", "storage buffer", 6 * MB, 3),
        ("", "image 1024x1024 R8G8B8A8_UNORM", 4 * MB, 1),
        ("pool", "memory", 3 * MB, 1), ("", "memory", MB, 1)]
