"""What `utrace report` prints, and how it treats its options."""
import os
import pty
import re

import pytest

from perfetto.replaying import PROCESS, QUEUE, THREAD, Stream
from reporting import HOSTILE, MS, game, paths, report, save, sums, utrace, write_csv


def test_the_whole_text(tmp_path):
    stream = game(10, gpu=lambda frame: 18 * MS if frame == 3 else 8 * MS, wait=1, present=MS // 2)
    save(stream, tmp_path)
    assert utrace("report", "trace.pftrace", cwd=tmp_path).stdout == """\
trace.pftrace: 10 frames; 10.5 ms of start-up, then 9 frames in 105 ms, 86.1 a second
GPU-bound: the GPU was busy for 76% of a typical frame; the CPU waited 76% for it and 5% to present.

    share per frame     calls  GPU hotspots
   100.0%   9.11 ms         1  shadows

                         median      mean       p99     worst
Frame time              10.5 ms   11.6 ms   20.5 ms   20.5 ms
GPU busy                8.00 ms   9.11 ms   18.0 ms   18.0 ms
CPU waits for the GPU   8.00 ms   9.11 ms   18.0 ms   18.0 ms
CPU waits to present     500 us    500 us    500 us    500 us

Worst frames, beyond a typical one of 10.5 ms
  frame 3        20.5 ms  +10.0 ms GPU shadows, felt in vkWaitForFences

GPU idle/frame   2.50 ms  the CPU spent 2.00 ms in update, 500 us in vkQueuePresentKHR,
                          longest gap 2.50 ms at 0.021 s in update
Start-up         10.5 ms  8.00 ms GPU shadows, 2.00 ms CPU update, 500 us CPU vkQueuePresentKHR

    count     total      self   share  per frame  GPU ranges
        9   82.0 ms      0 ns  100.0%    9.11 ms  cmd_buffer
        9   82.0 ms   82.0 ms  100.0%    9.11 ms    shadows

    count     total      self   share  per frame  CPU scopes
        9   82.0 ms   82.0 ms   78.5%    9.11 ms  vkWaitForFences
        9   18.0 ms   18.0 ms   17.2%    2.00 ms  update
        9   4.50 ms   4.50 ms    4.3%     500 us  vkQueuePresentKHR
        9   9.00 us   9.00 us    0.0%    1.00 us  vkQueueSubmit

0 dropped, 0 unmatched.
"""


def test_long_causes_go_on_in_the_next_line(tmp_path):
    trace = write_csv(tmp_path / "t.csv", [
        [("a" * 40, 1000 + 3000 * slow), ("b" * 40, 1000 + 2000 * slow)] for slow in (0, 0, 1, 0)])
    text = utrace("report", trace).stdout
    assert (f"  frame 2        8.00 us  +3.00 us GPU {'a' * 40},\n"
            f"                          +2.00 us GPU {'b' * 40}\n") in text


def test_many_ranges_still_fit_a_screen(tmp_path):
    stream = game(10, gpu=lambda frame: (frame + 1) * MS, wait=1, present=MS)
    thread, queue = stream.track(THREAD), stream.track(QUEUE)
    for number in range(200):
        stream.scope(thread, number * 10, number * 10 + 5, f"job {number}")
        stream.range(queue, number * 10, number * 10 + 5, f"pass {number}", depth=0)
    assert len(utrace("report", save(stream, tmp_path)).stdout.splitlines()) <= 42


@pytest.fixture
def crashed(tmp_path):
    stream = Stream()
    main, worker = stream.track(THREAD, "main", tid=11), stream.track(THREAD, "worker", tid=12)
    queue = stream.track(QUEUE, "graphics")
    stream.add("begin", main, 10, name="run")
    stream.scope(main, 20, 30, "update")
    stream.add("begin", main, 40, name="load forest", format="load %s", format_id=1)
    stream.add("begin", worker, 15, name="decode")
    stream.add("hang", queue, 50, name="GPU hang", submission_number=7, inside="shadows")
    stream.add("loss", stream.track(PROCESS), 60, count=12)
    stream.add("loss", queue, 60, count=3)
    stream.add("unmatched", queue, 60, count=3)
    return save(stream, tmp_path)


def test_names_what_was_unfinished_hung_dropped_and_unmatched(crashed):
    text = utrace("report", crashed).stdout
    assert "No verdict: all of the GPU's work was dropped from the trace." in text
    assert text.splitlines()[-4:] == [
        "Hang on graphics (pid 100): GPU hang: submission_number=7, inside=shadows",
        "Left unfinished on main (pid 100, tid 11): run > load forest",
        "Left unfinished on worker (pid 100, tid 12): decode",
        "15 dropped, 3 unmatched."]


def test_unfinished_scopes_are_listed_and_not_summed(crashed):
    result = report(crashed)
    assert sums(result) == {"update": (1, 10, 10)}
    assert paths(result) == {"run": (0, 0, 0), "run/update": (1, 10, 10)}
    assert [(row["tid"], row["scopes"]) for row in result["unfinished"]] == [
        (11, ["run", "load forest"]), (12, ["decode"])]
    assert (result["dropped"], result["unmatched"], len(result["hangs"])) == (15, 3, 1)


@pytest.mark.parametrize("label", HOSTILE)
def test_a_hostile_label_stays_text(tmp_path, label):
    stream = game(10, gpu=lambda frame: (frame + 1) * MS, wait=1, name=label)
    thread, queue = stream.track(THREAD, label), stream.track(QUEUE, label)
    stream.add("begin", thread, 5, name=label)
    stream.range(queue, 5, 6, "pass", depth=0, width=label)
    stream.add("hang", queue, 7, name=label, inside=label)
    trace = save(stream, tmp_path, label.replace("/", ""))
    plain = save(game(10), tmp_path)

    assert label in sums(report(trace))
    assert {"width": label} in [row.get("by") for row in report(trace, "--by=width")["ranges"]]
    for command in (["report", trace], ["report", "--by=width,x", trace], ["diff", plain, trace]):
        done = utrace(*command)
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)


