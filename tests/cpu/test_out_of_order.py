"""Whatever a program does with its stack or its threads, a name never gets another's time."""
import signal

import pytest

from support import build, need_programs, run, sql
from support.scopes import (MODES, Running, column, counts, dropped, report, slices, traced,
                            unfinished, wait_until)

# The two sides of an end are converted from ticks apart from it. Other ends are 100 us away.
TOLERANCE_NS = 20_000
FIBERS, JOBS = 6, 5
JOB_NAMES = {f"job {fiber}.{job}" for fiber in range(FIBERS) for job in range(JOBS)}
IS_ABANDONED = "ifnull(extract_arg(arg_set_id, 'debug.abandoned'), 0)"


def program(variant="default"):
    return build(variant).compile("tests/cpu/out_of_order.c", flags=["-O2"])


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "t.pftrace"


@pytest.fixture
def play(trace):
    return lambda *words, mode="file": run(*traced(mode, trace, [program(), *words]))


def abandoned(trace):
    rows, = sql(trace, f"select name, count(*) as n from slice where {IS_ABANDONED} group by 1")
    return {row["name"]: row["n"] for row in rows}


def ended_right(trace):
    """The scopes that timed.h marked. Fails for one that ends elsewhere and is not abandoned."""
    rows, = sql(trace, f"select name, ts, dur, {IS_ABANDONED} as abandoned from slice")
    times = {row["name"]: row["ts"] for row in rows}
    timed = [row for row in rows if f"before {row['name']}" in times and not row["abandoned"]]
    for row in timed:
        before, after = (times[f"{side} {row['name']}"] for side in ("before", "after"))
        assert before - TOLERANCE_NS <= row["ts"] + row["dur"] <= after + TOLERANCE_NS, row
    return {row["name"] for row in timed}


def tracks_of(trace, pattern):
    return column(trace, "select distinct ifnull(t.name, 'thread') from slice s join track t "
                         f"on t.id = track_id where s.name glob '{pattern}' order by 1")


@pytest.mark.parametrize("mode", MODES)
def test_an_outer_scope_closes_what_longjmp_skipped(play, trace, mode):
    play("jumps", 5000, mode=mode)
    assert ended_right(trace) == {"last"}
    assert slices(trace)["request", 0] == 5000
    assert abandoned(trace) == {"parse": 5001, "line 7": 5001}
    found = report(trace)
    assert (found["unmatched"], found["dropped"]) == (10002, 0)
    assert counts(trace) == {"request": 5000, "token": 5001, "last": 1}


def test_a_result_after_a_jump_goes_to_the_scope_that_is_still_open(play, trace):
    play("result_after_a_jump")
    assert column(trace, "select name from slice "
                         "where extract_arg(arg_set_id, 'debug.failed')") == ["request"]


def test_skipped_scopes_do_not_pile_up_without_an_outer_one(play, trace):
    play("jumps_with_no_outer_scope", 5000)
    assert slices(trace) == {("parse", 0): 5000, ("token", 1): 5000, ("line 7", 1): 5000,
                             ("last", 0): 1}
    assert abandoned(trace) == {"parse": 5000, "line 7": 5000}


def test_a_skipped_explicit_scope_takes_no_other_end(play, trace):
    play("jumps_past_explicit_scopes", 5000)
    assert slices(trace) == {("frame", 0): 5000, ("request", 1): 5000, ("parse", 2): 5000}
    assert abandoned(trace) == {"parse": 5000}


def test_explicit_scopes_that_never_end_do_not_stop_the_recording(play, trace):
    assert play("explicit_scopes_never_ended", 6000).stderr == ""
    assert counts(trace) == {"last": 1} and report(trace)["dropped"] == 0


def overflow(trace, scenario):
    """Stops the recorder from "started" to "made", and lets it empty the buffer after that."""
    argv = [program(), scenario, 40_000]
    env = {"UTRACE_BUFFER_MB": 1, "UTRACE_COMPRESS": 0}
    with Running(*traced("recorder", trace, argv, env)) as recorder:
        recorder.expect("started")
        recorder.send_signal(signal.SIGSTOP)
        recorder.resume()
        recorder.expect("made")
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: b"events dropped" in trace.read_bytes())
        recorder.finish()


def test_skipping_a_dropped_scope_does_not_stop_the_recording(trace):
    overflow(trace, "jumps_while_full")
    assert slices(trace)["last", 0] == 1


def test_skipping_the_end_of_a_dropped_begin_does_not_stop_the_recording(trace):
    overflow(trace, "skips_a_dropped_end")
    assert (slices(trace)["later", 1], unfinished(trace)) == (2000 - 1024, ["(dropped)"])


def test_the_end_of_a_dropped_begin_closes_no_other_scope(trace):
    overflow(trace, "dropped_explicit_outlasts_block")
    assert ended_right(trace) == {"outer"}
    trace.unlink()
    overflow(trace, "dropped_explicit_in_a_fiber")
    assert (ended_right(trace), abandoned(trace)) == (set(), {"outer": 1})


