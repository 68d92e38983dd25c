"""A trace that did not end properly says so, wherever it was cut."""
import gzip
import itertools
import json

import pytest
from protobuf import packets_of, varint

from support import ROOT, build, run
from support.scopes import MODES, counts, report, slices, traced


def packet_ends(data):
    return list(itertools.accumulate(1 + len(varint(len(each))) + len(each)
                                     for each in packets_of(data)))


@pytest.mark.parametrize("compress", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_a_cut_between_any_two_packets(victim, trace, mode, compress):
    scopes = 50_000 if compress else 3
    run(*traced(mode, trace, [victim, "paced" if compress else "results", scopes],
                {"UTRACE_COMPRESS": compress}))
    assert slices(trace) == {("work", 0): scopes} and not report(trace)["truncated"]
    data = trace.read_bytes()
    ends = packet_ends(data)[:-1]
    assert len(ends) >= 2
    for end in {*ends[:12], *ends[-3:]}:
        for cut in (data[:end], gzip.compress(data[:end], 1)):
            done = run([build().utrace, "report", "--json", "-"], input=cut, text=False)
            assert json.loads(done.stdout)["truncated"]
            assert b"cut short at byte %d;" % end in done.stderr


@pytest.fixture
def cut(victim, trace):
    """Lacks nothing but the end mark."""
    run(*traced("file", trace, [victim, "results", 100]))
    data, cut = trace.read_bytes(), trace.with_name("cut.pftrace")
    cut.write_bytes(data[:packet_ends(data)[-2]])
    return cut


def test_the_report_and_the_gate_say_so(trace, cut):
    assert "the file is truncated" in run([build().utrace, "report", cut]).stdout
    gate = [build().utrace, "diff", "--fail-above", "5", trace]
    run([*gate, trace])
    done = run([*gate, cut], check=False)
    assert done.returncode == 1 and f"{cut} is truncated" in done.stdout + done.stderr


def test_a_converted_copy_stays_cut(trace, cut):
    copy = trace.with_name("copy.pftrace")
    for source, is_cut in ((trace, False), (cut, True)):
        done = run([build().utrace, "convert", source, "-o", copy])
        assert ("cut short" in done.stderr) == report(copy)["truncated"] == is_cut
        assert counts(copy) == {"work": 100}


def test_a_whole_file_after_a_cut_one_does_not_hide_it(trace, cut):
    both = trace.with_name("both.pftrace")
    for first, is_cut in ((trace, False), (cut, True)):
        both.write_bytes(first.read_bytes() + trace.read_bytes())
        assert report(both)["truncated"] == is_cut


@pytest.mark.parametrize("mode", MODES)
def test_only_the_death_of_the_writer_cuts_a_trace(victim, trace, mode):
    run(*traced(mode, trace, [victim, "frames", "crashes"]), check=False)
    assert report(trace)["truncated"] == (mode == "file")


def test_format_1_has_no_end_mark_and_is_whole():
    assert not report(ROOT / "tests/fixtures/format-1.pftrace")["truncated"]
