"""Recordings by the real `perfetto` command."""
import json
import os
import shlex
import time

import pytest

from perfetto_queries import DROPPED, count, rows, value
from support import assert_healthy, build, need_programs, perfetto_dir, run, vulkan_env
from traced import CPU, GPU, PATIENCE_S, Stage, wait_until

TRACEFS = "/sys/kernel/tracing"
NAMES = "select name, count(*) from slice group by name order by name"


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_recordings_follow_and_overlap_beside_a_file(stage, variant):
    stage.daemon()
    file = stage.folder / "file.pftrace"
    puppet = stage.puppet(variant, UTRACE_PFTRACE=file)
    # With a file, tracing is always on; what a recording has seen shows when it has started.
    recordings = []
    for name in ("first", "second"):
        recordings.append(stage.record(CPU + GPU + "write_into_file: true flush_period_ms: 100 "
                                       "file_write_period_ms: 100"))
        trace = recordings[-1].trace
        wait_until(lambda: puppet.range(0, "probe") == 0 and trace.exists()
                   and b"probe" in trace.read_bytes())
        puppet.scopes(1000, name)
    first = recordings[0].stop()
    puppet.scopes(1000, "third")
    second = recordings[1].stop()
    assert puppet.exit() == ""
    assert_healthy(file)
    assert [[count(trace, name) for name in ("first", "second", "third")]
            for trace in (first, second, file)] == [[1000, 1000, 0], [0, 1000, 1000], [1000] * 3]


def test_tracing_is_on_only_while_recording(stage):
    stage.daemon()
    puppet = stage.puppet(UTRACE=None)
    puppet.connect()
    for name in ("first", "second"):
        assert not puppet.is_on()
        puppet.scopes(5, "unseen")
        recording = stage.record()
        puppet.wait_on()
        puppet.scopes(10, name)
        puppet.range(60000, "large")
        puppet.counter(7, "heap")
        trace = recording.stop()
        puppet.wait_off()
        assert sorted(rows(trace, NAMES)) == sorted([(name, 10), ("large", 1)])
        assert value(trace, "select extract_arg(arg_set_id, 'text') from gpu_slice") == "v" * 60000
        assert value(trace, "select distinct category from slice where category > ''") == "utrace"
        assert value(trace, "select value from counter") == 7
    assert puppet.exit() == ""


def test_scope_across_a_stop_and_a_start_stays_balanced(stage):
    stage.daemon()
    puppet = stage.puppet()
    recording = stage.record()
    puppet.wait_on()
    puppet.begin(name="long")
    assert rows(recording.stop(), "select name, dur > 0 from slice") == [("long", 1)]
    puppet.wait_off()
    recording = stage.record()
    puppet.wait_on()
    puppet.end()
    puppet.scopes(1, "short")
    assert rows(recording.stop(), "select name, depth from slice") == [("short", 0)]


@pytest.mark.parametrize("enabled, disabled, is_on", [
    ([], [], True), (["other"], [], True), ([], ["*"], False), ([], ["utrace"], False),
    (["utrace"], ["*"], True), (["mesa.default"], ["*"], True), (["mesa.*"], ["*"], True),
    (["other"], ["*"], False), (["*"], ["utr*"], False), (["u*"], ["utrace"], False),
])
def test_categories(stage, enabled, disabled, is_on):
    stage.daemon()
    puppet = stage.puppet()
    lists = [f'enabled_categories: "{glob}"' for glob in enabled]
    lists += [f'disabled_categories: "{glob}"' for glob in disabled]
    recording = stage.record('data_sources { config { name: "track_event" track_event_config { '
                             + " ".join(lists) + " } } }" + GPU)
    assert puppet.wait_gpu(1)
    assert puppet.is_on() == is_on
    puppet.scopes(3, "work")
    assert count(recording.stop(), "work") == 3 * is_on


@pytest.mark.parametrize("others, env, passes", [
    ("", {}, ["during"]), (GPU, {}, ["during"]),
    ("", {"UTRACE": "perfetto"}, ["before", "during"])], ids=["alone", "both", "variable"])
def test_driver_with_a_suffix_gives_each_range_once(stage, others, env, passes):
    stage.daemon()
    driver = stage.start([build("asan").compile(
        ["tests/perfetto/driver.c", "tests/gpu/fake_gpu.c"], static=True,
        definitions=["tests/gpu/gpu_tracepoints.py"])], env)
    assert driver.stdout.readline() == "ready\n"
    recording = stage.record(others + GPU.replace("stages", "stages.msm"))
    assert driver.communicate(timeout=PATIENCE_S) == ("", "")
    assert rows(recording.stop(), "select name from gpu_slice order by ts") == [
        (name,) for name in passes]


@pytest.mark.parametrize("sources", [GPU, CPU + GPU, GPU + CPU],
                         ids=["gpu", "cpu-gpu", "gpu-cpu"])
def test_a_loss_is_counted_once(stage, sources):
    stage.daemon()
    puppet = stage.puppet()
    recording = stage.record(sources)
    assert puppet.wait_cpu(int(CPU in sources)) == (CPU in sources)
    assert puppet.wait_gpu(1)
    puppet.lose(7)
    assert value(recording.stop(), DROPPED) == 7


@pytest.mark.parametrize("daemon", [Stage.daemon, Stage.remote_daemon])
def test_more_threads_than_writers_and_exit_without_flush(stage, daemon):
    daemon(stage)
    puppet = stage.puppet()
    recording = stage.record()
    puppet.wait_on()
    puppet.threads(150)
    puppet.threads(150)
    assert puppet.exit() == ""
    assert rows(recording.stop(), "select name, depth, count(*), count(distinct track_id) "
                                  "from slice where dur >= 0 group by 1, 2 order by 2") == [
        ("outer", 0, 600, 300), ("inner", 1, 600, 300)]


