"""`utrace diff` on made-up runs."""
import html
import json
import random
import re

import pytest

from perfetto.replaying import QUEUE, THREAD, Stream
from reporting import HOSTILE, MS, game, save, utrace, write_csv
from support import need_programs, run


def compare(*arguments):
    return json.loads(utrace("diff", "--json", *arguments).stdout)


def gate(*arguments, limit="5"):
    """The result, and the messages."""
    done = utrace("diff", "--json", "--fail-above", limit, *arguments, check=False)
    result = json.loads(done.stdout)
    assert done.returncode == result["failed"] == bool(done.stderr)
    return result, done.stderr


def statuses(result):
    return {"/".join(row["path"][1:]): row["status"] for row in result["ranges"]
            if len(row["path"]) > 1}


def hotspots(result, *keys):
    return {row["title"]: tuple(row.get(key) for key in keys) for row in result["hotspots"]
            if row["before_ns"] or row["after_ns"]}


def jittery(path, factor=lambda x: 1, frames=1000, names=("pass",)):
    """Passes of 2 ms with 1% of jitter, times `factor` at each part of the run."""
    rng = random.Random(path.name)
    return write_csv(path, [[(name, 2 * MS * factor(frame / frames) * rng.gauss(1, 0.01))
                             for name in names] for frame in range(frames)])


def frameless(folder, name, calls):
    stream, now = Stream(), MS
    queue = stream.track(QUEUE)
    for kernel, time in calls:
        stream.range(queue, now, now + time, kernel, depth=0)
        now += time + 1000
    return save(stream, folder, name)


@pytest.fixture
def changed(tmp_path):
    write_csv(tmp_path / "a", [[("up", 1000), ("down", 2000), ("old", 500), ("same", 500)]] * 20)
    write_csv(tmp_path / "b", [[("up", 1000)] * 2 + [("down", 1000), ("young", 1000),
                                                     ("same", 500)]] * 30)
    return tmp_path


def test_leads_with_the_bottom_line(changed):
    assert utrace("diff", "a", "b", cwd=changed).stdout == """\
Before  a: 20 frames
After   b: 30 frames
Frame time is up 10.0%, throughout the run.

   before     after   change       98% confidence        calls  in a frame
  5.00 us   5.50 us   +10.0%     +10.0% to +10.0%               Frame time
  5.00 us   5.50 us   +10.0%                                    Frame time, p99
  4.00 us   4.50 us   +12.5%     +12.5% to +12.5%               GPU busy

Slower
  1.00 us   2.00 us  +100.0%   +100.0% to +100.0%       1 -> 2  GPU up

Faster
  2.00 us   1.00 us   -50.0%     -50.0% to -50.0%            1  GPU down

New
        -   1.00 us                                     0 -> 1  GPU young

Gone
   500 ns         -                                     1 -> 0  GPU old

Within noise
   500 ns    500 ns    +0.0%       +0.0% to +0.0%            1  GPU same

One run a side cannot show how runs differ by chance: give several (--vs), or use utrace compare.
"""


def test_markdown(changed):
    done = utrace("diff", "--markdown", "--fail-above=50", "a", "b", cwd=changed, check=False)
    assert done.returncode == 1 and done.stdout == """\
**Frame time is up 10.0%, throughout the run.** The gate fails, with a limit of 50%.

- Before: a: 20 frames
- After: b: 30 frames

| In a frame | Before | After | Change | 98% confidence | Calls | Result |
| :-- | --: | --: | --: | --: | --: | :-- |
| Frame time | 5.00 us | 5.50 us | **+10.0%** | +10.0% to +10.0% |  | Slower |
| Frame time, p99 | 5.00 us | 5.50 us | +10.0% |  |  | Needs several runs |
| GPU busy | 4.00 us | 4.50 us | **+12.5%** | +12.5% to +12.5% |  | Slower |
| GPU up | 1.00 us | 2.00 us | **+100.0%** | +100.0% to +100.0% | 1 -> 2 | Slower, \
**over the limit** |
| GPU down | 2.00 us | 1.00 us | **-50.0%** | -50.0% to -50.0% | 1 | Faster |
| GPU young | - | 1.00 us |  |  | 0 -> 1 | New |
| GPU old | 500 ns | - |  |  | 1 -> 0 | Gone |
| GPU same | 500 ns | 500 ns | +0.0% | +0.0% to +0.0% | 1 | Within noise |

> **Note:** One run a side cannot show how runs differ by chance: \
give several (--vs), or use utrace compare.
"""


