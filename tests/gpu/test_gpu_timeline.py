"""From a driver's tracepoints to the rows that Perfetto shows."""
import json
import re

import pytest
from gpu_scenes import TRACE, marks, pass_ids, play, slices, total
from support import ROOT, build, run, sql
from support.cmocka import compile_unit


def test_ranges_nest_with_the_arguments_of_both_tracepoints(tmp_path):
    assert play(tmp_path, "nested").stderr == ""
    rows = slices(tmp_path / TRACE)
    assert [(row["name"], int(row["args"]["utrace.depth"])) for row in rows] == [
        ("level", 0), ("shadows", 1), ("pass", 2), ("draw", 3), ("draw", 3), ("flush_caches", 1)]
    assert [row["dur"] for row in rows[1:]] == [2701, 2501, 1100, 1101, 0]
    assert (rows[2]["args"]["id"], rows[2]["args"]["draws"]) == ("7", "2")
    assert rows[0]["ts"] + rows[0]["dur"] >= rows[-1]["ts"]
    assert total(tmp_path / TRACE, "unmatched") == 1
    assert marks(tmp_path / TRACE, "frame") == []


def test_frames_come_from_eof_and_from_numbers(tmp_path):
    play(tmp_path, "frames")
    rows = slices(tmp_path / TRACE)
    assert [(row["submission_id"], int(row["args"]["utrace.frame"])) for row in rows] == [
        (1, 0), (2, 1), (3, 40), (4, 40), (5, 41)]
    ends = {int(row["args"]["utrace.frame"]): row["ts"] + row["dur"] for row in rows}
    assert [(int(mark["frame"]), mark["ts"]) for mark in marks(tmp_path / TRACE, "frame")] == [
        *ends.items()]


@pytest.mark.parametrize("options, estimated", [
    ("", True), ("polled", True), ("calibrated failing", True), ("calibrated", False),
    ("calibrated lying", True)])
def test_work_lies_between_flush_and_retire(tmp_path, options, estimated):
    done = play(tmp_path, "clocks", options)
    assert done.stderr.count("is calibrated wrongly") == ("lying" in options)
    times = [map(int, line.split()) for line in done.stdout.splitlines()]
    passes = [row for row in slices(tmp_path / TRACE) if row["name"] == "pass"]
    assert [row["dur"] for row in passes] == [1300] * 20
    for row, (flushed, before, after, retired) in zip(passes, times):
        assert flushed <= row["ts"] <= retired - row["dur"]
        # The clock drifts 10 us between calibrations, and 170 us in all.
        assert estimated or before - 40_000 <= row["ts"] <= after + 40_000
    assert bool(marks(tmp_path / TRACE, "estimated_clock")) == estimated


@pytest.mark.parametrize("options, duration, message", [
    ("stops", 1300, "has jumped, restarted or stopped"),
    ("slow", pytest.approx(2600, abs=1), "has a wrong period")])
def test_only_a_clock_that_is_slow_at_all_times_is_rescaled(tmp_path, options, duration, message):
    done = play(tmp_path, "half_speed_clock", options)
    assert [row["dur"] for row in slices(tmp_path / TRACE) if row["name"] == "pass"] == [duration]
    assert message in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("options", ["", "polled"])
def test_recording_gets_batches_from_before_its_start(tmp_path, options):
    play(tmp_path, "late_recording", options, UTRACE_PFTRACE=None, UTRACE="perfetto",
         PERFETTO_PRODUCER_SOCK_NAME=tmp_path / "absent")
    assert pass_ids(tmp_path / "late.pftrace") == [1, 2]
    tracks, = sql(tmp_path / "late.pftrace",
                  "select distinct t.name from gpu_slice join track t on track_id = t.id")
    assert len(tracks) == 1 and "renamed" in tracks[0]["name"]


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_outputs_switch_with_batches_in_flight(tmp_path, variant):
    done = play(tmp_path, "switching", variant=variant, UTRACE_PFTRACE=None)
    assert "no/b" in done.stderr and done.stderr.count("\n") == 1
    frame, = json.loads((tmp_path / "a.json").read_text())
    assert [batch["events"][0]["params"] for batch in frame["batches"]] == [{"id": "1"}]
    assert re.findall(r"id=(\d)", (tmp_path / "b.csv").read_text()) == ["2"]


@pytest.mark.parametrize("options, printed", [("mesa", True), ("", False)])
def test_only_mesas_initialiser_heeds_mesas_variables(tmp_path, options, printed):
    done = play(tmp_path, "one_pass", options, MESA_GPU_TRACES="print")
    assert ("start_pass" in done.stdout) == printed


@pytest.mark.parametrize("variant", ["asan", "tsan"])
@pytest.mark.parametrize("options", ["", "polled"])
def test_many_threads_share_a_context(tmp_path, variant, options):
    play(tmp_path, "threads", options, variant, UTRACE="print,ranges", UTRACE_FILE="out")
    assert (tmp_path / "out").read_text().count("start_draw") == 2400
    assert sorted(pass_ids(tmp_path / TRACE)) == sorted([*range(200)] * 4)


@pytest.mark.parametrize("name", ["unit_model.c", "unit_context.c"])
def test_unit_tests_meet_no_race(name):
    assert "[  PASSED  ]" in run([compile_unit(ROOT / "tests/gpu" / name, "tsan")]).stderr


@pytest.mark.parametrize("words, threads", [("print", 3), (None, 1)])
def test_idle_program_is_not_polled(tmp_path, words, threads):
    done = play(tmp_path, "idle", variant="default", UTRACE=words, UTRACE_PFTRACE=None)
    assert done.stderr == f"threads: {threads}\n"
    assert ("END OF FRAME 0" in done.stdout) == bool(words)


def test_example_driver(tmp_path):
    driver = build().make("examples/driver") / "toy-driver"
    done = run([driver], {"UTRACE_PFTRACE": TRACE, "UTRACE": "print"}, cwd=tmp_path)
    assert done.stdout.count("END OF FRAME") == 3 and done.stderr == ""
    assert [(row["name"], row["depth"]) for row in slices(tmp_path / TRACE)] == [
        ("job", 0), ("kernel", 1), ("kernel", 1)] * 3
