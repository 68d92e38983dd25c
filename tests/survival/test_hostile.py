"""On a hostile machine the program keeps its results, gets one message, and the file opens."""
import os
import resource

import pytest

from support import run
from support.scopes import MODES, Running, report, slices, traced

INTACT = "results intact\n"


def one_message(errors, cause):
    messages = [line for line in errors.splitlines() if line.startswith("utrace: ")]
    assert len(messages) == 1 and cause in messages[0], errors


@pytest.mark.parametrize("mode", MODES)
def test_a_full_disk(victim, tmp_path, mode):
    if os.geteuid() != 0:
        pytest.skip("needs root, to mount a small disk")
    argv, env = traced(mode, "disk/t", [victim, "results", 300_000])
    script = 'mkdir disk; mount -t tmpfs -o size=1m none disk; "$@"; echo $? >status; cp disk/t .'
    done = run(["unshare", "-m", "sh", "-c", script, "sh", *argv], env, cwd=tmp_path)
    assert done.stdout == INTACT
    assert int((tmp_path / "status").read_text()) == (1 if mode == "recorder" else 0)
    one_message(done.stderr, "No space left on device")
    assert slices(tmp_path / "t")["work", 0] > 10_000 and report(tmp_path / "t")["truncated"]


@pytest.mark.parametrize("mode,name,limit", [
    ("file", "t", 1_000_000), ("file", "t.gz", 100_000), ("recorder", "t", 4_000_000)])
def test_a_file_size_limit(victim, tmp_path, mode, name, limit):
    trace = tmp_path / name
    with Running(*traced(mode, trace, [victim, "paced", 400_000], {"UTRACE_COMPRESS": 0}),
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
                 ) as program:
        output, errors = program.communicate()
    assert output == INTACT
    one_message(errors, "File too large")
    assert slices(trace)["work", 0] > 10_000 and report(trace)["truncated"]


@pytest.mark.parametrize("mode", MODES)
def test_a_closed_pipe(victim, trace, mode):
    os.mkfifo(trace)
    with Running(*traced(mode, trace, [victim, "in_two_halves", 1000])) as program:
        with trace.open("rb") as pipe:
            program.expect("halfway")
            assert pipe.read(1)
        output, errors = program.communicate()
    assert output == INTACT
    one_message(errors, "Broken pipe")


@pytest.mark.parametrize("mode", MODES)
def test_a_stalled_reader(victim, trace, mode):
    os.mkfifo(trace)
    pipe = os.open(trace, os.O_RDONLY | os.O_NONBLOCK)
    done = run(*traced(mode, trace, [victim, "results", 100_000]), check=False)
    assert done.stdout == INTACT
    one_message(done.stderr, "its reader has stopped reading")
    taken = trace.with_name("taken")
    taken.write_bytes(os.read(pipe, 1 << 20))
    os.close(pipe)
    assert slices(taken)["work", 0] > 1000


def test_a_closed_standard_error(victim, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run([victim, "results", 1], {"UTRACE_PFTRACE": tmp_path / "no/folder"}, stderr=writer)
    os.close(writer)
    assert done.stdout == INTACT


def test_no_descriptor_for_the_file(victim, trace):
    done = run(*traced("file", trace, [victim, "no_descriptors", 1000]))
    assert done.stdout == INTACT and done.stderr.count("Too many open files") == 1


def test_the_recorder_is_reached_without_a_free_descriptor(victim, trace):
    done = run(*traced("recorder", trace, [victim, "no_descriptors", 1000]))
    assert done.stdout == INTACT and slices(trace) == {("work", 0): 1000}


@pytest.mark.parametrize("mode", MODES)
def test_a_program_that_closes_and_reuses_all_descriptors(victim, tmp_path, mode):
    done = run(*traced(mode, "t", [victim, "closes_descriptors", 50_000]), cwd=tmp_path)
    assert done.stdout == INTACT and (tmp_path / "own.txt").read_bytes() == b""
    assert slices(tmp_path / "t") == {("work", 0): 100_000}


def test_no_threads(victim, trace, sabotage):
    done = run(*traced("file", trace, [victim, "results", 1000], sabotage("threads")))
    assert done.stdout == INTACT
    one_message(done.stderr, "cannot start a thread")
    assert slices(trace) == {("work", 0): 1000}


def test_without_threads_written_and_dropped_add_up(victim, trace, sabotage):
    env = {"UTRACE_BUFFER_MB": 1, **sabotage("threads")}
    run(*traced("file", trace, [victim, "results", 100_000], env))
    assert 0 < report(trace)["dropped"] == 100_000 - slices(trace)["work", 0]
