"""Scopes under all that programs do. Most cases also run under ThreadSanitizer."""
import os
import signal
from pathlib import Path

import pytest

from support import build, run
from support.scopes import (MODES, TSAN, Running, column, counts, dropped, report, slices, traced,
                            unfinished, wait_until)

WAYS = [("default", "file"), ("default", "recorder"), ("tsan", "file")]
PAIR = {("outer", 0): 1, ("inner", 1): 1}


def scopes(variant="default"):
    return build(variant).compile("tests/cpu/scopes.c")


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "t.pftrace"


@pytest.fixture(params=WAYS, ids="-".join)
def play(request, trace):
    variant, mode = request.param
    return lambda *words, env=None: run(*traced(mode, trace, [scopes(variant), *words], env))


def test_eight_threads_of_100000_nested_scopes(trace):
    done = run(*traced("file", trace, [scopes(), "eight_threads", 100_000]))
    assert done.stderr == ""
    assert slices(trace) == {("outer", 0): 400_000, ("inner", 1): 400_000}
    assert column(trace, "select p.name || '/' || t.name || ' ' || count(*) from slice "
                         "join thread_track k on k.id = track_id join thread t using (utid) "
                         "join process p using (upid) group by utid") == [
        f"{scopes().name}/worker 100000"] * 8
    assert trace.stat().st_size <= 28 * 800_000


def test_threads_at_once(play, trace):
    play("eight_threads", 10_000)
    assert slices(trace) == {("outer", 0): 40_000, ("inner", 1): 40_000}


def test_thousands_of_short_threads_in_a_small_buffer(play, trace):
    play("short_threads", 3000, env={"UTRACE_BUFFER_MB": 1})
    assert slices(trace) == {("brief", 0): 3000}


def test_a_thread_that_exits_inside_scopes(play, trace):
    play("thread_exits_in_scope")
    assert slices(trace) == {("left open", 0): 1, ("never ended", 1): 1}


def test_exit_while_threads_trace(play, trace):
    finished = int(play("exit_while_tracing").stdout)
    found = slices(trace)
    assert found.keys() == PAIR.keys() and min(found.values()) >= finished


def test_fork_while_threads_trace(play, trace):
    children = [int(pid) for pid in play("fork_while_tracing").stdout.split()]
    files = sorted(trace.parent.iterdir())
    assert len(files) == 1 or set(files) == {
        trace, *(trace.with_name(f"t.{pid}.pftrace") for pid in children)}
    query = ("select pid || ' ' || s.name from slice s join thread_track k on k.id = track_id "
             "join thread using (utid) join process using (upid) "
             f"where pid in ({str(children)[1:-1]}) order by pid, s.name")
    found = sorted(row for file in files for row in column(file, query))
    assert found == sorted(f"{pid} {name}" for pid in children
                           for name in ("brief", "inner", "outer"))
    assert slices(trace)["around fork", 0] == 10


@pytest.mark.parametrize("variant", ["default", "tsan"])
def test_a_child_never_overwrites_the_file(trace, variant):
    done = run(*traced("file", trace, [scopes(variant), "run_child"]))
    beside = trace.with_name(f"t.{int(done.stdout)}.pftrace")
    assert str(beside) in done.stderr
    assert (slices(trace), slices(beside)) == (PAIR, {("brief", 0): 1})


def test_a_parent_replaces_an_old_trace_but_not_its_finished_childs(trace):
    trace.write_text("from an earlier run")
    done = run(*traced("file", trace, [scopes(), "child_first"]))
    beside = trace.with_name(f"t.{int(done.stdout)}.pftrace")
    assert str(beside) in done.stderr
    assert (slices(trace), slices(beside)) == ({("brief", 0): 1}, PAIR)