@pytest.mark.parametrize("size_kb, clearing", [
    (1024, ""), (64, "incremental_state_config { clear_period_ms: 20 }")])
def test_wrapped_ring_still_has_its_names(stage, size_kb, clearing):
    stage.daemon()
    puppet = stage.puppet()
    recording = stage.record(CPU + GPU + clearing, size_kb, "RING_BUFFER")
    puppet.wait_on()
    for _ in range(12):
        puppet.scopes(size_kb * 5, "work")
        puppet.range(1, "blit")
        puppet.flush()
        time.sleep(0.1 if clearing else 0)
    trace = recording.stop(healthy=False)
    assert value(trace, "select sum(value) from stats where name = 'traced_buf_chunks_overwritten'")
    assert rows(trace, "select name from stats where severity = 'error' and value > 0") == []
    assert [name for name, _ in rows(trace, NAMES)] == ["blit", "work"]
    assert rows(trace, "select distinct t.name from slice s join thread_track k on k.id = track_id "
                       "join thread t using (utid)") == [("puppet",)]


def test_program_that_was_idle_while_the_ring_wrapped_keeps_its_names(stage):
    stage.daemon()
    idle, busy = stage.puppet(), stage.puppet()
    recording = stage.record(size_kb=1024, policy="RING_BUFFER")
    idle.wait_on()
    busy.wait_on()
    idle.scopes(3, "rare")
    # The second finds nothing to write, as the drain's last flush before it sleeps does.
    idle.flush()
    idle.flush()
    busy.formatted(2000, "x" * 1000)
    busy.flush()
    idle.scopes(5, "rare")
    assert count(recording.stop(healthy=False), "rare") == 5


def test_a_million_scopes_a_second_arrive_complete(stage):
    stage.daemon()
    puppet = stage.puppet("default")
    # The daemon writes the file at the end, which is much faster than sending it to `perfetto`.
    recording = stage.record(CPU + GPU + "write_into_file: true file_write_period_ms: 600000",
                             size_kb=256 << 10)
    puppet.wait_on()
    puppet.steady(5000)
    assert puppet.exit() == ""
    # So many slices are too much for the trace processor's 32-bit build.
    trace = recording.stop(healthy=False)
    report = json.loads(run([build().utrace, "report", "--json", trace]).stdout)
    assert (report["dropped"], report["unmatched"], report["truncated"]) == (0, 0, False)
    assert {row["name"]: row["count"] for row in report["ranges"]} == {
        "outer": 2500000, "inner": 2500000}


@pytest.fixture
def probes(stage):
    """traced_probes, on a tracefs instance of its own, so as to disturb nobody."""
    need_programs("unshare", "nsenter")
    instance = f"instances/utrace-test-{os.getpid()}"

    def in_tracefs(script):
        return ["unshare", "-m", "sh", "-ec",
                f"mount -t tracefs nodev {TRACEFS}; cd {TRACEFS}; {script}"]

    program = shlex.quote(str(perfetto_dir() / "bin/traced_probes"))
    if run(in_tracefs(f"mkdir {instance}"), check=False).returncode:
        pytest.skip("needs the right to mount tracefs")
    process = stage.start(in_tracefs(f"mount --bind {instance} {TRACEFS}; cd /; exec {program}"))
    yield process
    process.kill()
    process.wait()
    run(in_tracefs(f"rmdir {instance}"))


def test_two_processes_beside_the_scheduler(stage, probes):
    stage.daemon()
    puppets = [stage.puppet(), stage.puppet()]
    wait_until(lambda: "linux.ftrace" in stage.query())
    recording = stage.record(CPU + GPU + 'data_sources { config { name: "linux.ftrace" '
                             'ftrace_config { ftrace_events: "sched/sched_switch" } } }')
    for puppet in puppets:
        puppet.wait_on()
        puppet.scopes(10, "work")
        puppet.range(1, "blit")
    # Each answer of a puppet is a task switch; they count once the kernel's tracing is on.
    wait_until(lambda: run(["nsenter", "-m", "-t", probes.pid, "cat",
                            f"{TRACEFS}/events/sched/sched_switch/enable",
                            f"{TRACEFS}/tracing_on"]).stdout.split() == ["1", "1"])
    assert puppets[0].is_on()
    trace = recording.stop()
    pids = sorted(puppet.process.pid for puppet in puppets)
    assert rows(trace, "select pid, count(*) from slice s join thread_track k on k.id = track_id "
                       "join thread using (utid) join process using (upid) group by pid") == [
        (pid, 10) for pid in pids]
    assert rows(trace, "select pid from gpu_slice join process using (upid) group by track_id "
                       "order by pid") == [(pid,) for pid in pids]
    assert value(trace, "select count(*) from sched") > 0


def test_running_vkcube_is_recorded_twice(stage):
    need_programs("xvfb-run", "vkcube")
    stage.daemon()
    stage.start(["xvfb-run", "-a", "vkcube"],
                {**vulkan_env(), **build().layer_env, "UTRACE": "perfetto", "TMPDIR": stage.folder})
    wait_until(lambda: "gpu.renderstages" in stage.query())
    for _ in range(2):
        recording = stage.record(CPU + GPU + "write_into_file: true file_write_period_ms: 100")
        wait_until(lambda: recording.trace.exists()
                   and recording.trace.read_bytes().count(b"utrace.frame") > 40)
        trace = recording.stop()
        assert rows(trace, "select distinct p.name from gpu_slice s left join slice p on "
                           "p.id = s.parent_id where s.name = 'render_pass'") == [("cmd_buffer",)]
        assert count(trace, "vkQueueSubmit") > 0
        assert value(trace, DROPPED) == 0
