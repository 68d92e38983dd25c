"""A program may make any number of named tracks."""
import signal

import pytest

from support import build, run, sql
from support.scopes import MODES, Running, report, slices, traced

MAX_OPEN_TRACKS = 1 << 17


@pytest.fixture
def program():
    return build().compile("tests/cpu/named_tracks.c")


def kept_and_dropped(trace):
    result = report(trace)
    row, = result["ranges"]
    assert (row["total_ns"], result["unmatched"]) == (100 * row["count"], 0)
    return row["count"], result["dropped"]


@pytest.mark.parametrize("mode", MODES)
def test_a_track_for_each_request(program, tmp_path, mode):
    run(*traced(mode, tmp_path / "t", [program, "one_by_one", 100_000]))
    assert kept_and_dropped(tmp_path / "t") == (100_000, 0)


def test_tracks_of_one_name_do_not_fill_the_table_of_names(program, tmp_path):
    run(*traced("file", tmp_path / "t", [program, "one_by_one", 20_000], {"UTRACE_BUFFER_MB": 8}))
    assert slices(tmp_path / "t") == {("serve", 0): 20_000}
    assert sql(tmp_path / "t", "select distinct t.name from slice join track t on t.id = track_id"
               ) == [[{"name": "request"}]]


def test_slices_past_the_limit_of_open_tracks_count_once(program, tmp_path):
    run(*traced("file", tmp_path / "t", [program, "all_at_once", MAX_OPEN_TRACKS + 1000]))
    assert kept_and_dropped(tmp_path / "t") == (MAX_OPEN_TRACKS, 1000)


def test_slices_that_find_the_buffer_full_count_once(program, tmp_path):
    argv = [program, "while_stopped", 20_000]
    with Running(*traced("recorder", tmp_path / "t", argv, {"UTRACE_BUFFER_MB": 1})) as recorder:
        recorder.expect("ready")
        recorder.send_signal(signal.SIGSTOP)
        recorder.resume()
        recorder.expect("done")
        recorder.send_signal(signal.SIGCONT)
        recorder.finish()
    kept, dropped = kept_and_dropped(tmp_path / "t")
    assert dropped > 0 and kept + dropped == 20_000
