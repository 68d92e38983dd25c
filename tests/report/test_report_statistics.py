"""What the report derives from pipeline statistics, GPU memory and counters."""
import random
import re

import pytest

from perfetto.replaying import COUNTER, QUEUE, THREAD, Stream
from reporting import HOSTILE, MS, report, save, utrace
from explaining import MB, allocate, explained, frames_of, set_counter, transferring

FRAMES = 400


def rows_of(text, heading):
    """The cells of a table, down to the next empty line."""
    lines = text[text.index(heading):].split("\n\n")[0].splitlines()[1:]
    return [re.split(r"\s{2,}", line.strip()) for line in lines]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return save(explained(), tmp_path_factory.mktemp("explained"))


def test_a_read_back_after_the_last_frame_is_not_called_start_up(tmp_path):
    stream = transferring()
    stream.scope(stream.thread, 202 * MS, 203 * MS, "screenshot", role="transfer",
                 **{"size:uint:bytes": MB})
    rows = rows_of(utrace("report", save(stream, tmp_path)).stdout, "Transfers")
    assert rows[-1] == ["0.977 GB/s", "1 MB", "1", "CPU screenshot (only at the start or end)"]


def test_figures_that_follow_from_statistics(trace):
    scene, blur, split = report(trace)["statistics"]
    assert scene == {
        "title": "render_pass 1000x500", "steady": True, "count": 19, "time_ns": 19 * 4 * MS,
        "pixels": 19 * 1000 * 500 * 2, "input_vertices": 19 * 3000,
        "vertex_invocations": 19 * 2000, "clipping_invocations": 19 * 1000,
        "clipping_primitives": 19 * 750, "fragment_invocations": 19 * 2_500_000,
        "overdraw": 2.5, "clipped": 0.25, "ns_per_pixel": 4, "ns_per_invocation": 1.6,
        "busiest_stage": "fragment"}
    assert (blur["ns_per_invocation"], blur["busiest_stage"]) == (0.125, "compute")
    assert "overdraw" not in blur and "clipped" not in blur
    assert "clipped" not in split and split["busiest_stage"] == "vertex"


def test_transfers_get_a_rate_by_their_role_and_their_unit(tmp_path):
    trace = save(transferring(), tmp_path)
    common = {"steady": True, "count": 19, "bytes": 19 * MB}
    assert report(trace)["transfers"] == [
        {**common, "title": "upload mesh", "domain": "cpu", "time_ns": 38 * MS,
         "bytes_per_second": 500 * MB},
        {**common, "title": "copy_buffer", "domain": "gpu", "time_ns": 19 * MS,
         "bytes_per_second": 1000 * MB},
        {**common, "title": "fill_buffer", "domain": "gpu", "time_ns": 0, "bytes": 19 * 4}]
    assert rows_of(utrace("report", trace).stdout, "Transfers") == [
        ["500 MB/s", "1 MB", "19", "CPU upload mesh"],
        ["0.977 GB/s", "1 MB", "19", "GPU copy_buffer"],
        ["-", "4 bytes", "19", "GPU fill_buffer"]]


def test_the_tables_in_the_terminal(trace):
    text = utrace("report", trace).stdout
    assert [" ".join(row) for row in rows_of(text, "Statistics of one call")[:2]] == [
        "2.50x 4 ns 3000 25% 2.5 M fragment 1.6 ns render_pass 1000x500",
        "- - - - 16 M compute 125 ps compute blur"]
    assert rows_of(text, "Compiled shaders") == [["48", "12", "-", "blur: CS"],
                                                 ["90", "-", "7", "000000ff: VS"]]
    assert rows_of(text, "Counters") == [["20", "-5", "4.5", "14", "14", "enemies"],
                                         ["1", "0.00125", "0.00125", "0.00125", "0.00125", "error"]]
    assert rows_of(text, "GPU memory\n") == [
        ["24 MB", "16 MB", "heap"],
        ["Over its budget, where allocations may be slow or fail."],
        ["peak", "objects", "Largest allocations"], ["16 MB", "2", "terrain (image)"],
        ["8 MB", "1", "unnamed memory"]]


def test_only_the_picked_frames_count(trace):
    result = report(trace, "--frames", "12:14")
    assert result["statistics"][0]["count"] == 3
    assert [[row[key] for key in ("name", "count", "min", "mean", "max", "last")]
            for row in result["counters"]] == [["enemies", 3, 7, 8, 9, 9],
                                               ["error", 0, *[0.00125] * 4]]
    heap, = result["gpu_memory"]["heaps"]
    assert (heap["peak_bytes"], heap["over_budget"]) == (16 * MB, False)
    assert [(group["name"], group["peak_bytes"]) for group in
            result["gpu_memory"]["allocations"]] == [("terrain", 16 * MB)]