def test_names_stay_text_in_markdown(tmp_path):
    need_programs("cmark-gfm")
    names = [*HOSTILE[:2], HOSTILE[3], "a|b", "a\\|b", "**x** _y_ `z` ~~s~~ $m$", "[a](b) ![c](d)",
             "&lt; &#65;", "@someone #12 :smile:", "https://a.invalid www.a.invalid me@a.invalid"]
    before, after = (frameless(tmp_path, f"*{time}|", [(name, time) for name in names] * 20)
                     for time in (1000, 2000))
    markdown = utrace("diff", "--markdown", "--top=99", before, after).stdout
    page = run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
               input=markdown).stdout
    assert set(re.findall(r"<(\w+)", page)) == {
        "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "blockquote"}
    cells = re.findall(r"<tr>\n<td[^>]*>GPU (.*)</td>", page)
    assert not re.search(r"[@#]\w|:\w+:", html.unescape(" ".join(cells)))
    assert set(names) < {html.unescape(cell).replace("\u2060", "") for cell in cells}


@pytest.mark.parametrize("frames", [1000, 20_000])
def test_a_change_of_any_shape_fails_and_says_when(tmp_path, frames):
    """The numbers that follow a shape's words are frames, as parts of the run, or percentages."""
    before = jittery(tmp_path / "before", frames=frames)
    for factor, percent, when, places in [
        (lambda x: 1.1, 10, "throughout the run", []),
        (lambda x: 100 if x >= 0.5 else 1, 4950, r"mostly from frame (\d+) on", [0.5]),
        (lambda x: 10 if x >= 0.85 else 1, 135, r"mostly from frame (\d+) on", [0.85]),
        (lambda x: 3 if x < 0.25 else 1, 50, r"mostly up to frame (\d+)", [0.25]),
        (lambda x: 5 if 1 / 3 <= x < 2 / 3 else 1, 133, r"mostly in frames (\d+) to (\d+)",
         [1 / 3, 2 / 3]),
        (lambda x: 100 if 0.5 <= x < 0.504 else 1, 39.6, None, []),
        (lambda x: 1.5 + 3.5 * x, 225, r"going from \+6\d\.\d% at the start to \+38\d\.\d% at", []),
        (lambda x: 3 if round(x * frames) % 20 == 0 else 1, 10, None, []),
    ]:
        if frames == 1000 and percent == 39.6:
            continue
        result, _ = gate(before, jittery(tmp_path / "after", factor, frames))
        for row in result["frame_time"], result["hotspots"][0]:
            assert row["fails"] and row["change_percent"] == pytest.approx(percent, rel=0.02)
            assert percent / 3 < row["low_percent"] < percent * 1.02 < row["high_percent"] * 1.04
            if when:
                assert [int(frame) / frames for frame in re.match(when, row["when"]).groups()] == (
                    pytest.approx(places, abs=0.005))


def test_an_interval_stays_above_minus_100_percent(tmp_path):
    rng = random.Random(1)
    before, after = (write_csv(tmp_path / str(time), [
        [("draw", time * rng.lognormvariate(0, 2))] for _ in range(8)]) for time in (MS, MS / 50))
    assert all(row["low_percent"] >= -100 for row in compare(before, after)["ranges"])


def test_a_huge_change_is_a_factor_that_fits_its_column(tmp_path):
    before, after = (write_csv(tmp_path / str(time), [[("draw", time)]] * 20)
                     for time in (1000, 600 * MS))
    row = next(line for line in utrace("diff", before, after).stdout.splitlines()
               if line.endswith("GPU draw"))
    assert row.split()[4:8] == ["x600000", "x600000", "to", "x600000"]
    assert row.index("GPU draw") == 64


def test_one_stall_is_shown_and_does_not_fail(tmp_path):
    after = jittery(tmp_path / "b", lambda x: 201 if x == 0.5 else 1)
    result, _ = gate(jittery(tmp_path / "a"), after)
    assert hotspots(result, "status", "basis", "trimmed") == {
        "pass": ("noise", "without_spikes", True)}
    assert re.search(r"\+20\.\d% with the spikes", utrace("diff", tmp_path / "a", after).stdout)
    assert re.search(r"noise\. Frame time is \+20\.\d% with a few spikes", result["headline"])


@pytest.mark.parametrize("period", [2, 4, 7])
@pytest.mark.parametrize("factor", [1, 1.1])
def test_a_pattern_that_is_out_of_step_is_not_noise(tmp_path, period, factor):
    before = jittery(tmp_path / "a", lambda x: 1 if round(200 * x) % period else 5, 200)
    after = jittery(tmp_path / "b", lambda x: factor * (5 if round(207 * x) % period == 1 else 1),
                    207)
    row = gate(before, after)[0]["hotspots"][0]
    assert row["fails"] == (factor > 1)
    assert -5 < row["low_percent"] - 100 * (factor - 1) < 0 < row["high_percent"] - 100 * (
        factor - 1) < 5


def test_a_tenth_more_calls_of_unlike_sizes_fails(tmp_path):
    token = [("multiply", time) for time in (100_000, 20_000, 3 * MS, 50_000, MS)]
    result, _ = gate(frameless(tmp_path, "a", token * 20), frameless(tmp_path, "b", token * 22))
    total = result["gpu_total"]
    assert (total["fails"], total["low_percent"], total["high_percent"]) == (True, 10, 10)


@pytest.mark.parametrize("factor", [1.2, 2])
def test_one_run_against_two_catches_a_doubling(tmp_path, factor):
    before, *after = (jittery(tmp_path / str(speed), lambda x: speed, 50)
                      for speed in (1, factor, 1.04 * factor))
    result, _ = gate(before, "--vs", *after)
    assert result["failed"] == (factor == 2)
    assert result["failed"] or result["headline"] == "No time changed beyond noise, which is high."


def test_the_fastest_frames_do_not_clear_a_mean_that_rose(tmp_path):
    """Half the frames are twice as slow, and in half the runs a load slows every third frame."""
    def runs(side, factor):
        return [write_csv(tmp_path / f"{side}{run}", [
            [("pass", MS * (factor if frame % 2 else 1) * (1 if frame % 3 else 1 + run % 2 * 4))]
            for frame in range(60)]) for run in range(10)]
    result, _ = gate(*runs("a", 1), "--vs", *runs("b", 2))
    assert result["frame_time"]["change_percent"] == pytest.approx(50, abs=3)
    assert result["warnings"][0].startswith("The noise is high")


@pytest.mark.parametrize("extra", [[("pass", 2 * MS)], []])
def test_work_in_every_tenth_frame_counts_beside_a_stall(tmp_path, extra):
    """The work is a second call, or else a call that takes twice as long."""
    plain, heavy = [("pass", 2 * MS)], [("pass", 2 * MS if extra else 4 * MS), *extra]
    before = [[("pass", 9 * MS)] if frame == 33 else plain for frame in range(81)]
    after = [heavy if frame % 10 == 5 else plain for frame in range(81)]
    result, _ = gate(write_csv(tmp_path / "a", before), write_csv(tmp_path / "b", after))
    row = result["hotspots"][0]
    assert row["fails"] and row["low_percent"] < 10 < row["high_percent"] < 15


def test_matches_by_arguments(tmp_path):
    before = write_csv(tmp_path / "a", [[("draw shader=a", 900), ("draw shader=b", 900)]] * 9)
    after = write_csv(tmp_path / "b", [[("draw shader=b", 600), ("draw shader=a", 1200)]] * 9)
    assert statuses(compare(before, after)) == {"draw": "noise"}
    assert statuses(compare(before, after, "--by", "shader")) == {
        "draw shader=a": "slower", "draw shader=b": "faster"}


def test_an_edited_shader_is_paired_with_its_old_self(tmp_path):
    def trace(name, *shaders):
        return write_csv(tmp_path / name, [[(f"compute shader={shader * 4}", time)
                                            for shader, time in shaders]] * 20)
    before = trace("a", ("aaa1", 1000), ("bbb1", 2000), ("ccc1", 3000))
    after = trace("b", ("aaa1", 1000), ("fff2", 3000), ("ddd2", 3000))
    result, _ = gate(before, after, "--by=shader")
    assert hotspots(compare(before, after), "was", "status", "change_percent") == {
        "compute aaa1aaa1": (None, "noise", 0),
        "compute fff2fff2": ("compute bbb1bbb1", "slower", 50),
        "compute ddd2ddd2": ("compute ccc1ccc1", "noise", 0)}
    assert sorted(statuses(result).values()) == ["noise", "noise", "slower"]

    # One shader became two, so which of them is the old one would be a guess.
    split = trace("c", ("aaa1", 1000), ("bbb1", 2000), ("ddd2", 1500), ("eee2", 1500))
    assert sorted(hotspots(compare(before, split), "status").values()) == [
        ("gone",), ("new",), ("new",), ("noise",), ("noise",)]


def test_a_labelled_pass_is_paired_at_another_size(tmp_path):
    def trace(size):
        stream = Stream()
        queue = stream.track(QUEUE)
        for start in range(MS, 21 * MS, MS):
            stream.range(queue, start, start + size, "shadows", depth=0, role="label")
            stream.range(queue, start, start + size, "render_pass", depth=1, role="pass",
                         width=size, height=size)
        return save(stream, tmp_path, str(size))
    assert hotspots(compare(trace(1024), trace(2048)), "was", "change_percent") == {
        "shadows > render_pass 2048x2048": ("shadows > render_pass 1024x1024", 100)}


def test_the_bottom_line_follows_the_main_process(tmp_path):
    """A second process has 70 frames of 1 ms or of 3 ms, and no GPU work."""
    def trace(time):
        stream = game(30, wait=1)
        thread = stream.track(THREAD, "overlay", pid=200)
        for frame in range(70):
            stream.add("frame", thread, MS + frame * time, frame=frame)
        return save(stream, tmp_path, str(time))
    result = compare(trace(MS), trace(3 * MS))
    assert (result["frame_time"]["after_ns"], result["frame_time"]["status"]) == (6001001, "noise")
    assert hotspots(result, "after_ns", "status")["shadows"] == (4 * MS, "noise")


def test_a_pass_that_skips_frames_and_one_that_runs_once(tmp_path):
    before, after = (write_csv(tmp_path / str(time), [
        [("draw", MS)] + [("probe", time)] * (frame % 10 == 0) + [("load", time)] * (frame == 51)
        for frame in range(100)]) for time in (MS, 2 * MS))
    assert statuses(compare(before, after)) == {
        "draw": "noise", "probe": "slower", "load": "too_rare"}


def test_start_up_is_left_out(tmp_path):
    after = jittery(tmp_path / "b", lambda x: 500 if x < 0.002 else 1)
    result, _ = gate(jittery(tmp_path / "a"), after)
    assert hotspots(result, "status", "basis")["pass"] == ("noise", "mean")


def test_a_wait_that_grows_because_the_cpu_got_faster_does_not_fail(tmp_path):
    before, after = (save(game(30, cpu=lambda frame: cpu, wait=5 * MS - cpu), tmp_path, str(cpu))
                     for cpu in (4 * MS, MS))
    result, _ = gate(before, after)
    assert not result["failed"]
    assert hotspots(result, "status")["vkWaitForFences"] == ("slower",)


@pytest.mark.parametrize("calls, time, total_percent, failed", [
    (150, 1000, 200, True), (80, 1300, 108, True), (25, 1500, -25, False), (50, 1000, 0, False)])
def test_without_frames_the_total_counts(tmp_path, calls, time, total_percent, failed):
    result, _ = gate(frameless(tmp_path, "a", [("compute", 1000)] * 50),
                     frameless(tmp_path, "b", [("compute", time)] * calls))
    assert (result["per"], result["failed"]) == ("call", failed)
    assert result["gpu_total"]["change_percent"] == total_percent
    assert hotspots(result, "before_count", "after_count", "change_percent") == {
        "compute": (50, calls, total_percent)}
    assert result["ranges"][0]["change_percent"] == (time - 1000) / 10


@pytest.mark.parametrize("name", ["light", "heavy"])
def test_one_heavy_call_among_light_ones_counts(tmp_path, name):
    before, after = (frameless(tmp_path, str(time), [("light", 1000)] * 50 + [(name, time)] +
                               [("light", 1000)] * 50) for time in (MS, 2 * MS))
    result, _ = gate(before, after)
    assert result["failed"] and result["gpu_total"]["change_percent"] == 90.91


def test_new_work_counts_in_the_bottom_line(tmp_path):
    result, messages = gate(frameless(tmp_path, "a", [("old", 1000)] * 50),
                            frameless(tmp_path, "b", [("old", 1000), ("new", 200)] * 50))
    assert messages == "utrace: Total GPU time is 20.0% slower, above the limit of 5%\n"


def test_one_run_a_side_warns_when_all_work_moved(tmp_path):
    names = "depth", "shadows", "scene"
    before = jittery(tmp_path / "a", names=names)
    moved, limits = compare(before, jittery(tmp_path / "b", lambda x: 1.1, names=names))["warnings"]
    assert re.match(r"Work that did not change moved too: 3 of 3 .* by \+(10\.0|9\.9)%", moved)
    assert limits.startswith("One run a side cannot show")
    assert compare(before, jittery(tmp_path / "c", names=names))["warnings"] == [limits]


def test_several_runs_go_by_the_noise_between_them(tmp_path):
    def runs(*speeds):
        return [jittery(tmp_path / str(speed), lambda x: speed, 50) for speed in speeds]
    assert gate(*runs(1), *runs(1.1))[0]["failed"]
    result, _ = gate(*runs(1, 1.12, 0.95), "--vs", *runs(1.1, 1.02, 1.2))
    assert (result["failed"], result["before"]["runs"]) == (False, 3)
    assert [warning[:17] for warning in result["warnings"]] == ["The noise is high"]
    result, _ = gate(*runs(1, 1.01, 0.99), "--vs", *runs(1.1, 1.11, 1.09, 1.1001))
    assert result["failed"] and result["frame_time_p99"]["status"] == "slower"
    assert result["warnings"] == []


@pytest.mark.parametrize("factor, limit, failed", [
    (1.2, "10", True), (1.2, "10%", True), (1.2, "30", False), (1, "0", False), (0.5, "0", False)])
def test_fail_above(tmp_path, factor, limit, failed):
    traces = jittery(tmp_path / "a", frames=99), jittery(tmp_path / "b", lambda x: factor, 99)
    result, messages = gate(*traces, limit=limit)
    assert result["failed"] == failed == ("utrace: GPU pass is " in messages)
    assert utrace("diff", *traces).returncode == 0


@pytest.mark.parametrize("time, failed", [(100, False), (200, True)])
def test_the_gate_goes_by_bare_figures_where_there_are_no_more(tmp_path, time, failed):
    result, _ = gate(write_csv(tmp_path / "a", [[("draw", 100)]]),
                     write_csv(tmp_path / "b", [[("draw", time)]]))
    assert result["failed"] == failed


def spoil(how, folder):
    stream = game(100 if how != "first frames" else 10)
    if how == "lossy":
        stream.add("loss", 1, 5 * MS, count=7)
    elif how == "hang":
        stream.add("hang", 2, 5 * MS, name="GPU hang")
    elif how == "cpu only":
        stream = Stream()
        thread = stream.track(THREAD)
        for frame in range(100):
            stream.scope(thread, frame * MS, frame * MS + 1000, "update")
            stream.add("frame", thread, (frame + 1) * MS, frame=frame)
    elif how in ("first frame", "empty", "zeros"):
        frames = {"first frame": [[("shadows", MS)]], "empty": [],
                  "zeros": [[("shadows", 0)]] * 100}
        return write_csv(folder / "spoilt", frames[how])
    trace = save(stream, folder, "spoilt")
    if how == "truncated":
        trace.write_bytes(trace.read_bytes()[:-3])
    return trace


@pytest.mark.parametrize("how, cause", [
    ("truncated", "is truncated"), ("lossy", "lacks 7 dropped events"), ("hang", "has 1 GPU hang"),
    ("empty", "is empty"), ("zeros", "all its timestamps are 0"),
    ("first frame", "has 1 frame, where another run has 100"), ("cpu only", "has no GPU work"),
    ("first frames", "looks cut short, with 10 frames where another run has 100")])
def test_a_spoilt_trace_fails_the_gate_with_the_cause(tmp_path, how, cause):
    whole, spoilt = save(game(100), tmp_path), spoil(how, tmp_path)
    for traces in [whole, spoilt], [spoilt, whole, "--vs", whole]:
        result, messages = gate(*traces)
        assert result["failed"] and re.search(f"the gate fails: {spoilt} .*{cause}", messages)
        assert "faster" not in [row["status"] for row in result["hotspots"]]
    assert re.search(f"\nThese .* cannot be .*\n.*{cause}", utrace("diff", whole, spoilt).stdout)


def test_damaged_rows_fail_the_gate(tmp_path):
    whole, damaged = jittery(tmp_path / "a", frames=20), tmp_path / "b"
    damaged.write_text(re.sub(r"(?m)^9,(\d+),\d+", r"9,\1,x", whole.read_text()))
    assert f"the gate fails: {damaged} is partly unreadable" in gate(whole, damaged)[1]


def test_traces_with_nothing_in_common_fail_the_gate(tmp_path):
    _, messages = gate(*(frameless(tmp_path, name, [(name, 1000)] * 9) for name in "ab"))
    assert "no range in common" in messages


@pytest.mark.parametrize("arguments", [
    "a --vs", "--vs a b", "a --vs b --vs c", "a - --vs -", "--json --markdown a b",
    "--markdown --html - a b"])
def test_wrong_usage(arguments):
    done = utrace("diff", *arguments.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "") and "utrace diff --help" in done.stderr


def test_a_page_beside_markdown(changed):
    done = utrace("diff", "--markdown", "--html", "page", "a", "b", cwd=changed)
    assert done.stdout.startswith("**Frame time is up 10.0%")
    assert "Frame time is up 10.0%" in (changed / "page").read_text()


def test_a_page_never_replaces_a_trace(changed):
    content = (changed / "b").read_text()
    done = utrace("diff", "--html", "b", "a", "--vs", "a", "b", cwd=changed, check=False)
    assert (done.returncode, (changed / "b").read_text()) == (1, content)
