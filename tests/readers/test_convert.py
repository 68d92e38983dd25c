"""utrace convert."""
import gzip
import os
import resource
import signal
import subprocess
import time

import pytest
from protobuf import packets_of
from reading import TRACES, read, sample
from support import assert_healthy, build, environment, run, sql

CSV = TRACES / "two-contexts.csv"


def convert(*arguments, **options):
    return run([build().utrace, "convert", *arguments], check=False, **options)


def content(trace):
    ranges = trace.fields("range", "track", "name", "time", "duration", "depth", "frame", "args")
    return ranges, trace.fields("frame", "track", "frame", "time"), trace.count("unmatched")


@pytest.mark.parametrize("source", sorted(TRACES.iterdir()), ids=lambda path: path.name)
def test_perfetto_and_the_reader_find_what_was_there(source, tmp_path):
    output = tmp_path / "out.pftrace"
    assert convert(source, "-o", output).returncode == 0
    assert_healthy(output)
    rows, = sql(output, """select name, count(*) n, sum(dur) ns from gpu_slice where dur > 0
                           group by name""")
    assert {row["name"]: (row["n"], row["ns"]) for row in rows} == read(source).totals
    assert content(read(output)) == content(read(source))
    assert list(tmp_path.iterdir()) == [output]


def test_nesting_and_arguments_in_perfetto(tmp_path):
    output = tmp_path / "out.pftrace"
    convert(CSV, "-o", output)
    assert sql(output, """select p.name parent, extract_arg(p.arg_set_id, 'width') width
                          from slice s join slice p on s.parent_id = p.id where s.name = 'draw'"""
               ) == [[{"parent": "render_pass", "width": "1280"}]]


def test_pipes_and_gzip(tmp_path):
    piped = convert("-", "-o", "-", input=gzip.compress(CSV.read_bytes()), text=False).stdout
    convert(CSV, "-o", "out.pftrace.gz", cwd=tmp_path)
    plain = convert(CSV, "-o", "-", env={"UTRACE_COMPRESS": "0"}, text=False).stdout
    assert gzip.decompress((tmp_path / "out.pftrace.gz").read_bytes()) == plain
    _, block, _ = packets_of(piped)  # between the marks of the file's start and end
    assert len(block) < len(plain) / 2
    assert read(piped).totals == read(CSV).totals


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize("data, options, message", [
    (b"no trace\n", {}, "not a trace"),
    (CSV.read_bytes() * 5000 + b"0,0,1E+9,note,\n", {}, "time_ns is not"),
    (CSV.read_bytes(), {"preexec_fn": limit_file_size}, "File too large"),
], ids=["no trace", "late fault", "disk full"])
def test_a_failure_leaves_the_earlier_file(data, options, message, tmp_path):
    output = tmp_path / "out.pftrace"
    output.write_text("earlier")
    done = convert("-", "-o", output, input=data.decode(), **options)
    assert done.returncode == 1 and message in done.stderr
    assert done.stderr.endswith(f"nothing was written to {output}\n")
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")


def test_an_interruption_leaves_nothing(tmp_path):
    command = [build().utrace, "convert", "-", "-o", tmp_path / "out.pftrace"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment()) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("make_link", [os.link, os.symlink])
def test_the_input_is_never_the_output(make_link, tmp_path):
    trace, link = tmp_path / "trace", tmp_path / "link"
    trace.write_bytes(sample("indented.txt"))
    make_link(trace, link)
    for output in (trace, link):
        done = convert(trace, "-o", output)
        assert done.returncode == 1 and "is the trace itself" in done.stderr
    assert trace.read_bytes() == link.read_bytes() == sample("indented.txt")


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o640)
    link.symlink_to(target)
    assert convert(CSV, "-o", link).returncode == 0
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert read(target).totals == read(CSV).totals


def test_an_output_that_cannot_be_made(tmp_path):
    done = convert(CSV, "-o", tmp_path / "missing/out.pftrace")
    assert done.returncode == 1 and "missing/out.pftrace: No such file" in done.stderr


@pytest.mark.parametrize("arguments", [[], [CSV], ["-o", "x"], [CSV, CSV, "-o", "x"], [CSV, "-o"]])
def test_wrong_usage(arguments, tmp_path):
    done = convert(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and "Try 'utrace convert --help'" in done.stderr