def test_ranges_without_statistics_do_not_dilute_the_others(tmp_path):
    stream = Stream()
    queue = stream.track(QUEUE, "graphics")
    for i in range(300_000):  # more than one round of the analysis
        counted = {"fragment_invocations:uint": 300} if i % 100 == 0 else {}
        stream.range(queue, MS + i * 1000, MS + i * 1000 + (200 if counted else 900), "render_pass",
                     role="pass", depth=0, **({"width:uint": 10, "height:uint": 10}), **counted)
    row, = report(save(stream, tmp_path))["statistics"]
    assert (row["count"], row["overdraw"], row["ns_per_pixel"]) == (3000, 3, 2)


def noise(frame):
    return random.Random(frame).randrange(300)


# The megabytes in use in each frame, and the growth in megabytes a frame that is to be reported.
SHAPES = {
    "leak": (lambda frame: 100 + frame, 1),
    "small leak on a large heap": (lambda frame: 4000 + frame / 1024, 1 / 1024),
    "leak in blocks": (lambda frame: 256 * (1 + frame // 45), 256 / 45),
    "leak after loading": (lambda frame: min(frame, 40) * 50 + frame, 1),
    "leak after a spike": (lambda frame: 9000 if frame < 30 else 100 + frame, 1),
    "level": (lambda frame: 100, 0),
    "loading to 30%": (lambda frame: min(frame, 120), 0),
    "loading to 70%": (lambda frame: min(frame, 280), 0),
    "loading to 90%": (lambda frame: min(frame, 360), 0),
    "a cache that fills": (lambda frame: 1000 * (1 - 0.99 ** frame), 0),
    "two late steps": (lambda frame: 100 + 50 * (frame > 250) + 50 * (frame > 380), 0),
    "loading that starts late": (lambda frame: 100 + max(frame - 330, 0), 0),
    "noise": (lambda frame: 100 + noise(frame), 0),
    **{f"collected every {period} frames": (lambda frame, period=period: 100 + frame % period, 0)
       for period in (20, 134, 200)},
}


@pytest.mark.parametrize("has_frames", [True, False])
def test_growth_is_told_from_loading(tmp_path, has_frames):
    stream = Stream()
    heaps = {name: stream.track(COUNTER, f"GPU memory: {name}") for name in [*SHAPES, "churn"]}
    for frame, start in frames_of(stream, FRAMES, marked=has_frames):
        for name, (megabytes, _) in SHAPES.items():
            set_counter(stream, heaps[name], start, round(megabytes(frame) * MB))
        set_counter(stream, heaps["churn"], start, (1100 + frame) * MB)
        set_counter(stream, heaps["churn"], start + 5 * MS, (100 + frame) * MB)
    for heap in heaps.values():
        set_counter(stream, heap, start + 500 * MS, 0)

    found = report(save(stream, tmp_path))["gpu_memory"]["heaps"]
    assert {heap["name"]: heap.get("growth_bytes_per_second", 0) / MB / 100 for heap in found} == {
        "churn": pytest.approx(1, rel=0.05),
        **{name: pytest.approx(growth, rel=0.2) for name, (_, growth) in SHAPES.items()}}


def test_events_of_several_threads_are_put_in_order(tmp_path):
    stream = Stream()
    early, late = stream.track(THREAD, "loader"), stream.track(THREAD, "main")
    counter = stream.track(COUNTER, "queue length")
    for i in range(1, 4):
        allocate(stream, late, i * 10 * MS + MS, i, 0, "image", "tile")
        set_counter(stream, counter, (10 - i) * MS, i)
    for i in range(1, 4):
        allocate(stream, early, i * 10 * MS, i, MB, "image", "tile")
    result = report(save(stream, tmp_path))
    assert [group["peak_bytes"] for group in result["gpu_memory"]["allocations"]] == [MB]
    assert result["counters"][0]["last"] == 1


def test_names_stay_text_and_wild_values_are_safe(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD, "main")
    stream.scope(thread, MS, 9 * MS, "work")
    for i, name in enumerate(HOSTILE, 1):
        allocate(stream, thread, i * MS, i, MB, name, name)
        for track in (stream.track(COUNTER, name), stream.track(COUNTER, f"GPU memory: {name}")):
            for value in ("nan", "inf", 1e308, 1e308, 5):
                set_counter(stream, track, i * MS, value)
    trace = save(stream, tmp_path)
    result = report(trace)
    assert set(HOSTILE) <= {row["name"] for row in result["counters"]}
    assert {heap["name"] for heap in result["gpu_memory"]["heaps"]} == set(HOSTILE)
    assert not re.search("[\x1b\x07\x9b]", utrace("report", "--top", 99, trace).stdout)