def test_an_explicit_scope_that_overlaps_a_block(play, trace):
    play("explicit_overlaps_block")
    assert (ended_right(trace), abandoned(trace)) == ({"outer", "block"}, {"overlapping": 1})
    assert report(trace)["unmatched"] == 1


def test_an_explicit_end_on_another_thread_is_unmatched(play, trace):
    play("explicit_end_on_another_thread")
    assert (ended_right(trace), abandoned(trace)) == ({"bystander"}, {"handed over": 1})
    assert (counts(trace), report(trace)["unmatched"]) == ({"bystander": 1}, 2)


def check_fibers(trace, is_announced):
    assert ended_right(trace) >= JOB_NAMES
    assert slices(trace)["step", 1] == FIBERS * JOBS
    assert (report(trace)["unmatched"], unfinished(trace)) == (0, [])
    assert column(trace, "select count(*) from slice s join slice p on p.id = s.parent_id where "
                         "p.name glob 'job ' || extract_arg(s.arg_set_id, 'debug.fiber') || '.*'"
                  ) == [FIBERS * JOBS]
    if is_announced:
        assert tracks_of(trace, "job 2.*") == ["fiber 2"]
    else:
        assert tracks_of(trace, "job *") == [f"Fibers and coroutines {n + 1}"
                                             for n in range(FIBERS)]


@pytest.mark.parametrize("how", ["", "e", "a", "as"])
def test_fibers_on_one_thread(play, trace, how):
    play("fibers_on_one_thread", how)
    check_fibers(trace, "a" in how)
    assert "scheduler" in ended_right(trace) and tracks_of(trace, "scheduler") == ["thread"]


def test_unannounced_fibers_inside_the_threads_stack_are_right_or_unmatched(play, trace):
    play("fibers_on_one_thread", "s")
    right, lost = ended_right(trace), abandoned(trace)
    assert "scheduler" in right and right | lost.keys() >= JOB_NAMES
    assert report(trace)["unmatched"] == sum(lost.values()) > 0


@pytest.mark.parametrize("how,mode", [("", "file"), ("e", "recorder"), ("a", "recorder"),
                                      ("ae", "file")])
def test_fibers_that_move_between_threads(play, trace, how, mode):
    play("fibers_that_move", how, mode=mode)
    check_fibers(trace, "a" in how)
    assert slices(trace)["turn", 0] == FIBERS * (JOBS + 1)


@pytest.mark.parametrize("how", ["", "a"])
def test_threads_that_race_for_fibers(play, trace, how):
    play("fibers_in_a_race", how)
    assert slices(trace) == {("outer", 0): 30_000, ("inner", 1): 30_000}
    assert report(trace)["unmatched"] == 0


def test_more_fibers_than_there_can_be_tracks(play, trace):
    play("many_short_fibers")
    assert counts(trace) == {"work": 20_000}


def test_a_fiber_that_is_left_while_nothing_records(tmp_path):
    run([program(), "fiber_left_between_captures"], cwd=tmp_path)
    assert tracks_of(tmp_path / "second.pftrace", "on the thread") == ["thread"]


def test_the_flight_recorder_keeps_fibers_and_abandoned_scopes(trace):
    def record(*words):
        run([build().utrace, "record", "--last", 100, "-o", trace, "--", program(), *words])

    record("fibers_on_one_thread", "a")
    check_fibers(trace, True)
    record("jumps", 1)
    assert abandoned(trace) == {"parse": 2, "line 7": 2}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_coroutines(trace, compiler):
    need_programs(compiler)
    coroutines = build().compile("tests/cpu/coroutines.cpp", cc=compiler,
                                 flags=["-std=c++20", "-O2"])
    for arguments in ([], ["announced"]):
        run(*traced("file", trace, [coroutines, *arguments]))
        assert ended_right(trace) == {f"load {index}" for index in range(4)}
        assert counts(trace) == {"load %d": 4, "wait": 10, "helper": 10, "resume": 14}
        assert report(trace)["unmatched"] == 0
    assert slices(trace)["helper", 2] == 10


@pytest.mark.parametrize("how", ["", "a"], ids=["same stack", "alternate stack"])
def test_signal_handlers_cost_no_other_scope(play, trace, how):
    done = play("signal_handlers", how)
    found = report(trace)
    total = {}
    for entry in found["ranges"]:
        total[entry["name"]] = total.get(entry["name"], 0) + entry["count"]
    assert (total["work"], total["part %ld"], found["unmatched"]) == (200_000, 200_000, 0)
    assert total.get("handler %d", 0) + found["dropped"] == int(done.stdout)
    assert done.stderr == ""


def test_a_handler_inside_a_write_is_dropped_and_counted(play, trace):
    play("handler_inside_a_write")
    assert (slices(trace), dropped(trace)) == ({("read page", 0): 100}, 200)


def test_a_handler_that_jumps_out_of_a_write(play, trace):
    play("jump_out_of_a_write")
    assert (slices(trace), dropped(trace)) == ({("read well", 0): 50, ("recovered", 0): 100}, 0)
