"""`utrace top --json`, and the command line."""
import json
import select
import signal
import time
from pathlib import Path

import pytest

from support import build, run
from support.scopes import Running, report, wait_until


def test_each_line_is_the_report_of_the_last_seconds(game, tmp_path):
    argv = [build().utrace, "top", "--json", "--interval", 0.1, "--last", 1, "--", game]
    with Running(argv, cwd=tmp_path) as top:
        lines = []
        while not lines or lines[-1]["elapsed_ns"] < 2e9 or lines[-1]["frames"] < 3:
            lines.append(json.loads(top.stdout.readline()))
        top.send_signal(signal.SIGUSR1)
        assert [top.stderr.readline().split()[0] for _ in range(2)] == ["game", "utrace:"]
        (tmp_path / "exit").touch()
        top.finish(7)
    times = [line["elapsed_ns"] for line in lines]
    assert all(later - earlier >= 0.05e9 for earlier, later in zip(times, times[1:]))
    assert len(times) <= times[-1] / 0.1e9
    assert set(lines[-1]) == {"elapsed_ns", "silent_ns", *report(tmp_path / "trace.1.pftrace")}
    assert lines[-1]["startup"]["time_ns"] == 0
    assert lines[-1]["steady"]["time_ns"] < lines[-1]["elapsed_ns"] - 0.1e9
    assert {each["title"] for each in lines[-1]["hotspots"]} == {
        "physics", "physics > collide", "audio"}


def test_a_short_program_gets_one_line_with_all_that_it_did(tmp_path):
    victim = build().compile("tests/survival/victim.c")
    done = run([build().utrace, "top", "--json", "--interval", 600, victim, "results", 5])
    assert [(each["name"], each["count"]) for each in json.loads(done.stdout)["ranges"]] == [
        ("work", 5)]
    assert done.stderr == "results intact\n"


def test_frame_on(game, tmp_path):
    argv = [build().utrace, "top", "--json", "--interval", 0.1, "--frame-on", "collide", game]
    with Running(argv, cwd=tmp_path) as top:
        while (line := json.loads(top.stdout.readline()))["frames"] < 10:
            pass
    assert line["frames"] == {each["name"]: each["count"] for each in line["ranges"]}["collide"]


def test_it_ends_the_program_when_its_reader_has_had_enough(game, tmp_path):
    script = 'set -o pipefail; "$0" top --json --interval 0.1 "$1" | head -1'
    done = run(["bash", "-c", script, build().utrace, game], cwd=tmp_path)
    assert "frame_time" in json.loads(done.stdout)
    assert "utrace:" not in done.stderr


def test_a_reader_that_stalls_does_not_keep_signals_from_the_program(game, tmp_path):
    argv = [build().utrace, "top", "--json", "--interval", 0.05, game]
    with Running(argv, cwd=tmp_path) as top:
        program = Path("/proc", top.stderr.readline().split()[1])
        with open(f"/proc/{top.pid}/fd/1", "w") as pipe:
            wait_until(lambda: not select.select([], [pipe], [], 0)[1], timeout=60)
        time.sleep(0.5)  # for the next line, which has no room
        top.terminate()
        wait_until(lambda: not program.exists())
        assert all("frame_time" in json.loads(line) for line in top.stdout)
        assert top.wait() == 128 + signal.SIGTERM


def test_the_program_inherits_nothing_of_ours():
    for words in (["grep", "^Sig[BIC]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        assert run([build().utrace, "top", "--json", *words]).stderr.startswith(run(words).stdout)


@pytest.mark.parametrize("words, message", [
    (["true"], "standard output is not a terminal"),
    (["--json"], "no program"),
    (["--json", "--interval", "0", "true"], "--interval takes a number"),
    (["--json", "--delay", "-1", "true"], "--delay takes a number"),
    (["--json", "--duration", "0", "true"], "--duration takes a number"),
    (["--json", "--slow-frame", "5", "true"], "unrecognized option"),
])
def test_wrong_usage(words, message):
    done = run([build().utrace, "top", *words], check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