@pytest.mark.parametrize("main_traces", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_a_program_ends_with_its_last_thread_after_main_has_left(trace, mode, main_traces):
    done = run(*traced(mode, trace, [scopes(), "main_leaves", main_traces]))
    assert done.stdout == "finished\n"
    assert slices(trace) == {("outer", 0): 2, ("inner", 1): 2,
                             **({("brief", 0): 1} if main_traces else {})}


@pytest.mark.parametrize("mode", MODES)
def test_scopes_in_the_allocator_that_the_library_calls(trace, mode):
    run(*traced(mode, trace, [build().compile("tests/cpu/allocator.c")]))
    found = slices(trace)
    assert (found["frame 1", 0], found["malloc 12345", 1], found["calloc 3", 1]) == (1, 1, 1)


@pytest.mark.parametrize("variant", ["default", "tsan"])
def test_captures_started_and_stopped_inside_scopes(tmp_path, variant):
    done = run([scopes(variant), "capture_inside_scopes"], TSAN, cwd=tmp_path)
    assert "no/such/folder" in done.stderr and "first.pftrace is being recorded" in done.stderr
    first, second = tmp_path / "first.pftrace", tmp_path / "second.pftrace"
    assert slices(first) == {("cut by stop", 0): 1, ("explicit, cut by stop", 1): 1,
                             ("outer", 2): 1, ("inner", 3): 1}
    assert unfinished(first) == []
    assert (slices(second), unfinished(second)) == (PAIR, [])


@pytest.mark.parametrize("variant", ["default", "tsan"])
def test_captures_restarted_while_threads_trace(tmp_path, variant):
    run([scopes(variant), "restart_while_tracing"], TSAN, cwd=tmp_path)
    trace = tmp_path / "restarted.pftrace"
    assert slices(trace)["inner", 1] >= 90 and unfinished(trace) == []


def check_overflow(trace, rounds, errors):
    found = slices(trace)
    assert found.keys() == {("all", 0), ("round 0", 1), ("round 1", 1), ("explicit", 2),
                            ("outer", 3), ("inner", 4), ("brief", 1)}
    assert unfinished(trace) == []
    assert 0 < dropped(trace) == 4 * rounds + 2 - sum(found.values()) == report(trace)["dropped"]
    assert errors.count("events are being dropped") == 1


def test_a_full_buffer_under_a_stopped_recorder(trace):
    argv = [scopes(), "overflow", 20_000]
    env = {"UTRACE_BUFFER_MB": 1, "UTRACE_COMPRESS": 0}
    with Running(*traced("recorder", trace, argv, env)) as recorder:
        recorder.expect("started")
        recorder.send_signal(signal.SIGSTOP)
        recorder.resume()
        recorder.expect("made")
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: trace.stat().st_size > 100_000)
        check_overflow(trace, 20_000, recorder.finish())


@pytest.mark.parametrize("variant", ["default", "tsan"])
def test_a_full_buffer_behind_a_slow_reader(trace, variant):
    fifo = trace.with_name("fifo")
    os.mkfifo(fifo)
    argv = [scopes(variant), "overflow", 60_000]
    with Running(*traced("file", fifo, argv, {"UTRACE_BUFFER_MB": 1})) as program, \
            fifo.open("rb") as pipe:
        program.expect("started")
        program.resume()
        program.expect("made")
        start = pipe.read(200_000)
        program.resume()
        trace.write_bytes(start + pipe.read())
        check_overflow(trace, 60_000, program.finish())


def test_recursion_past_the_depth_limit_is_counted(trace):
    run(*traced("file", trace, [scopes(), "deep", 5000]))
    found = counts(trace)
    assert found["recurse"] > 4000 and found["brief"] == 1
    assert found["recurse"] + report(trace)["dropped"] == 5000


@pytest.mark.parametrize("variant,static", [("default", False), ("default", True), ("tsan", False)])
def test_static_constructors_and_destructors(trace, variant, static):
    run(*traced("file", trace, [build(variant).compile("tests/cpu/statics.cpp", static=static)]))
    assert slices(trace) == {(name, 0): 1 for name in (
        "early", "construct global", "construct thread_local", "destroy thread_local", "throws",
        "catches", "destroy global", "late")}


def plugin_slices(depth):
    return {("plugin_work", depth): 3, **{
        (f"plug-in round {n} of a string in the plug-in", depth + 1): 1 for n in range(3)}}


@pytest.mark.parametrize("variant,mode", WAYS)
def test_a_plugin_unloaded_before_the_drain(trace, variant, mode):
    """The host has no utrace of its own, so dlopen() brings the library in too."""
    plugin = build(variant).compile("tests/cpu/plugin.c", shared=True)
    host = build(variant).compile("tests/cpu/plugin_host.c", flags=["-Wl,--as-needed"])
    assert "libutrace" not in run(["readelf", "-d", host]).stdout
    run(*traced(mode, trace, [host, plugin]))
    assert slices(trace) == plugin_slices(0)


@pytest.fixture(params=["default", "tsan"])
def two_copies(request):
    variant = build(request.param)
    return [variant.compile("tests/cpu/plugin_host.c", flags=["-DTRACED"], static=True),
            variant.compile("tests/cpu/plugin.c", shared=True, static=True)]


