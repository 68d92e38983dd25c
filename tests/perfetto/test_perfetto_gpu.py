"""GPU events in the file, as Perfetto's trace processor sees them."""
import random

import pytest

from perfetto_queries import rows, tree, value
from replaying import QUEUE, Stream

LANES = ("select s.name, t.name as lane from gpu_slice s join gpu_track t on t.id = s.track_id "
         "order by ts, depth")


def test_ranges_nest_and_keep_their_fields(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx")
    stream.range(queue, 100, 200, "cmd_buffer", depth=0)
    stream.range(queue, 100, 200, "render_pass", depth=1, frame=4, submission=7, width=640)
    stream.add("instant", queue, 150, name="tile", depth=2)
    stream.add("frame", queue, 200, frame=4)
    trace = stream.write(tmp_path)
    assert tree(trace, "gpu_slice") == [
        ("cmd_buffer", 100, 100, None), ("render_pass", 100, 100, "cmd_buffer"),
        ("tile", 150, 0, "render_pass")]
    assert rows(trace, "select key, string_value, submission_id, pid from gpu_slice s join args "
                       "on args.arg_set_id = s.arg_set_id join process using (upid) "
                       "where s.name = 'render_pass' and string_value not null order by key") == [
        ("utrace.depth", "1", 7, 100), ("utrace.frame", "4", 7, 100), ("width", "640", 7, 100)]
    assert rows(trace, "select ts from slice where category = 'utrace.frame'") == [(200,)]


def test_queues_of_the_same_name_stay_apart(tmp_path):
    stream = Stream()
    for i, pid in enumerate([100, 100, 200, 0]):
        stream.range(stream.track(QUEUE, "gfx", pid=pid), 10 + i, 100 - i, "work", depth=0)
    assert [lane for _, lane in rows(stream.write(tmp_path), LANES)] == [
        "gfx (game 100)", "gfx #2 (game 100)", "gfx (game 200)", "gfx"]


def test_a_pipelined_range_is_drawn_from_the_end_of_the_one_before(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx", pid=0)
    stream.range(queue, 100, 200, "a", depth=0)
    stream.range(queue, 100, 190, "heavy", depth=1)
    stream.range(queue, 101, 200, "light", depth=1)
    stream.range(queue, 150, 300, "b", depth=0)
    stream.add("instant", queue, 151, name="mark", depth=1)
    stream.range(queue, 160, 290, "b child", depth=1)
    trace = stream.write(tmp_path)
    assert rows(trace, "select name, ts, dur, extract_arg(arg_set_id, 'utrace.overlap_ns') "
                       "from gpu_slice order by ts, name") == [
        ("a", 100, 100, None), ("heavy", 100, 90, None), ("light", 190, 10, "89"),
        ("b", 200, 100, "50"), ("b child", 200, 90, "40"), ("mark", 200, 0, "49")]
    assert {lane for _, lane in rows(trace, LANES)} == {"gfx"}


def test_work_after_a_label_from_an_earlier_command_buffer_keeps_its_start(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx", pid=0)
    stream.range(queue, 100, 150, "first", depth=0, role="container")
    stream.range(queue, 110, 210, "label", depth=1, role="label")
    stream.range(queue, 200, 300, "second", depth=1, role="container")
    stream.range(queue, 220, 300, "pass", depth=1, role="pass")
    assert rows(stream.write(tmp_path), "select ts, dur from gpu_slice where name = 'pass'") == [
        (220, 80)]


def test_a_range_that_overtakes_another_takes_its_children_to_another_lane(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx", pid=0)
    stream.range(queue, 100, 300, "a", depth=0)
    stream.range(queue, 110, 120, "a child", depth=1)
    stream.range(queue, 150, 200, "b", depth=0)
    stream.range(queue, 160, 180, "b child", depth=1)
    stream.range(queue, 165, 170, "b's overtaking child", depth=1)
    stream.range(queue, 300, 400, "c", depth=0)
    trace = stream.write(tmp_path)
    assert tree(trace, "gpu_slice") == [
        ("a", 100, 200, None), ("a child", 110, 10, "a"), ("b", 150, 50, None),
        ("b child", 160, 20, "b"), ("b's overtaking child", 165, 5, None), ("c", 300, 100, None)]
    assert [lane for _, lane in rows(trace, LANES)] == [
        "gfx", "gfx", "gfx lane 2", "gfx lane 2", "gfx lane 3", "gfx"]


def test_parent_that_follows_its_children_adopts_them(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx")
    for start in (100, 200):
        stream.range(queue, start + 10, start + 20, "first", depth=1)
        stream.range(queue, start + 30, start + 40, "second", depth=1)
        stream.range(queue, start, start + 50, "frame", depth=0)
    assert [(name, parent) for name, _, _, parent in tree(stream.write(tmp_path))] == 2 * [
        ("frame", None), ("first", "frame"), ("second", "frame")]


def test_ranges_without_depth_nest_by_time(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx")
    for start, end, name in [(10, 50, "a"), (20, 30, "b"), (30, 50, "c"), (40, 60, "overlap")]:
        stream.range(queue, start, end, name)
    assert tree(stream.write(tmp_path)) == [
        ("a", 10, 40, None), ("b", 20, 10, "a"), ("c", 30, 20, "a"), ("overlap", 40, 20, None)]


@pytest.mark.parametrize("late_share", [0, 0.3])
def test_no_range_lies_under_a_stranger(tmp_path, late_share):
    """A range's name is its path, so that of an ancestor is a prefix of it."""
    generator = random.Random(1)
    stream = Stream()
    queue = stream.track(QUEUE, "gfx")
    made = set()

    def add(path, start, end, depth):
        made.add((path, start, end - start))
        is_late = depth == 0 and generator.random() < late_share
        if not is_late:
            stream.range(queue, start, end, path, depth=depth)
        starts = sorted(generator.randrange(start, end) for _ in range(3 if depth < 3 else 0))
        for i, child in enumerate(starts):
            add(f"{path}{i}/", child, generator.randrange(child, end) + 1, depth + 1)
        if is_late:
            stream.range(queue, start, end, path, depth=depth)

    for i in range(100):
        add(f"{i}/", 1000 * i, 1000 * i + generator.randrange(100, 1000 if late_share else 2500), 0)
    trace = stream.write(tmp_path)
    found = tree(trace, "gpu_slice")
    assert set(rows(trace, "select name, ts - early, dur + early from (select *, coalesce(cast("
                           "extract_arg(arg_set_id, 'utrace.overlap_ns') as int), 0) as early "
                           "from gpu_slice)")) == made
    nested = [(name, parent) for name, _, _, parent in found if parent]
    assert len(nested) > 1000
    assert [pair for pair in nested if not pair[0].startswith(pair[1])] == []


def test_hang_and_estimated_clock_are_marks_of_the_queue(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "gfx", estimated=1)
    stream.range(queue, 10, 20, "work", depth=0)
    stream.add("hang", queue, 30, name="GPU hang", label="shadows")
    trace = stream.write(tmp_path)
    assert rows(trace, "select category, s.name, extract_arg(arg_set_id, 'debug.label') from "
                       "slice s join process_track t on t.id = s.track_id order by ts") == [
        ("utrace.estimated_clock", "GPU clock estimated", None),
        ("utrace.hang", "GPU hang", "shadows")]
    assert value(trace, "select description from gpu_track").startswith("Estimated clock")
    assert value(trace, "select count(*) from gpu_slice") == 1
