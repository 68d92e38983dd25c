"""`utrace compare`, on programs whose times are made up and so do not depend on the machine."""
import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest

from reporting import utrace
from support import build, environment
from support.gpu_model import model_env


@pytest.fixture
def folder(tmp_path):
    """Has the program ./timed, and a folder for temporary files that must end up empty."""
    (tmp_path / "timed").symlink_to(build().compile("tests/report/timed.c"))
    (tmp_path / "tmp").mkdir()
    assert build().utrace.exists()
    yield tmp_path
    assert list((tmp_path / "tmp").iterdir()) == []


def compare(folder, *arguments, env=None, **options):
    return utrace("compare", *arguments, variant="default", cwd=folder, check=False, timeout=300,
                  env={"TMPDIR": folder / "tmp", **(env or {})}, **options)


def test_warms_up_alternates_and_hides_the_output(folder):
    done = compare(folder, "--runs=4", "--json", "--fail-above=20", "--keep=kept",
                   *(f"printf {side} | tee -a order; echo noise >&2; ./timed {time}"
                     for side, time in (("A", 1000), ("B", 1250))))
    result = json.loads(done.stdout)
    assert (folder / "order").read_text() == "AB" + "ABBAABBA"
    assert (result["after"]["runs"], result["cpu_total"]["change_percent"]) == (4, 25)
    assert done.returncode == 1 and "noise" not in done.stderr and "\r" not in done.stderr
    assert "utrace: CPU step is 25.0% slower, above the limit of 20%" in done.stderr

    kept = [sorted(folder.glob(f"kept/{side}-*")) for side in ("before", "after")]
    again = json.loads(utrace("diff", "--json", *kept[0], "--vs", *kept[1]).stdout)
    assert len(list(folder.glob("kept/*"))) == 8 and again["cpu_total"]["change_percent"] == 25


@pytest.mark.parametrize("spread, runs", [(0, 10), (40, 20)])
def test_runs_on_while_noise_could_hide_a_regression(folder, spread, runs):
    """Of the first ten runs of each command, every other one is slower by `spread` percent."""
    def command(side, parity):
        return (f"echo >>{side}; n=$(wc -l <{side}); "
                f"./timed $((n <= 10 && n % 2 == {parity} ? 1000 + 10 * {spread} : 1000 + "
                f"(n <= 10 ? n * {spread} : 0)))")
    done = compare(folder, "--warmup=0", "--json", "--fail-above=5",
                   command("a", 0), command("b", 1))
    assert (done.returncode, json.loads(done.stdout)["before"]["runs"]) == (0, runs)


def test_finds_the_pass_of_the_example_that_is_a_quarter_slower(folder):
    demo = f"{build().make('examples/vulkan_demo')}/vulkan-demo --frames 4"
    done = compare(folder, "--runs=2", "--warmup=0", "--json", "--fail-above=5", demo,
                   f"{demo} --slow particles --percent 25", env=model_env(model="pipelined"))
    rows = [row for row in json.loads(done.stdout)["hotspots"] if row["domain"] == "gpu"]
    failed = [(row["title"].split()[0], row["change_percent"]) for row in rows if row["fails"]]
    assert (done.returncode, failed) == (1, [("particles", pytest.approx(25, abs=2))])


def test_warns_where_only_one_run_is_serialized(folder):
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    for name, options in ("a", []), ("b", ["--serialize"]):
        utrace("record", "-o", folder / name, *options, demo, "--frames=3", variant="default",
               env=model_env(model="pipelined"))
    assert "Only 1 of 2 runs were recorded with --serialize" in utrace(
        "diff", folder / "a", folder / "b").stdout


def test_warns_of_an_unknown_argument_once_for_each_command(folder):
    done = compare(folder, "--runs=3", "--by=none", "--html=x", "./timed 1000", "./timed 1000")
    assert done.stderr.count("has the argument 'none'") == 2


def test_markdown_and_a_page(folder):
    commands = "./timed 1000", "./timed 900 | cat"
    markdown = compare(folder, "--runs=2", "--markdown", *commands).stdout
    assert "- After: ./timed 900 \\| cat: 2 runs" in markdown and "**-10.0%**" in markdown
    assert "is down 10.0%" in compare(folder, "--runs=2", "--html=page.html", *commands).stdout
    assert (folder / "page.html").read_text().count('"detail":') == 2


def test_a_progress_bar_on_a_terminal(folder):
    controller, terminal = pty.openpty()
    compare(folder, "--runs=2", "./timed 1000", "./timed 1000", stderr=terminal)
    os.close(terminal)
    text = ""
    # A read gives only what has arrived, and fails once all has.
    with contextlib.suppress(OSError):
        while chunk := os.read(controller, 4096):
            text += chunk.decode()
    os.close(controller)
    assert "] warming up, run 1 of 6" in text and "#     ] run 6 of 6, about " in text


@pytest.mark.parametrize("arguments, message", [
    (["./timed 1000", "echo oops >&2; exit 3"], "failed with status 3\nutrace: its output ended "
     "with:\noops\n"),
    (["./timed 1000", "./missing"], "./missing: not found"),
    (["true", "./timed 1000"], "'true' gave nothing to record"),
    (["--html=none/page.html", "touch ran", "touch ran"], "cannot write none/page.html"),
    (["--keep=none/kept", "touch ran", "touch ran"], "cannot make none/kept")])
def test_says_what_went_wrong(folder, arguments, message):
    done = compare(folder, *arguments)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("arguments", [["a"], ["a", "b", "c"], ["--runs=0", "a", "b"]])
def test_wrong_usage(folder, arguments):
    done = compare(folder, *arguments)
    assert done.returncode == 2 and "utrace compare --help" in done.stderr


def test_a_signal_stops_the_command_and_cleans_up(folder):
    os.mkfifo(folder / "started")
    with subprocess.Popen([build().utrace, "compare", "exec sleep 600 >started", "true"],
                          cwd=folder, env=environment({"TMPDIR": folder / "tmp"})) as process:
        with open(folder / "started") as held_by_the_command:
            process.terminate()
            assert process.wait(60) == -signal.SIGTERM
            assert held_by_the_command.read() == ""