def test_a_long_label_loses_its_middle_only_on_the_terminal(tmp_path):
    label = "start" + "é" * 1000 + "end"
    trace = save(game(2, name=label), tmp_path)
    assert re.search(r"  starté{1,60}\.\.\.é{1,60}end\n", utrace("report", trace).stdout)
    assert label in sums(report(trace))


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": 1}, False),
                                           ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(tmp_path, env, coloured):
    controller, terminal = pty.openpty()
    utrace("report", save(game(2), tmp_path), env=env, stdout=terminal)
    text = os.read(controller, 4096)
    os.close(controller)
    os.close(terminal)
    assert b"2 frames" in text and (b"\x1b[1m" in text) == coloured


def test_reads_standard_input(tmp_path):
    text = write_csv(tmp_path / "t.csv", [[("draw", 5)]]).read_text()
    assert utrace("report", "-", input=text).stdout.startswith("standard input: 1 frame in 5 ns\n")


def test_a_trace_with_nothing_in_it(tmp_path):
    trace = write_csv(tmp_path / "t.csv", [])
    assert "Nothing timed" in utrace("report", trace).stdout
    assert (report(trace)["frames"], report(trace)["ranges"]) == (0, [])


@pytest.mark.parametrize("arguments", [
    "report", "report a b", "report --top 0 a", "report --top x a", "report --frames 5:4 a",
    "report --frames x a", "report --frames= a", "report --frames 1:2:3 a", "report --frames -1 a",
    "report --by= a", "report --by a,,b a", "report --by a,b,c,d,e,f,g,h,i a",
    "report --time 5 a", "report --time 2:1 a", "report --time x: a", "report --frame-on= a",
    "report --json --html x a", "report --nope a", "diff a", "diff - -", "diff a b c",
    "diff --fail-above -1 a b", "diff --fail-above nan a b"])
def test_wrong_usage(arguments):
    done = utrace(*arguments.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"utrace {arguments.split()[0]} --help" in done.stderr


@pytest.mark.parametrize("command", ["report", "diff"])
def test_help_has_examples(command):
    assert f"Examples:\n  utrace {command} " in utrace(command, "--help").stdout


def test_a_failed_report_leaves_files_alone(tmp_path):
    trace, page = save(game(2), tmp_path), tmp_path / "page.html"
    content = trace.read_bytes()
    page.write_text("earlier")
    for target, source, message in [(trace, trace, "is the trace itself"),
                                    (page, tmp_path / "none", "No such file"),
                                    (tmp_path / "none/page.html", trace, "cannot write"),
                                    ("/dev/full", trace, "No space left")]:
        done = utrace("report", "--html", target, source, check=False)
        assert done.returncode == 1 and message in done.stderr
    assert (trace.read_bytes(), page.read_text()) == (content, "earlier")


def test_long_lists_obey_top(tmp_path):
    stream = Stream()
    for number in range(1, 31):
        queue = stream.track(QUEUE)
        stream.add("begin", stream.track(THREAD), 5, name="open")
        stream.add("hang", queue, 7, name="GPU hang")
        stream.add("unmatched", queue, 9, name=f"label {number % 15}", count=number)
    trace = save(stream, tmp_path)
    for options, rows in ([], 5), (["--top", 2], 2), (["--top", 50], 30):
        text = utrace("report", *options, trace).stdout
        assert (text.count("Hang on"), text.count("Left unfinished")) == (rows, rows)
    assert ": label 0 (45), label 14 (43) and 13 more; see --top\n" in utrace(
        "report", "--top", 2, trace).stdout
    assert report(trace, "--top", 1)["unmatched_ranges"] == [{"name": "label 0", "count": 45}]
