"""The program cannot tell, and no command is lost in silence. All run under AddressSanitizer."""
import collections
import select
import shutil
import subprocess

import pytest

from opencl_runs import Trace, play, program, record, sanitized_env, untraced_output
from support import build, environment, run, sql

EXITS_EARLY = "the program exits with OpenCL commands that have not finished; they get no range"


def test_queues_and_events_look_as_they_do_without_the_layer(tmp_path):
    trace = play(tmp_path, "appearance")
    trace.assert_complete()
    assert trace.stdout == untraced_output("appearance")
    assert (trace.stdout.count("profiling -7"), trace.stdout.count("profiling 0")) == (4, 2)
    assert trace.counts == {"add": 6}


def test_reference_counts_are_unchanged_before_and_after_a_command_ends(tmp_path):
    trace = play(tmp_path, "references", name="fake_driver")
    trace.assert_complete()
    assert trace.stdout == untraced_output("references", "fake_driver") == "3 2\n2 1\n0\n"
    assert trace.counts == {"write_buffer": 3}


def test_an_out_of_order_queue(tmp_path):
    trace = play(tmp_path, "out_of_order")
    trace.assert_complete()
    assert trace.counts == {"add": 1, "light": 10, "heavy": 10}
    assert trace.ranges[-1]["name"] == "add"
    assert {each["title"]: each["count"] for each in trace.report["hotspots"]
            if each["domain"] == "gpu"} == trace.counts


def test_several_devices_and_queues_have_a_track_each(tmp_path):
    trace = play(tmp_path, "several_devices", {"POCL_DEVICES": "basic pthread"})
    trace.assert_complete()
    assert collections.Counter(row["track"].split("-")[0] for row in trace.ranges) == {
        "OpenCL queue 0.0, basic": 1, "OpenCL queue 1.0, pthread": 2,
        "OpenCL queue 1.1, pthread": 3}


def test_waiting_for_a_user_event_is_no_hang_and_no_work(tmp_path):
    trace = play(tmp_path, "late_user_event", {"UTRACE_HANG_SECONDS": "0.1"})
    trace.assert_complete()
    assert (trace.stdout, trace.counts) == ("2\n", {"add": 2, "read_buffer": 1})
    flush, = (scope for scope in trace.scopes if scope["name"] == "clFlush")
    assert trace.ranges[0]["ts"] - flush["ts"] > 1e9


def test_a_user_event_that_is_never_set_loses_only_its_own_command(tmp_path):
    trace = play(tmp_path, "unset_user_event")
    assert (trace.counts, trace.report["dropped"], trace.report["hangs"]) == ({"add": 1}, 1, [])
    assert EXITS_EARLY in trace.messages


@pytest.mark.parametrize("scene, counts, output", [
    ("no_release", {"add": 51}, ""),
    ("released_in_flight", {"add": 2}, ""),
    ("threads", {"add": 1000, "read_buffer": 1}, "1000\n"),
])
def test_exact_counts(scene, counts, output, tmp_path):
    trace = play(tmp_path, scene)
    trace.assert_complete()
    assert (trace.counts, trace.stdout) == (counts, output)


def test_a_forked_child_leaves_its_parents_commands_alone(tmp_path):
    trace = play(tmp_path, "forking", {"ASAN_OPTIONS": "detect_leaks=0"})  # it leaks their records
    trace.assert_complete()
    assert (trace.counts, trace.stdout) == ({"add": 1, "read_buffer": 1}, "1\n")


def test_queues_that_come_and_go_share_a_track(tmp_path):
    trace = play(tmp_path, "many_queues")
    trace.assert_complete()
    assert (trace.counts, len({row["track"] for row in trace.ranges})) == ({"add": 200}, 1)


def test_a_library_that_is_loaded_and_unloaded_by_hand(tmp_path):
    trace = play(tmp_path, "", name="by_hand")
    trace.assert_complete()
    assert trace.counts == {"fill_buffer": 2}


def test_rusticls_made_up_times_give_one_message_and_no_ranges(tmp_path):
    trace = play(tmp_path, "write_first", driver="rusticl")
    message, = trace.messages
    assert "gives made-up profiling times (a command started at 2 ns and ended at 3 ns)" in message
    assert (trace.stdout, trace.counts, trace.report["dropped"]) == ("1\n", {}, 0)
    assert trace.scope_counts["clEnqueueNDRangeKernel"] == 1


@pytest.mark.parametrize("scene, ranges, dropped, message", [
    ("refuses_profiling", 0, 0, "its driver refuses to profile it"),
    ("stuck_clock", 1, 1, "gives made-up profiling times"),
    ("failure", 1, 1, "their work has left no results"),
    ("exit_in_flight", 1, 1, EXITS_EARLY),
])
def test_a_faulty_driver_or_lost_work_is_named(scene, ranges, dropped, message, tmp_path):
    trace = play(tmp_path, scene, name="fake_driver")
    assert (len(trace.ranges), trace.report["dropped"]) == (ranges, dropped)
    assert trace.report["hangs"] == []
    assert message in trace.messages[0]


def test_a_deep_queue_is_whole_on_a_clock_of_its_own(tmp_path):
    trace = play(tmp_path, "deep_queue", name="fake_driver")
    trace.assert_complete()
    assert collections.Counter(row["dur"] for row in trace.ranges) == {1000: 20000}
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in zip(trace.ranges, trace.ranges[1:]))


def test_commands_past_the_memory_limit_are_counted(tmp_path):
    trace = play(tmp_path, "deep_queue", {"UTRACE_BUFFER_MB": "1"}, name="fake_driver")
    assert trace.report["dropped"] > 0 and len(trace.ranges) > 0
    # Creating the queue and the two waits each have a scope and a sample of the thread's times.
    samples = len(sql(trace.path, "select ts from slice where name = 'thread_times'")[0])
    kept = len(trace.ranges) + len(trace.scopes) + samples
    assert kept + trace.report["dropped"] == 20000 + (20000 + 3) + 3


def test_a_hang_names_its_command(tmp_path):
    path = tmp_path / "trace.pftrace"
    env = environment({**sanitized_env(path), "UTRACE_HANG_SECONDS": "0.1"})
    with subprocess.Popen([program("fake_driver"), "hang"], env=env, text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        reported = select.select([child.stderr], [], [], 60)[0]
        stderr = child.communicate("\n", 60)[1]
    assert reported and child.returncode == 0
    assert "began and never ended: write_buffer\n  its arguments: bytes=4096" in stderr
    trace = Trace(path, subprocess.CompletedProcess([], 0, "", stderr))
    assert (trace.counts, len(trace.report["hangs"])) == ({"write_buffer": 2}, 1)


def test_an_installation_for_both_word_sizes_traces_both(tmp_path):
    prefix = shutil.copytree(build().prefix, tmp_path / "prefix", symlinks=True)
    shutil.copytree(build("i686").prefix, prefix / "32", symlinks=True)
    (prefix / "share/utrace/opencl/libutrace-opencl.32.so").symlink_to(
        prefix / "32/share/utrace/opencl/libutrace-opencl.32.so")
    for variant in ("default", "i686"):
        trace = record(tmp_path, [program("fake_driver", variant), "references"],
                       utrace=prefix / "bin/utrace")
        trace.assert_complete()
        assert trace.values("write_buffer", "bytes") == ["4096"] * 3


def test_the_layer_exports_only_the_loaders_two_functions():
    table = run(["nm", "--dynamic", "--defined-only", "--just-symbols",
                 build().make("opencl") / "libutrace-opencl.so"])
    assert table.stdout.split() == ["clGetLayerInfo", "clInitLayer"]
