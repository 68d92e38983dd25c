"""`record --delay` and `--duration`."""
import os
import signal
import time

import pytest

from support import assert_healthy, build, need_programs, run, sql, validated, vulkan_env
from support.scopes import Running, counts, report

GRACE_NS = 0.3e9


def read_until(stream, text):
    while text not in (line := stream.readline()):
        assert line, f"it never said {text}"


@pytest.mark.parametrize("options, env", [
    ([], {}), (["--last", 100], {}), ([], {"UTRACE_PFTRACE": "all.pftrace"}),
], ids=["plain", "last", "beside another output"])
def test_only_that_time_is_traced_and_the_program_runs_on(game, tmp_path, options, env):
    start_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    argv = [build().utrace, "record", "--delay", 1, "--duration", 2, *options, "--", game]
    with Running(argv, env, cwd=tmp_path) as recorder:
        read_until(recorder.stderr, "wrote trace.pftrace")
        trace = tmp_path / "trace.pftrace"
        assert_healthy(trace)
        figures = report(trace)
        if not env:
            read_until(recorder.stdout, "tracing is off")
        (tmp_path / "exit").touch()
        recorder.finish(7)

    (span,), = sql(trace, "select min(ts) as first, max(ts + dur) as last from slice "
                          "where name in ('physics', 'collide', 'audio')")
    assert span["first"] >= start_ns + 1e9
    assert span["last"] - span["first"] <= 2e9 + 2 * GRACE_NS
    assert (figures["unmatched"], figures["dropped"], figures["truncated"]) == (0, 0, False)
    assert figures["startup"]["time_ns"] == 0
    assert figures["frames"] > 0 and abs(counts(trace)["audio"] - figures["frames"]) <= 1
    physics, = [each for each in figures["ranges"] if each["name"] == "physics"]
    assert physics["min_ns"] >= 6.3e6, "no scope is cut short"


def test_a_program_that_ends_before_the_delay_is_never_traced(tmp_path):
    (tmp_path / "trace.pftrace").write_bytes(b"")
    demo = [build().make("examples/vulkan_demo") / "vulkan-demo", "--frames", 2]
    done = run([build().utrace, "record", "--delay", 1000, "--", *demo], validated("debian"),
               cwd=tmp_path)
    assert done.stdout == run(demo, vulkan_env()).stdout
    assert "ended before --delay was over" in done.stderr and "Validation" not in done.stderr
    assert (tmp_path / "trace.pftrace").read_bytes() == b""


def test_processes_that_start_later_keep_to_the_same_time(tmp_path):
    victim = build().compile("tests/survival/victim.c")
    script = '"$0" results 3; read go; "$0" results 5'
    with Running([build().utrace, "record", "--duration", 4, "sh", "-c", script, victim],
                 cwd=tmp_path) as recorder:
        read_until(recorder.stderr, "runs on")
        recorder.resume()
        assert recorder.finish() == ""
    assert counts(tmp_path / "trace.pftrace") == {"work": 3}


def record_late(folder, *program, wrapper=()):
    """Returns the report of some seconds that begin long after the program has set itself up."""
    argv = [*wrapper, build().utrace, "record", "--delay", 5, "--duration", 3, "--", *program]
    with Running(argv, {**validated("debian"), "LP_NUM_THREADS": 1}, cwd=folder) as recorder:
        lines = []
        while "runs on" not in "".join(lines[-1:]):
            lines.append(recorder.stderr.readline())
            assert lines[-1]
        os.killpg(recorder.pid, signal.SIGTERM)
        assert "Validation" not in "".join([*lines, *recorder.communicate()])
    assert_healthy(folder / "trace.pftrace")
    figures = report(folder / "trace.pftrace")
    assert (figures["unmatched"], figures["dropped"]) == (0, 0)
    return figures


def test_command_buffers_from_before_the_delay_have_their_passes(tmp_path):
    """vkcube records its command buffers once, at its start."""
    need_programs("xvfb-run", "vkcube")
    figures = record_late(tmp_path, "vkcube", "--width", 64, "--height", 64,
                          wrapper=["xvfb-run", "-a"])
    calls = {each["name"]: each["count"] for each in figures["ranges"]}
    assert calls["render_pass"] == calls["cmd_buffer"] > 0


def test_names_and_pipelines_from_before_the_delay_are_known(tmp_path):
    figures = record_late(tmp_path, build().make("examples/vulkan_demo") / "vulkan-demo",
                          "--frames", 100000)
    steady = {each["title"]: each["steady_count"] for each in figures["hotspots"]}
    assert steady["particles > compute move particles"] == figures["steady"]["frames"] > 0
    assert steady["scene > render_pass 400x300"] == figures["steady"]["frames"]


def test_a_program_without_frames_has_no_start_up_after_the_delay(tmp_path):
    need_programs("ffmpeg")
    argv = [build().utrace, "record", "--delay", 5, "--", "ffmpeg", "-v", "error",
            "-init_hw_device", "vulkan", "-f", "rawvideo", "-pix_fmt", "rgba", "-s", "64x64",
            "-i", "-", "-vf", "hwupload,hwdownload,format=rgba", "-f", "null", "-"]
    pictures = "x" * 64 * 64 * 4 * 20
    start = time.monotonic()
    with Running(argv, {**vulkan_env(), "LP_NUM_THREADS": 1}, cwd=tmp_path) as recorder:
        # They are more than the pipe holds, and ffmpeg reads them once it has made its device.
        print(pictures, end="", file=recorder.stdin, flush=True)
        was_starved = time.monotonic() - start >= 5
        time.sleep(6)
        recorder.communicate(pictures)
    figures = report(tmp_path / "trace.pftrace")
    assert {each["name"]: each["count"] for each in figures["ranges"]}["copy_buffer_to_image"] >= 20
    assert figures["startup"]["time_ns"] == 0 or was_starved
