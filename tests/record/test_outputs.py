"""No command destroys a file by mistake, or claims to have written one that is gone."""
import gzip
import shutil

import pytest

from support import ROOT, build, run
from support.scopes import counts, report

PERFETTO = ROOT / "tests/fixtures/format-1.pftrace"
CSV = ROOT / "tests/readers/traces/two-contexts.csv"
PAGE_COMMANDS = [["report", "--html", "a", PERFETTO], ["diff", "--html", "a", PERFETTO, PERFETTO],
                 ["compare", "--html", "a", "true", "true"]]
TRACE_COMMANDS = [["convert", "-o", "a", CSV], ["record", "-o", "a", "true"]]


def utrace(folder, *words):
    return run([build().utrace, *words], check=False, cwd=folder)


@pytest.mark.parametrize("words", PAGE_COMMANDS + TRACE_COMMANDS, ids=lambda words: words[0])
def test_an_input_that_was_taken_for_the_output_is_left_alone(tmp_path, words):
    files = [(CSV.read_bytes(), "trace"), (gzip.compress(CSV.read_bytes()), "trace"),
             (CSV.with_name("chrome.json").read_bytes(), "trace"),
             (b"#!/bin/sh\n", "program"), (b"\x7fELF\2\1\1", "program")]
    if words in PAGE_COMMANDS:
        files.append((PERFETTO.read_bytes(), "trace"))
    for content, kind in files:
        (tmp_path / "a").write_bytes(content)
        done = utrace(tmp_path, *words)
        assert done.returncode == 1 and f"utrace: a is a {kind}" in done.stderr
        assert (tmp_path / "a").read_bytes() == content


def test_an_earlier_output_is_replaced(tmp_path):
    for _ in range(2):
        assert utrace(tmp_path, "report", "--html", "page", CSV).returncode == 0
    shutil.copy(PERFETTO, tmp_path / "a")
    assert utrace(tmp_path, "convert", "-o", "a", CSV).returncode == 0
    assert counts(tmp_path / "a") == counts(CSV)


def record_around(folder, command, *options):
    (folder / "out").mkdir()
    script = f'"$0" results 3; {command}; "$0" results 4'
    return utrace(folder, "record", *options, "-o", "out/t", "sh", "-c", script,
                  build().compile("tests/survival/victim.c"))


@pytest.mark.parametrize("options", [[], ["--last", "60"]])
@pytest.mark.parametrize("command,place,message", [
    ("rm out/t", "out/t", "has been written again"),
    ("rm -r out; mkdir out", "out/t", "has been written again"),
    ("mv out moved", "moved/t", "was moved")])
def test_a_trace_that_is_deleted_or_moved_meanwhile(tmp_path, options, command, place, message):
    done = record_around(tmp_path, command, *options)
    assert done.returncode == 0 and message in done.stderr and f"{place}; open it" in done.stderr
    assert counts(tmp_path / place) == {"work": 7} and not report(tmp_path / place)["truncated"]


@pytest.mark.parametrize("command,cause", [
    ("rm -r out", "No such file"), ("rm out/t; echo theirs >out/t", "File exists")])
def test_a_trace_that_cannot_be_brought_back(tmp_path, command, cause):
    done = record_around(tmp_path, command)
    assert done.returncode == 1 and f"cannot be written again: {cause}" in done.stderr
    assert "wrote" not in done.stderr
    assert [file.read_text() for file in tmp_path.glob("out/*")] == ["theirs\n"] * (">" in command)


@pytest.mark.parametrize("command", [": >out/t", "echo theirs >out/t"])
def test_a_trace_that_another_program_overwrites(tmp_path, command):
    done = record_around(tmp_path, f"until test -s out/t; do sleep 0.1; done; {command}")
    assert done.returncode == 1 and "out/t does not hold the whole trace" in done.stderr
    assert "wrote" not in done.stderr
