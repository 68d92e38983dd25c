"""The tree of ranges, and the figures for each name."""
import collections
import math
import random

import pytest

from perfetto.replaying import NAMED, QUEUE, THREAD, Stream
from reporting import paths, report, save, sums, utrace, write_csv


def of_ranges(tmp_path, *ranges):
    stream = Stream()
    queue = stream.track(QUEUE)
    for name, start, end, depth in ranges:
        stream.range(queue, start, end, name, **({} if depth is None else {"depth": depth}))
    return paths(report(save(stream, tmp_path)))


def test_overlapping_children_are_charged_each_moment_once(tmp_path):
    assert of_ranges(tmp_path, ("pass", 100, 200, 0), ("draw", 110, 180, 1), ("draw", 120, 190, 1),
                     ("draw", 130, 140, 1), ("draw", 195, 230, 1)) == {
        "pass": (1, 100, 15), "pass/draw": (4, 185, 115)}


def test_an_overlapping_sibling_takes_no_children(tmp_path):
    ranges = [("a", 100, 200, 1), ("in a", 160, 190, 2), ("b", 150, 300, 1), ("all", 90, 300, 0)]
    assert of_ranges(tmp_path, *ranges) == {
        "all": (1, 210, 10), "all/a": (1, 100, 70), "all/a/in a": (1, 30, 30),
        "all/b": (1, 150, 100)}


def test_a_child_whose_parent_never_comes_is_kept(tmp_path):
    assert of_ranges(tmp_path, ("a", 100, 200, 0), ("orphan", 300, 310, 1), ("a", 400, 450, 0)) == {
        "a": (2, 150, 150), "orphan": (1, 10, 10)}


def test_a_label_that_starts_in_one_command_buffer_and_ends_in_the_next(tmp_path):
    ranges = [("cmd_buffer", 100, 200, 0), ("first", 120, 190, 2), ("label", 110, 350, 1),
              ("cmd_buffer", 300, 400, 1), ("second", 310, 340, 2), ("third", 360, 390, 1)]
    assert of_ranges(tmp_path, *ranges) == {
        "cmd_buffer": (2, 200, 50), "cmd_buffer/label": (1, 240, 20),
        "cmd_buffer/label/first": (1, 70, 70), "cmd_buffer/second": (1, 30, 30),
        "cmd_buffer/third": (1, 30, 30)}


def random_forest(rng, start, end, path, late, expected):
    """The ranges inside start..end. A parent follows its children with the chance `late`."""
    ranges, covered = [], 0
    cuts = sorted(rng.sample(range(start + 1, end), min(rng.randrange(9), end - start - 1)))
    for first, last in zip(cuts[::2], cuts[1::2]):
        own = (*path, rng.choice("abc"))
        children, inside = random_forest(rng, first, last, own, late, expected)
        parent = (own[-1], first, last, len(path))
        ranges += [*children, parent] if rng.random() < late else [parent, *children]
        count, total, alone = expected.get("/".join(own), (0, 0, 0))
        expected["/".join(own)] = (count + 1, total + last - first, alone + last - first - inside)
        covered += last - first
    return ranges, covered


@pytest.mark.parametrize("late", [0, 0.3, 1])
@pytest.mark.parametrize("with_depth", [True, False])
def test_parents_may_follow_their_children(tmp_path, late, with_depth):
    rng, expected, ranges = random.Random(7), {}, []
    for batch in range(60):
        ranges += random_forest(rng, batch * 10**4, (batch + 1) * 10**4, (), late, expected)[0]
    assert len(ranges) > 1000
    ranges = [(*rest, depth if with_depth else None) for *rest, depth in ranges]
    assert of_ranges(tmp_path, *ranges) == expected


def of_rows(tmp_path, rows):
    """Each row is (frame, batch, time, tracepoint)."""
    trace = tmp_path / "rows.csv"
    trace.write_text("".join("{},{},{},{},\n".format(*row) for row in rows))
    return paths(report(trace))


def tied_points(rng, path, now, expected):
    """The (time, tracepoint) of one range. Most share their time with the one before."""
    start = now + rng.choice([0, 0, 5])
    points, covered = [(start, f"start_{path[-1]}")], 0
    for _ in range(rng.randrange(4) if len(path) < 4 else 0):
        name = rng.choice("ab") + str(len(path))
        inner = tied_points(rng, (*path, name), points[-1][0], expected)
        covered += inner[-1][0] - inner[0][0]
        points += inner
    end = points[-1][0] + (rng.choice([0, 0, 5]) if covered else rng.randrange(1, 99))
    old = expected.get("/".join(path), (0, 0, 0))
    expected["/".join(path)] = (old[0] + 1, old[1] + end - start, old[2] + end - start - covered)
    return [*points, (end, f"end_{path[-1]}")]


def test_ranges_that_span_batches_and_share_timestamps(tmp_path):
    rng, expected, rows, now, batch = random.Random(3), {}, [], 1000, 0
    for frame in range(200):
        for now, name in tied_points(rng, ("all",), now, expected):
            batch += rng.random() < 0.3
            rows.append((frame, batch, now, name))
    assert of_rows(tmp_path, rows) == expected


