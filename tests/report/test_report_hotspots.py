"""Hotspots: how GPU work is split and named, and that each moment is charged to one of them."""
import random

import pytest

from perfetto.replaying import QUEUE, THREAD, Stream
from programs import DRIVER, INTERPOSER, PROGRAM, Program, compute, hotspots, label, render_pass
from reporting import MS, paths, report, save, sums, utrace

HINT = "A program names its work with debug labels"
A, B = "3fa2c1d011111111", "77e0b94422222222"


def titles(tmp_path, *work):
    program = Program()
    program.submit(*work)
    result = program.report(tmp_path)
    return [row["title"] for row in result["hotspots"]], HINT in program.text()


@pytest.mark.parametrize("work, title, hinted", [
    (label("shadows", render_pass(5, 2048, 2048, shader=A, shader_name="depth")),
     "shadows > render_pass 2048x2048", False),
    (render_pass(5, shader=A, shader_name="tonemap.frag", attachments="screen"),
     "render_pass tonemap.frag 64x32", False),
    (render_pass(5, shader=A, shader_name="", attachments="albedo+normals"),
     "render_pass albedo+normals 64x32", False),
    (render_pass(5, shader=A, color_formats="R8_UNORM", depth_format="D16_UNORM"),
     "render_pass 3fa2c1d0 64x32 R8_UNORM+D16_UNORM", True),
    (render_pass(5, shader="0" * 16, color_formats="R8_UNORM", depth_format="UNDEFINED"),
     "render_pass 64x32 R8_UNORM", True),
    (render_pass(5, shader="0" * 16, color_formats="RGBA8", depth_format="NONE"),
     "render_pass 64x32 RGBA8", True),
    (compute(5, shader=A, pipeline="blur"), "compute blur", False),
    (compute(5, shader=A, local_size_x=8, local_size_y=4, local_size_z=1),
     "compute 3fa2c1d0 8x4x1", True),
    (label("post", label("bloom", compute(5, shader=A, shader_name="blur"))),
     "post > bloom > compute blur", False),
    (label("blur", compute(5, shader=A, shader_name="blur")), "blur > compute", False),
    (label("cmd_buffer_annotation", compute(5, shader=A)), "(unnamed label) > compute 3fa2c1d0",
     True),
    (compute(5, shader=A, shader_name="blur() 3fa2c1d0"), "compute blur() 3fa2c1d0", True),
    (compute(5, shader=A, shader_name="compute"), "compute 3fa2c1d0", True),
    (render_pass(5, shader=A, labels="terrain, sky"), "render_pass 64x32 [terrain, sky]", False),
])
def test_takes_the_best_name_there_is(tmp_path, work, title, hinted):
    assert titles(tmp_path, work) == ([title], hinted)


def test_a_hash_beside_a_name_is_explained_too(tmp_path):
    program = Program()
    several = {"shaders": "11111111+22222222", "pipelines:uint": 2}
    program.submit(render_pass(7, shader=A, shader_name="vs+fs", shaders=A[:8]),
                   render_pass(3, shader=B, shader_name="vs+fs", **several))
    note, = program.report(tmp_path)["notes"]
    assert note.startswith(HINT)
    assert note.endswith("under its hash. The pass 77e0b944 draws with 11111111+22222222.")


@pytest.mark.parametrize("between, notes", [(20, 0), (30, 1)])
def test_much_time_between_ranges_is_explained(tmp_path, between, notes):
    program = Program()
    program.submit(("layer", between, {"role": "label"}, compute(100 - between)))
    assert [note[:23] for note in program.report(tmp_path)["notes"]] == [
        "The time between ranges"] * notes


def test_work_is_split_by_shader_and_size_while_ranges_keep_their_names(tmp_path):
    program = Program()
    for _ in range(3):
        program.submit(compute(10, shader=A, shader_name="a", groups_x=random.random()),
                       compute(30, shader=B, shader_name="b"), render_pass(7, 8, 8),
                       render_pass(20, 16, 16), ("copy_buffer", 2, {"role": "transfer"}))
    result = program.report(tmp_path)
    assert hotspots(result) == [("compute b", 3, 90), ("render_pass 16x16", 3, 60),
                                ("compute a", 3, 30), ("render_pass 8x8", 3, 21),
                                ("copy_buffer", 3, 6)]
    assert paths(result)["cmd_buffer/compute"] == sums(result)["compute"] == (6, 120, 120)
    assert [row["title"] for row in program.report(tmp_path, "--top", 1)["hotspots"]] == [
        "compute b"]


def test_two_shaders_under_one_label_are_told_apart(tmp_path):
    found, _ = titles(tmp_path, label("frame", render_pass(9, shader=A), render_pass(5, shader=B)))
    assert found == ["frame > render_pass 3fa2c1d0 64x32", "frame > render_pass 77e0b944 64x32"]


