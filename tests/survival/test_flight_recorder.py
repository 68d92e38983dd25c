"""`utrace record --last`."""
import re
import signal

import pytest

from support import assert_healthy, build, run, sql
from support.scopes import Running, column, report, slices, unfinished, wait_until


def recorder(trace, argv, *options):
    return Running([build().utrace, "record", "--last", "0.4", *options, "-o", trace, "--", *argv])


def check_window(trace, last_frame=59, is_open=True):
    """The newest frames and no older ones, under the scope that began long before them."""
    frames = sorted(int(name.split()[1]) for name, depth in slices(trace) if depth == 1)
    assert frames == list(range(frames[0], last_frame + 1)) and frames[0] >= last_frame - 21
    assert unfinished(trace) == (["main loop"] if is_open else [])
    (span,), = sql(trace, "select max(ts + dur) - min(ts) as reach, max(dur) as longest "
                          "from slice where name like 'frame %' and dur > 0")
    assert span["reach"] > 0.4e9 - 2 * span["longest"]
    assert column(trace, "select distinct p.name || '/' || t.name from slice "
                         "join thread_track k on k.id = track_id join thread t using (utid) "
                         "join process p using (upid)") == ["victim/victim"]


def test_the_window_is_written_at_exit_and_not_before(victim, trace):
    with recorder(trace, [victim, "frames"]) as running:
        running.expect("done")
        assert trace.stat().st_size == 0
        running.finish()
    assert list(trace.parent.iterdir()) == [trace]
    assert ("frame 59", 1) in slices(trace) and ("frame 30", 1) not in slices(trace)
    assert ("main loop", 0) in slices(trace)


def test_the_window_is_written_after_a_crash(victim, trace):
    with recorder(trace, [victim, "frames", "crashes"]) as running:
        running.finish(137)
    check_window(trace)


@pytest.mark.parametrize("how,reason", [("signal", "of SIGUSR1"), ("asks", "the program asked")])
def test_a_snapshot_on_request(victim, trace, how, reason):
    snapshot = trace.with_name("t.1.pftrace")
    with recorder(trace, [victim, "frames", how]) as running:
        running.expect("done")
        if how == "signal":
            running.send_signal(signal.SIGUSR1)
        assert running.stderr.readline() == f"utrace: wrote {snapshot}, because {reason}\n"
        running.finish()
    check_window(snapshot)


def test_a_snapshot_when_a_child_dies_and_the_rest_goes_on(victim, trace):
    snapshot = trace.with_name("t.1.pftrace")
    with recorder(trace, ["sh", "-c", '"$0" frames crashes; cat', victim]) as running:
        wait_until(snapshot.exists)
        assert "because a process died" in running.finish()
    check_window(snapshot)


def test_a_snapshot_of_a_slow_frame(victim, trace):
    argv = [build().utrace, "record", "--last", "5", "--slow-frame", "550", "-o", trace, "--"]
    done = run([*argv, victim, "frames", "slow"])
    snapshot = trace.with_name("t.1.pftrace")
    assert f"wrote {snapshot}, because frame 40 took" in done.stderr
    assert ("frame 40", 1) in slices(snapshot) and set(trace.parent.iterdir()) == {trace, snapshot}


def test_a_damaged_time_does_not_empty_the_window(victim, trace):
    run([build().utrace, "record", "--last", "60", "-o", trace, "--", victim, "ends_in_the_future"])
    assert slices(trace) == {("work", 0): 1000, ("damaged", 0): 1}


def test_threads_that_come_and_go_keep_their_own_names(victim, trace):
    argv = [build("asan").utrace, "record", "--last", "0.3", "-o", trace, "--", victim, "soak", 2]
    run(argv)
    assert ("all day", 0) in slices(trace)
    rows, = sql(trace, "select t.name as thread, s.name as scope from slice s join thread_track k "
                       "on k.id = track_id join thread t using (utid) where depth = 1 and "
                       "s.name like 't%' group by 1, 2")
    assert rows and all(row["thread"] == row["scope"] != "t0" for row in rows)


@pytest.fixture
def lasting():
    return build().compile("tests/survival/lasting.c")


@pytest.mark.parametrize("length", ["0.05", "0.4"])
def test_a_snapshot_holds_all_of_a_frame_that_is_longer_than_the_window(lasting, trace, length):
    snapshot = trace.with_name("t.1.pftrace")
    with Running([build().utrace, "record", "--last", length, "--slow-frame", "900", "-o", trace,
                  "--", lasting, "hitch"]) as running:
        said = re.search(r"because frame 20 took ([0-9.]+) ms", running.stderr.readline())
        running.finish()
    assert slices(snapshot)["step", 1] == 50
    worst = report(snapshot)["worst_frames"][0]
    assert worst["frame"] == 20
    assert worst["time_ns"] / 1e6 == pytest.approx(float(said[1]), abs=0.06)


def test_the_window_begins_with_all_that_still_held(lasting, trace):
    run([build().utrace, "record", "--last", "0.2", "-o", trace, "--", lasting, "state"])
    assert slices(trace) == {("level", 0): 1, ("late", 1): 1, ("download", 0): 1}
    assert unfinished(trace) == ["upload"]
    assert column(trace, "select extract_arg(arg_set_id, 'debug.enemies') from slice "
                         "where name = 'level'") == [7]
    rows, = sql(trace, "select name, value, ts from counter join counter_track t "
                       "on t.id = track_id order by ts")
    assert [row["value"] for row in rows if row["name"] == "budget"] == [2, 3]
    assert {row["name"]: row["value"] for row in rows if row["name"] != "budget"} == {
        f"pool {i}": i for i in range(3000)}
    late, = column(trace, "select ts from slice where name = 'late'")
    assert rows[0]["ts"] > late - 0.25e9
    assert report(trace)["unmatched"] == 1


def test_the_window_begins_with_the_allocations_and_shaders_that_still_existed(lasting, trace):
    run([build().utrace, "record", "--last", "0.2", "-o", trace, "--", lasting, "objects"])
    result = report(trace)
    assert [(row["name"], row["peak_bytes"], row["count"])
            for row in result["gpu_memory"]["allocations"]] == [
        ("texture", 18000, 20), ("menu", 700, 1)]
    assert [row["registers"] for row in result["shader_statistics"]] == [48]
    assert (result["dropped"], result["unmatched"]) == (0, 0)
    assert_healthy(trace)


def replayed(trace, scenario):
    sources = [f"cli/record/{name}.c" for name in ("window", "prologue", "gpu_objects", "fifo")]
    sources += ["cli/analysis/thread_times.c", "cli/analysis/memory.c"]
    run([build().compile(["tests/survival/window_replay.c", *sources], internal=True),
         scenario, trace])
    return report(trace)


def test_a_frame_that_was_too_long_to_follow_keeps_its_length(trace):
    result = replayed(trace, "frame_whose_start_has_left")
    assert result["frame_time"]["max_ns"] == 1000 * 10**9
    assert slices(trace) == {("work", 0): 1}


@pytest.mark.parametrize("scenario,count", [("lasting_problems", 1), ("problems_that_are_over", 0)])
def test_problems_from_before_the_window_are_there_while_they_last(trace, scenario, count):
    result = replayed(trace, scenario)
    assert (result["missing_processes"], len(result["hangs"]), result["clock_estimated"]) == (
        count, count, bool(count))