@pytest.mark.parametrize("draws, per_frame", [(120_000, 120_000), (30, 10)])
def test_the_first_range_of_a_name_holds_its_children(tmp_path, draws, per_frame):
    rows = [(0, 0, 10, "start_all"), (0, 0, 15, "start_pass")]
    for i in range(draws):
        rows += [(i // per_frame, 0, 20 + 10 * i, "start_draw"),
                 (i // per_frame, 0, 27 + 10 * i, "end_draw")]
    frame, end = rows[-1][0], 20 + 10 * draws
    rows += [(frame, 0, end, "end_pass"), (frame, 0, end + 1, "end_all")]
    assert of_rows(tmp_path, rows) == {
        "all": (1, 10 * draws + 11, 6), "all/pass": (1, 10 * draws + 5, 3 * draws + 5),
        "all/pass/draw": (draws, 7 * draws, 7 * draws)}


def test_time_that_runs_backwards_does_not_stall_the_report(tmp_path):
    rows = [(0, 0, 1, "start_never_ended")]
    for time in range(3_000_000, 0, -10):
        rows += [(0, 0, time, "start_draw"), (0, 0, time + 5, "end_draw")]
    assert of_rows(tmp_path, rows) == {"draw": (300_000, 1_500_000, 1_500_000)}


def test_two_copies_of_the_library_share_a_thread(tmp_path):
    stream = Stream()
    program, layer = (stream.track(THREAD, "main", uuid=5, tid=7) for _ in range(2))
    for start in (1000, 2000):
        stream.scope(layer, start + 10, start + 40, "vkQueueSubmit")
    for start in (1000, 2000):
        stream.scope(program, start, start + 100, "render")
    assert paths(report(save(stream, tmp_path))) == {
        "render": (2, 200, 140), "render/vkQueueSubmit": (2, 60, 60)}


def test_one_entry_for_each_name_and_domain(tmp_path):
    stream = Stream()
    queue, named = stream.track(QUEUE), stream.track(NAMED, "loader")
    stream.range(queue, 100, 200, "blur", depth=0)
    stream.range(queue, 120, 150, "blur", depth=1)
    stream.scope(named, 10, 15, "blur")
    stream.scope(stream.track(THREAD), 10, 12, "blur")
    rows = report(save(stream, tmp_path))["ranges"]
    assert [(row["domain"], row["count"], row["total_ns"], row["self_ns"]) for row in rows] == [
        ("gpu", 2, 130, 100), ("cpu", 2, 7, 7)]


def test_formatted_scopes_are_grouped_by_their_format(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    for size in range(1, 6):
        stream.scope(thread, size * 100, size * 101, f"upload {size}", format="upload %u",
                     format_id=1)
    assert sums(report(save(stream, tmp_path))) == {"upload %u": (5, 15, 15)}


def test_recursion_past_the_depth_limit_keeps_its_sums(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    for time in range(1, 2001):
        stream.add("begin" if time <= 1000 else "end", thread, time, name="walk")
    result = report(save(stream, tmp_path))
    assert sums(result) == {"walk": (1000, 1000**2, 1999)}
    assert result["merged"] and len(result["tree"]) == 128


@pytest.mark.parametrize("count, spread", [
    (1, 3), (2, 3), (101, 3), (16384, 3), (16385, 3), (60000, 3), (60000, 0.1)])
def test_percentiles_are_exact_or_within_one_percent(tmp_path, count, spread):
    rng = random.Random(count)
    values = [round(rng.lognormvariate(9, spread)) for _ in range(count)]
    result = report(write_csv(tmp_path / "t.csv", [[("draw", value) for value in values]]))
    *got, exact = sums(result, "min_ns", "max_ns", "median_ns", "p99_ns", "exact")["draw"]
    values.sort()
    ranked = [values[math.ceil(count * percent / 100) - 1] for percent in (50, 99)]
    assert exact == (count <= 16384)
    assert got[:2] == [values[0], values[-1]]
    assert got[2:] == pytest.approx(ranked, rel=0 if exact else 0.008)


@pytest.fixture
def sizes(tmp_path):
    frame = [("pass width=8, height=4", 100), ("pass width=8, height=2", 30), ("pass width=8", 7),
             ("blit", 1)]
    return write_csv(tmp_path / "sizes.csv", [frame, frame])


def test_by_splits_ranges_by_their_arguments(sizes):
    rows = report(sizes, "--by", "width,height")["ranges"]
    assert [(row["name"], row.get("by"), row["total_ns"]) for row in rows] == [
        ("cmd_buffer", None, 276), ("pass", {"width": "8", "height": "4"}, 200),
        ("pass", {"width": "8", "height": "2"}, 60), ("pass", {"width": "8"}, 14),
        ("blit", None, 2)]
    assert " pass height=2 width=8\n" in utrace("report", "--by=height", "--by=width", sizes).stdout


def test_by_names_the_arguments_that_there_are(sizes):
    done = utrace("report", "--by", "widht", sizes)
    assert "has the argument 'widht'; there are width, height" in done.stderr


def test_top_keeps_the_longest_with_their_parents(tmp_path):
    trace = write_csv(tmp_path / "t.csv", [[(f"pass{i}", 10 + i) for i in range(100)]])
    assert len(report(trace)["ranges"]) == 101
    result = report(trace, "--top", "3")
    assert list(sums(result)) == ["cmd_buffer", "pass99", "pass98"]
    assert list(paths(result)) == ["cmd_buffer", "cmd_buffer/pass99", "cmd_buffer/pass98"]
    assert "and 98 more" in utrace("report", "--top", "3", trace).stdout


def test_names_past_the_limit_are_merged_and_keep_their_time(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    for number in range(50_010):
        stream.scope(thread, number * 10, number * 10 + 3, f"job {number}")
    result = report(save(stream, tmp_path))
    counts = collections.Counter(row["count"] for row in result["ranges"])
    assert result["merged"] and counts == {1: 50_000, 10: 1}
    assert sums(result)["(other)"] == (10, 30, 30)