def test_a_named_pass_stays_whole_when_its_pipelines_change(tmp_path):
    passes = [render_pass(5, shader=shader, **{"pipelines:uint": 3}) for shader in (A, B)]
    assert titles(tmp_path, label("scene", *passes))[0] == ["scene > render_pass 64x32"]


def test_a_pass_with_very_many_sizes_stays_whole(tmp_path):
    passes = [render_pass(5, width, shader=A, shader_name="spinner") for width in range(1, 30)]
    assert titles(tmp_path, *passes)[0] == ["render_pass spinner"]


@pytest.mark.parametrize("layers, shown", [(1, False), (5, True)])
def test_a_shader_that_labels_scatter_is_summed_too(tmp_path, layers, shown):
    program = Program()
    program.submit(label("output", compute(15, shader=B, shader_name="softmax")), *(
        label(f"layer {i}", compute(10, shader=A, shader_name="matmul")) for i in range(layers)))
    result = program.report(tmp_path)
    assert hotspots(result)[0] == ("output > compute softmax", 1, 15)
    assert {"name": "matmul", "count": layers, "self_ns": 10 * layers} in result["shaders"]
    assert ("over all labels\n    76.9%     50 ns         5  matmul\n" in program.text()) == shown


def test_labels_that_count_are_one_hotspot_and_indexed_ones_are_not(tmp_path):
    program = Program()
    for frame in range(30):
        program.submit(label(f"frame {frame}", *(label(f"cascade {index}", compute(1 + index))
                                                 for index in range(20))))
    assert hotspots(program.report(tmp_path))[:2] == [
        ("frame # > cascade 19 > compute", 30, 600), ("frame # > cascade 18 > compute", 30, 570)]


def test_a_label_that_wraps_every_pass_names_none(tmp_path):
    work = compute(9, shader=A), render_pass(5, shader=B), render_pass(3, 8, shader_name="deband")
    assert titles(tmp_path, *(label("pass_run", one) for one in work)) == ([
        "pass_run > compute 3fa2c1d0", "pass_run > render_pass 77e0b944 64x32",
        "pass_run > render_pass deband 8x32"], True)


def test_secondary_command_buffers_and_untimed_commands(tmp_path):
    program = Program()
    secondary = ("secondary_cmd_buffer", 0, {"role": "container"}, compute(5, pipeline="x"))
    program.submit(label("l", compute(5, pipeline="x"), secondary), ("barriers", 0, {}))
    program.submit(("cmd_buffer", 3, {"role": "container"}))
    assert hotspots(program.report(tmp_path)) == [("l > compute x", 2, 10), ("cmd_buffer", 1, 3)]