def test_two_copies_give_one_trace_under_the_recorder(trace, two_copies):
    run(*traced("recorder", trace, two_copies))
    assert slices(trace) == {("host", 0): 3, **plugin_slices(1)}


def test_a_second_copy_never_overwrites_the_file(trace, two_copies):
    done = run(*traced("file", trace, two_copies))
    beside, = set(trace.parent.iterdir()) - {trace}
    assert str(beside) in done.stderr
    assert slices(trace) == {("host", 0): 3} and ("plugin_work", 0) in slices(beside)


def test_a_static_host_that_exports_its_copy_lends_all_of_it_to_a_plugin(trace):
    def public_names(binary):
        listing = run(["nm", "-Dj", "--defined-only", "--without-symbol-versions", binary]).stdout
        return {name for name in listing.split()
                if name.startswith("u_trace_") and not name.startswith("u_trace_private_")}

    host = build().compile("tests/cpu/plugin_host.c", flags=["-DTRACED", "-rdynamic"], static=True)
    assert public_names(host) == public_names(build().dir / "src/libutrace.so")
    run(*traced("file", trace, [host, build().compile("tests/cpu/plugin.c", shared=True)]))
    assert slices(trace) == {("host", 0): 3, **plugin_slices(1)}


def test_memory_is_bounded_when_every_name_differs():
    def peak_kb(names):
        env = {"UTRACE_PFTRACE": "/dev/null", "UTRACE_BUFFER_MB": 4}
        done = run([scopes(), "all_different", names], env)
        assert done.stderr == ""
        return int(done.stdout)

    assert peak_kb(600_000) < peak_kb(100_000) + 3000


@pytest.mark.parametrize("mode,footprint", [
    (None, "0 threads, 0 descriptors"), ("recorder", "0 threads, 0 descriptors"),
    ("file", "1 threads, 1 descriptors")])
def test_footprint_and_nothing_leaks_into_exec(trace, mode, footprint):
    argv = [scopes(), "footprint"]
    done = run(*(traced(mode, trace, argv) if mode else [argv]), cwd=trace.parent)
    assert done.stdout.splitlines() == [footprint, "0", "1", "2", "3"]
    assert list(trace.parent.iterdir()) == ([trace] if mode else [])


def test_the_drain_sleeps_while_idle_and_wakes_for_one_scope(trace):
    with Running(*traced("file", trace, [scopes(), "idle"])) as program:
        program.expect("idle")
        drain, = (task for task in Path(f"/proc/{program.pid}/task").iterdir()
                  if task.name != str(program.pid))
        # futex(word, op, value, timeout): a wait with no timeout.
        wait_until(lambda: (drain / "syscall").read_text().split()[4:5] == ["0x0"]
                   and trace.stat().st_size > 0)
        program.resume()
        program.expect("woken")
        wait_until(lambda: "brief" in counts(trace))
        program.finish()
    assert slices(trace) == {**PAIR, ("brief", 0): 1}


@pytest.mark.parametrize("mode", MODES)
def test_gzip_and_pid_in_the_name(tmp_path, mode):
    run(*traced(mode, tmp_path / "t-%p.pftrace.gz", [scopes(), "short_threads", 2]))
    trace, = tmp_path.glob("t-[0-9]*.pftrace.gz")
    assert trace.read_bytes()[:2] == b"\x1f\x8b" and slices(trace) == {("brief", 0): 2}


def test_wrong_settings_get_one_message_each(trace):
    env = {"UTRACE": "prnt", "UTRACE_BUFFER_MB": "lots"}
    done = run(*traced("file", trace, [scopes(), "short_threads", 1], env))
    word, size = done.stderr.splitlines()
    assert '"prnt"' in word and "print, print_csv" in word and "UTRACE_BUFFER_MB" in size
    assert slices(trace) == {("brief", 0): 1}


def test_a_setuid_program_ignores_the_variables(trace):
    if os.geteuid() != 0:
        pytest.skip("needs root, to make a setgid program")
    program = trace.with_name("setgid")
    program.write_bytes(build().compile("tests/cpu/scopes.c", static=True).read_bytes())
    os.chown(program, 0, 12345)
    program.chmod(0o2755)
    done = run([program, "short_threads", 1], {"UTRACE_PFTRACE": trace, "UTRACE": "nonsense"})
    assert done.stderr == "" and not trace.exists()
