"""The program cannot tell, and no range is lost in silence. All run under AddressSanitizer."""
import collections

import pytest

from opengl_runs import HERE, Trace, interposed_env, plain_program, play
from support import build, run

BOTH = pytest.mark.parametrize("driver", ["llvmpipe", "zink"])
DROPPED = "GPU events are being dropped: their work has left no results"


@BOTH
def test_the_programs_queries_errors_and_bindings(tmp_path, driver):
    trace = play(tmp_path, "own_queries", driver)
    trace.assert_complete()
    for line in ("error 500", "names 1 2 3 77", "current 50, samples 512, stamped 1",
                 "mine, next 51, known: 2 50 51", "buffer 512 0 0 0"):
        assert line in trace.stdout
    assert trace.counts["render_pass"] == 3


def test_calls_that_the_driver_refuses(tmp_path):
    trace = play(tmp_path, "refused_calls")
    trace.assert_complete()
    assert trace.counts == {"render_pass": 1}
    assert trace.stdout.count("GL_INVALID") >= 5


@pytest.mark.parametrize("toggles, lists", [("", 0), ("+draw", 2)])
def test_display_lists_and_immediate_draws(tmp_path, toggles, lists):
    trace = play(tmp_path, "display_lists", env={"UTRACE_GL_TRACEPOINT": toggles})
    trace.assert_complete()
    assert trace.values("render_pass", "draws shader_name") == ["2 -", "1 -", "2 listed", "3 -"]
    assert (trace.frames, trace.counts["draw_list"]) == (5, lists)
    assert trace.counts["copy_buffer_to_image"] == 0
    assert trace.stdout.count("GL_INVALID") == 1


@BOTH
def test_shared_contexts_have_a_track_each(tmp_path, driver):
    trace = play(tmp_path, "shared_contexts", driver)
    trace.assert_complete()
    assert sorted(collections.Counter(row["track"] for row in trace.ranges).values()) == [1, 11, 11]
    assert set(trace.values("render_pass", "shader_name")) == {"shared"}


def test_a_context_that_moves_between_threads(tmp_path):
    trace = play(tmp_path, "moving_context")
    trace.assert_complete()
    assert trace.counts == {"on three threads": 1, "render_pass": 3}
    assert len({row["track"] for row in trace.ranges}) == 1


@BOTH
def test_contexts_that_end_with_work_in_flight(tmp_path, driver):
    trace = play(tmp_path, "work_in_flight", driver)
    trace.assert_complete()
    assert sorted(trace.values("render_pass", "width")) == "10 20 20 30 40 50 60".split()
    assert trace.stdout == "still current 1, error 3000\n"


@pytest.mark.parametrize("scene, widths", [("terminated", "10 20"), ("forked", "10 10")])
def test_terminate_and_fork(tmp_path, scene, widths):
    # The child of a fork abandons the parent's memory.
    trace = play(tmp_path, scene, env={"ASAN_OPTIONS": f"detect_leaks={int(scene != 'forked')}"})
    trace.assert_complete()
    assert sorted(trace.values("render_pass", "width")) == widths.split()


def test_a_program_that_never_submits(tmp_path):
    trace = play(tmp_path, "never_submits", env={"LP_NUM_THREADS": "0"})
    trace.assert_complete()
    assert trace.counts == {"render_pass": 5000}


def test_a_driver_without_timer_queries_gets_scopes_and_one_message(tmp_path):
    trace = play(tmp_path, "no_timer_queries", env={
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_timer_query", "MESA_GL_VERSION_OVERRIDE": "2.1"})
    message, = trace.messages
    assert message.endswith("has no timer queries, so only its CPU scopes and frames are recorded")
    assert (trace.counts, trace.frames, trace.scopes["glFinish"]) == ({}, 3, 3)
    assert trace.stdout == "error 0\n"


@pytest.fixture(scope="module")
def fake_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake")
    plain_program(folder, "fake_driver.c", "-shared", "-fPIC", name="libEGL.so.1")
    return folder


def on_fake_driver(folder, driver, mishap):
    path = folder / "trace.pftrace"
    return Trace(path, run([build("asan").compile(HERE / "on_fake_driver.c"), mishap],
                           {**interposed_env(path), "LD_LIBRARY_PATH": driver, "LSAN_OPTIONS": ""}))


def milliseconds(trace):
    return [row["dur"] / 1e6 for row in trace.named("render_pass")]


@pytest.mark.parametrize("mishap", ["none", "wraps", "busy"])
def test_times_are_exact_and_never_waited_for(tmp_path, fake_driver, mishap):
    trace = on_fake_driver(tmp_path, fake_driver, mishap)
    trace.assert_complete()
    assert (milliseconds(trace), trace.stdout) == (list(range(1, 11)), "0 waits\n")


@pytest.mark.parametrize("mishap", ["disjoint", "disjoint_read_first"])
def test_a_disjoint_frame_is_dropped_and_the_program_is_told_too(tmp_path, fake_driver, mishap):
    trace = on_fake_driver(tmp_path, fake_driver, mishap)
    assert trace.stdout == "disjoint in frame 5\n0 waits\n"
    assert (milliseconds(trace), trace.report["dropped"]) == ([1, 2, 3, 4, 6, 7, 8, 9, 10], 1)
    assert "clock was disturbed" in trace.messages[0] and trace.messages[1:] == [DROPPED]


@pytest.mark.parametrize("mishap", ["lost", "lost_read_first"])
def test_a_lost_context(tmp_path, fake_driver, mishap):
    trace = on_fake_driver(tmp_path, fake_driver, mishap)
    assert (milliseconds(trace), trace.report["dropped"], trace.frames) == ([1, 2, 3, 4], 1, 10)
    assert "has been lost" in trace.messages[0] and trace.messages[1:] == [DROPPED]


def test_a_counter_without_bits(tmp_path, fake_driver):
    trace = on_fake_driver(tmp_path, fake_driver, "no_counter")
    assert (len(trace.messages), trace.counts, trace.frames) == (1, {}, 10)