def test_a_trace_without_gpu_work_has_the_hotspots_of_its_scopes(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    stream.add("begin", thread, 10, name="load")
    stream.scope(thread, 20, 90, "parse")
    stream.add("end", thread, 100)
    assert hotspots(report(save(stream, tmp_path))) == [("load > parse", 1, 70), ("load", 1, 20)]


def pipelined_csv(path, frames):
    """A heavy dispatch and three with a fiftieth of its work, whose starts wait for nothing. Each
    command buffer also starts while the last one runs."""
    lines = []
    for frame in range(frames):
        done = 10_000 + frame * 53_000
        top = done - 5000 * bool(frame)
        lines.append(f"{frame},0,{top},start_cmd_buffer,")
        for name, work in [("heavy", 50_000), *[("light", 1000)] * 3]:
            done += work
            lines += [f"{frame},0,{top},start_{name},", f"{frame},0,{done},end_{name},"]
        lines.append(f"{frame},0,{done},end_cmd_buffer,")
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_pipelined_gpu_is_charged_for_what_it_was_finishing(tmp_path):
    result = report(pipelined_csv(tmp_path / "t.csv", 10))
    assert hotspots(result) == [("heavy", 10, 500_000), ("light", 30, 30_000)]
    assert sums(result)["light"] == (30, 10 * 156_000 + 27 * 5000, 30_000)
    assert "5.7%     171 us    light\n" in utrace("report", tmp_path / "t.csv").stdout
    busy = result["gpu_busy"]
    assert (busy["total_ns"], busy["min_ns"], busy["max_ns"]) == (530_000, 53_000, 53_000)


@pytest.mark.parametrize("seed", range(3))
def test_each_moment_goes_to_the_range_that_ends_first(tmp_path, seed):
    rng, stream, ranges, start = random.Random(seed), Stream(), [], 1
    queue = stream.track(QUEUE)
    for _ in range(1500):
        start += rng.choice([0, 1, 5, 40])
        ranges.append((start + rng.randrange(1, 60), len(ranges), start, rng.choice("abcd")))
        stream.range(queue, start, ranges[-1][0], ranges[-1][3], depth=0)
    owners = {}
    for end, _, start, name in sorted(ranges, reverse=True):
        owners.update(dict.fromkeys(range(start, end), name))
    result = report(save(stream, tmp_path))
    moments = list(owners.values())
    assert sums(result, "self_ns") == {name: (moments.count(name),) for name in "abcd"}
    assert result["gpu_busy"]["total_ns"] == len(owners)


def test_idle_time_in_a_label_around_submits_is_charged_to_nothing(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE)
    stream.range(queue, 100, 10**6, "level", depth=0)
    for number in range(1, 600):
        stream.range(queue, number * 1000, number * 1000 + 10, "cmd_buffer", depth=1,
                     role="container")
    result = report(save(stream, tmp_path))
    assert hotspots(result) == [("level > cmd_buffer", 599, 5990)]
    assert result["gpu_busy"]["total_ns"] == 5990


def traced_twice(level, covered, shift=0, **track):
    """Ten frames with a pass of 4 ms, which another level also traces, or `covered` of it."""
    program = Program()
    other = program.track(QUEUE, "other", level=level, **track)
    for frame in range(10):
        start = program.now + shift
        program.submit(render_pass(4 * MS))
        if level == DRIVER:
            program.stream.range(other, start, start + 4 * MS, "cmd_buffer", depth=0,
                                 role="container")
        program.stream.range(other, start, start + covered, "tiles", depth=int(level == DRIVER))
        for number in range(3 * (level == DRIVER)):
            program.stream.add("frame", other, start + number, frame=3 * frame + number)
        program.sleep(10 * MS)
        program.present()
    return program


@pytest.mark.parametrize("options", [{}, {"shift": 5 * MS, "estimated": 1}])
def test_a_drivers_track_is_shown_and_not_counted_again(tmp_path, options):
    program = traced_twice(DRIVER, 3 * MS, **options)
    result = program.report(tmp_path)
    assert (result["frames"], result["gpu_busy"]["total_ns"]) == (10, 40 * MS)
    assert hotspots(result) == [("render_pass 64x32", 10, 40 * MS)]
    ranges = sums(result)
    assert (ranges["cmd_buffer"], ranges["tiles"]) == ((10, 40 * MS, 0), (10, 30 * MS, 0))
    assert [(row["name"], row["track_self_ns"]) for row in result["tree"] if "counted" in row] == [
        ("cmd_buffer", 10 * MS), ("tiles", 30 * MS)]
    assert "The same work on other, not counted again\n" in program.text()


@pytest.mark.parametrize("covered, expected", [
    (3 * MS, [("tiles", 10, 30 * MS), ("(outside the program's own ranges)", 0, 10 * MS)]),
    (1 * MS, [("render_pass 64x32", 10, 40 * MS)])])
def test_an_engines_ranges_are_counted_where_they_cover_most_work(tmp_path, covered, expected):
    result = traced_twice(PROGRAM, covered).report(tmp_path)
    assert (hotspots(result), result["gpu_busy"]["total_ns"]) == (expected, 40 * MS)
    assert sums(result, "count")["tiles"] == sums(result, "count")["cmd_buffer"] == (10,)


@pytest.mark.parametrize("start, length, busy, options", [
    (5 * MS, 1 * MS, 50, {}),  # after the engine's work
    (0, 9 * MS, 90, {}),  # all through it, and for longer
    (MS, 2 * MS, 40, {}),  # within it
    (5 * MS, 1 * MS, 50, {"shift": 6 * MS, "estimated": 1})])
def test_an_engines_ranges_hide_no_other_apis_work(tmp_path, start, length, busy, options):
    program = Program()
    engine = program.track(QUEUE, "engine", level=PROGRAM, estimated=options.get("estimated", 0))
    opencl = program.track(QUEUE, "OpenCL queue 0.0", level=INTERPOSER)
    for frame in range(10):
        now, shift = program.now, options.get("shift", 0)
        program.submit(render_pass(4 * MS))
        program.stream.range(engine, now + shift, now + shift + 4 * MS, "tiles", depth=0)
        program.stream.range(opencl, now + start, now + start + length, "kernel", depth=0)
        program.sleep(12 * MS)
        program.present()
    result = program.report(tmp_path)
    assert sorted(row[:2] for row in hotspots(result)) == [("kernel", 10), ("tiles", 10)]
    assert sums(result)["kernel"] == (10, 10 * length, 10 * length)
    assert result["gpu_busy"]["total_ns"] == busy * MS


@pytest.mark.parametrize("level, shift, busy", [(DRIVER, 5 * MS, 80), (INTERPOSER, MS, 50)])
def test_other_work_on_another_track_is_counted(tmp_path, level, shift, busy):
    result = traced_twice(level, 4 * MS, shift).report(tmp_path)
    assert sorted(hotspots(result)) == [("render_pass 64x32", 10, 40 * MS), ("tiles", 10, 40 * MS)]
    assert result["gpu_busy"]["total_ns"] == busy * MS


def test_by_says_which_argument_no_range_has(tmp_path):
    program = Program()
    program.submit(render_pass(5, pipeline=""))
    program.report(tmp_path)
    assert "has a value for the" in utrace("report", "--by=pipeline", program.trace).stderr
    assert "has the argument 'shader'" in utrace("report", "--by=shader", program.trace).stderr
