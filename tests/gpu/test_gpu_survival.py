"""Exit, fork, no threads and too little memory."""
import json

import pytest
from gpu_scenes import TRACE, pass_ids, play, slices, total


def printed_ids(path):
    return [int(batch["events"][0]["params"]["id"])
            for frame in json.loads(path.read_text()) for batch in frame["batches"]]


@pytest.mark.parametrize("variant, options", [
    ("asan", ""), ("tsan", "polled"), ("asan", "no_threads"), ("asan", "no_threads polled")])
def test_exit_without_fini_keeps_all_that_had_finished(tmp_path, variant, options):
    done = play(tmp_path, "exit_without_fini", options, variant, UTRACE="print_json",
                UTRACE_FILE="out")
    assert printed_ids(tmp_path / "out") == pass_ids(tmp_path / TRACE) == [*range(101)]
    assert done.stderr.count("GPU events are read on") == ("no_threads" in options)


def test_forked_child_retires_only_its_own_batches(tmp_path):
    play(tmp_path, "forking", variant="default", UTRACE="print_json", UTRACE_FILE="out.json")
    assert printed_ids(tmp_path / "out.json") == pass_ids(tmp_path / TRACE) == [1]
    child_json, = set(tmp_path.glob("out*")) - {tmp_path / "out.json"}
    child_trace, = set(tmp_path.glob("trace*")) - {tmp_path / TRACE}
    assert printed_ids(child_json) == pass_ids(child_trace) == [2]


@pytest.mark.parametrize("options", ["", "polled"])
def test_backlog_stays_within_the_limit_and_every_event_is_accounted_for(tmp_path, options):
    done = play(tmp_path, "backlog", options, UTRACE_BUFFER_MB=2, UTRACE_HANG_SECONDS=0)
    assert 200 < int(done.stdout) <= (2 << 20) // 4096
    assert done.stderr.count("\n") == 1 and "dropp" in done.stderr
    trace = tmp_path / TRACE
    assert len(slices(trace)) + total(trace, "loss") == 5000 * 21
    assert total(trace, "unmatched") == 0
    assert pass_ids(trace)[:200] == [*range(200)]
