"""Very long streams give the right sums, in memory that does not grow with them."""
import json

import pytest

from reporting import causes, sums
from support import ROOT, build, run

SOURCES = ["tests/report/flood.c", *sorted(ROOT.glob("cli/analysis/*.c")),
           *(f"cli/report/{name}.c"
             for name in ("counters", "json", "json_writer", "sentences", "shorten", "statistics",
                          "tables", "terminal"))]
COUNT = 3_000_000


def analyse(variant, kind, count):
    program = build(variant).compile(SOURCES, internal=True, libs=["m", "yajl", "deflate", "zstd"])
    return json.loads(run([program, kind, count], timeout=120).stdout)


def flood(kind):
    analyse("asan", kind, COUNT // 10)
    short, long = analyse("default", kind, COUNT // 3), analyse("default", kind, COUNT)
    assert long["peak_mb"] <= min(short["peak_mb"] + 8, 128)
    return long


def test_millions_of_frames():
    result = flood("frames")
    assert result["frames"] == COUNT
    assert sums(result, "count", "total_ns") == {
        "update": (COUNT, COUNT * 100 + 500), "pass": (COUNT, COUNT * 100)}
    assert [result["frame_time"][key] for key in ("count", "min_ns", "max_ns")] == [
        COUNT - 1, 500, 1500]
    assert [result["gpu_busy"][key] for key in ("count", "min_ns", "max_ns")] == [
        COUNT - 1, 100, 100]
    worst = result["worst_frames"][0]
    assert worst["frame"] == COUNT // 3
    assert ("update", 600, 100) in causes(worst)


def test_a_long_start_up_stays_out_of_the_steady_figures():
    result = analyse("default", "loading", 800_000)
    assert [(row["title"], row["steady_count"]) for row in result["hotspots"]] == [
        ("load", 0), ("update", 399_999)]
    assert causes(result["startup"]) == [("load", 400_000 * 100, 0),
                                         ("untraced", 400_001 * 900, 0), ("other", 100, 0)]


def test_every_shader_differs():
    result = flood("shaders")
    assert sums(result) == {"pass": (COUNT, COUNT * 100, COUNT * 100)}
    assert result["hotspots"][0]["title"] == "pass"


def test_every_name_differs():
    assert sums(flood("names"), "count")["(other)"] == (COUNT - 50_000,)


def test_many_names_with_durations_of_every_size():
    result = analyse("default", "spread", 6_000_000)
    assert result["range_count"] == 50_000 and result["peak_mb"] <= 200
    assert result["ranges"][0]["median_ns"] == pytest.approx(2**11, rel=0.008)


def test_every_scope_has_its_own_thread_and_process():
    assert sums(flood("threads")) == {"job": (COUNT, COUNT * 100, COUNT * 100)}


def test_a_parent_that_comes_too_late_does_not_count_its_children_twice():
    totals = sums(flood("orphans"))
    assert totals["pass"] == (COUNT, COUNT * 100, COUNT * 100)
    assert totals["label"][:2] == (1, COUNT * 1000) and totals["label"][2] <= COUNT * 900


def test_scopes_that_never_end():
    result = flood("unfinished")
    assert result["unfinished"][0]["count"] + result["too_deep"] == COUNT


def test_events_that_make_no_sense():
    result = analyse("asan", "nonsense", COUNT // 5)
    assert result["frames"] and result["hangs"] and len(result["ranges"]) == 10
    assert all(row["min_ns"] <= row["median_ns"] <= row["p99_ns"] <= row["max_ns"]
               for row in result["ranges"])
