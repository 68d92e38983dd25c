"""Pipeline statistics of known scenes. play() checks that pixels, results and errors are unchanged.
"""
import re

import pytest

from opengl_runs import play, record

ON = {"UTRACE_STATISTICS": "1"}
GROUP = 32  # invocations


def counts(trace, name, key):
    found = [trace.args[row["arg_set_id"]].get(key) for row in trace.named(name)]
    return [value and int(value) for value in found]


@pytest.mark.parametrize("driver", ["llvmpipe", "zink"])
def test_passes_and_dispatches(tmp_path, driver):
    trace = play(tmp_path, "counted", driver, ON)
    trace.assert_complete()
    assert counts(trace, "render_pass", "input_vertices") == [0, 3, 9] * 2
    assert counts(trace, "render_pass", "input_primitives") == [0, 1, 3] * 2
    assert counts(trace, "compute", "compute_invocations") == [3 * GROUP] * 2

    # llvmpipe counts whole blocks of 4x4 pixels, also along the edges that clipping makes.
    fragments = counts(trace, "render_pass", "fragment_invocations")
    assert fragments == [0, fragments[1], 3 * fragments[1]] * 2
    assert 96 * 64 <= fragments[1] <= 96 * 64 + 2 * 96 * 4


def test_a_pass_that_spans_batches(tmp_path):
    trace = play(tmp_path, "counted_in_batches", env={**ON, "UTRACE_GL_TRACEPOINT": "+draw"})
    trace.assert_complete()
    assert trace.counts["draw"] == 1500
    assert counts(trace, "render_pass", "input_vertices") == [4500]


def test_the_programs_own_queries_are_left_alone(tmp_path):
    trace = play(tmp_path, "counts_itself", env=ON)
    layer, vertices, invocations = map(int, re.findall(r"query (\d+)", trace.stdout))
    assert (vertices, invocations) == (3, 2 * GROUP)
    assert re.findall(r"current (\d+)", trace.stdout) == ["0", "1"]
    assert counts(trace, "render_pass", "fragment_invocations") == [
        3 * layer, None, None, 2 * layer]
    assert counts(trace, "compute", "compute_invocations") == [GROUP, None]
    message, = trace.messages
    assert "the program takes pipeline statistics itself" in message


def test_display_lists_get_none_of_our_queries_and_may_hold_their_own(tmp_path):
    trace = play(tmp_path, "counted_lists", env=ON)
    listed = int(re.search(r"query (\d+)", trace.stdout)[1])
    assert listed > 0 and counts(trace, "render_pass", "input_primitives") == [2, listed, None]


def test_opengl_es_says_once_that_it_has_none(tmp_path):
    trace = play(tmp_path, "passes_es", env=ON)
    message, = trace.messages
    assert "OpenGL ES has no such queries" in message
    assert counts(trace, "render_pass", "fragment_invocations") == [None] * 6


def test_glmark2(tmp_path):
    trace = record(tmp_path, ["glmark2", "-s", "64x64", "-b", "effect2d:nframes=3"], "--statistics",
                   windowed=True)
    row = max(trace.report["statistics"], key=lambda row: row["count"])
    assert row["input_vertices"] == 6 * row["count"] and 1 <= row["overdraw"] < 1.1
