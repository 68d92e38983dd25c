"""Traces that other programs write, against Perfetto's trace processor."""
import os

import pytest
from reading import assert_agrees_with_perfetto, read
from report.browser import CHROMIUM_FLAGS
from report.reporting import report, sums
from support import need_programs, run, sql

PAGE = """<p id=text></p><script>
let count = 0;
(function draw() { text.textContent = count; if (++count < 5) requestAnimationFrame(draw); })();
</script>"""


def test_clang(tmp_path):
    need_programs("clang")
    (tmp_path / "a.c").write_text("#include <stdio.h>\nint main(void) { return puts(__func__); }")
    run(["clang", "-c", "-O1", "-ftime-trace", "-ftime-trace-granularity=0", "a.c"], cwd=tmp_path)
    assert_agrees_with_perfetto(tmp_path / "a.json")
    result = report(tmp_path / "a.json")
    assert "Total Frontend" in sums(result)
    assert sum(row["self_ns"] for row in result["hotspots"]) == sums(result)["ExecuteCompiler"][1]


def test_node(tmp_path):
    need_programs("node")
    run(["node", "--trace-events-enabled", "--trace-event-file-pattern", "node.json", "-e",
         "for (const wait of [3, 1, 2]) setTimeout(() => fs.stat('.', () => {}), wait)"],
        cwd=tmp_path)
    trace = assert_agrees_with_perfetto(tmp_path / "node.json")
    assert [name for name, *_ in trace.slices].count("Timeout") == 3


def test_cmake(tmp_path):
    need_programs("cmake")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(a NONE)")
    run(["cmake", ".", "--profiling-format=google-trace", "--profiling-output=cmake.json"],
        cwd=tmp_path)
    assert_agrees_with_perfetto(tmp_path / "cmake.json")


@pytest.mark.parametrize("kind", ["proto", "json"])
def test_chromium(kind, tmp_path):
    """Perfetto shows another clock, so this compares durations alone."""
    need_programs("chromium")
    (tmp_path / "page.html").write_text(PAGE)
    path = tmp_path / "trace"
    run(["chromium", *CHROMIUM_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else []),
         f"--user-data-dir={tmp_path / 'profile'}", "--trace-startup=cc,navigation,loading",
         "--trace-startup-duration=0", f"--trace-startup-format={kind}",
         f"--trace-startup-file={path}", f"--screenshot={tmp_path / 'page.png'}",
         (tmp_path / "page.html").as_uri()], timeout=300)
    rows, = sql(path, "select ifnull(name, '') name, dur from slice where dur > 0")
    ours = [(name, duration) for name, _, duration in read(path).slices if duration > 0]
    assert len(ours) > 100 and sorted(ours) == sorted(tuple(row.values()) for row in rows)
