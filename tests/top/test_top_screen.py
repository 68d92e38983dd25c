"""`utrace top` in a real terminal: what it shows, and what each key does."""
import json
import re

import pytest

from support import assert_healthy, build, run, vulkan_env

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
TIME = r"[\d.]+ [num]?s"


def start(terminal, *program, options=()):
    terminal.start(build().utrace, "top", "--interval", 0.2, "--last", 2, *options, "--", *program)


def report(trace):
    assert_healthy(trace)
    return json.loads(run([build().utrace, "report", "--json", trace]).stdout)


def shown(text):
    """A time as the screen gives it: to three digits."""
    number, unit = text.split()
    return pytest.approx(float(number) * UNITS[unit], rel=0.0051)


def titles(screen):
    """Those of the hotspots, from the top. The heading shows where their column starts."""
    lines, found, column = screen.splitlines(), [], None
    for line in lines:
        if " hotspots by " in line:
            column = line.index("PU hotspots") - 1
        elif column and re.match(r" *([\d.]+%|-) ", line):
            found.append(line[column:])
    return found


def selected(screen):
    column = len(re.search(r"^(.*) [GC]PU hotspots", screen, re.MULTILINE)[1])
    return [line[column + 1:] for line in screen.splitlines()
            if re.match(r" *[\d.]+% ", line) and line[column] == ">"]


def row(screen, title):
    return re.search(rf"^ *[\d.]+% .* [ >]{re.escape(title)}$", screen, re.MULTILINE)[0]


def save(terminal, number):
    terminal.press("s")
    screen = terminal.wait(rf"wrote trace\.{number}\.pftrace")
    return screen, report(terminal.folder / f"trace.{number}.pftrace")


def assert_agrees(screen, figures, domain):
    frames, times = figures["steady"]["frames"], figures["frame_time"]
    rate, median, p99, worst = re.search(
        rf"^([\d.]+) frames a second +median ({TIME}) +p99 ({TIME}) +worst ({TIME})", screen,
        re.MULTILINE).groups()
    assert rate == f"{frames * 1e9 / figures['steady']['time_ns']:.1f}"
    assert (times["median_ns"], times["p99_ns"], times["max_ns"]) == (
        shown(median), shown(p99), shown(worst))
    assert f"{figures['verdict']}: {figures['evidence']}." in " ".join(screen.split())

    hotspots = sorted(figures[domain], key=lambda hotspot: -hotspot["steady_self_ns"])
    whole_ns = sum(hotspot["steady_self_ns"] for hotspot in hotspots)
    assert titles(screen)[:3] == [hotspot["title"] for hotspot in hotspots[:3]]
    for hotspot in hotspots[:3]:
        line = row(screen, hotspot["title"])
        share, per_frame = re.match(rf" *([\d.]+)% +({TIME})", line).groups()
        assert share == f"{100 * hotspot['steady_self_ns'] / whole_ns:.1f}"
        assert hotspot["steady_self_ns"] / frames == shown(per_frame)


def test_the_figures_are_those_of_a_trace_saved_at_that_moment(open_terminal, tmp_path):
    terminal = open_terminal(env={**vulkan_env(), "LP_NUM_THREADS": 1}, size=(120, 40))
    (tmp_path / "trace.1.pftrace").write_text("an earlier save")
    start(terminal, build().make("examples/vulkan_demo") / "vulkan-demo", "--frames", 100000,
          options=["--last", 4])
    terminal.wait(r"(?s)frames a second.*scene > render_pass 400x300.*CPU hotspots")
    terminal.press("Tab")
    assert selected(terminal.wait(lambda screen: "render_pass" not in selected(screen)[0]))
    terminal.press("Tab", "p")
    paused = terminal.wait("PAUSED")
    clock = re.search(r"\d+:\d\d", paused)[0]
    terminal.wait(lambda screen: clock not in screen)
    screen, figures = save(terminal, 2)
    assert screen.splitlines()[1:-2] == paused.splitlines()[1:-2]
    assert_agrees(screen, figures, "hotspots")
    assert "draw" not in {each["name"] for each in figures["ranges"]}
    assert (tmp_path / "trace.1.pftrace").read_text() == "an earlier save"

    terminal.press("Space", "t")
    terminal.wait(r"^>off +draw")
    terminal.press("Enter")
    terminal.wait(r"^>on +draw")
    terminal.press("Escape")
    terminal.wait(r"scene > render_pass 400x300 > draw balls")

    # Many switches, each of which may come between the start and the end of a draw.
    terminal.press("t")
    for state in ["off", "on"] * 3 + ["off"]:
        terminal.press("Space")
        terminal.wait(rf"^>{state} +draw")
    terminal.press("q")
    terminal.wait(lambda screen: "GPU hotspots" in screen and "> draw" not in screen)
    terminal.press("p")
    terminal.wait("PAUSED")
    screen, figures = save(terminal, 3)
    assert_agrees(screen, figures, "hotspots")
    assert (figures["unmatched"], figures["dropped"]) == (0, 0)
    terminal.press("q")
    assert terminal.exit_status() == 0


def test_the_graph_has_room_for_slow_frames_that_are_in_every_column(open_terminal, game, tmp_path):
    (tmp_path / "uneven").touch()
    terminal = open_terminal()
    start(terminal, game)
    screen = terminal.wait(rf"frames a second.*\n *{TIME} ")
    number, unit = screen.splitlines()[2].split()[:2]
    assert float(number) * UNITS[unit] >= 8e6, "an ordinary frame sleeps for longer"


def test_sorting_selecting_and_opening(open_terminal, game):
    terminal = open_terminal()
    start(terminal, game)
    terminal.wait("frames a second")
    terminal.press("p")
    terminal.wait("PAUSED")
    screen, figures = save(terminal, 1)
    assert_agrees(screen, figures, "cpu_hotspots")
    assert re.search(r"^ +0 [▁-█ ]*[▁-█]$", screen, re.MULTILINE)

    terminal.press("o")
    assert titles(terminal.wait("by calls"))[0] == "physics > collide"
    terminal.press("o")
    in_order = ["audio", "physics", "physics > collide"]
    assert titles(terminal.wait("by name")) == in_order
    for key, index in [("Down", 1), ("j", 2), ("k", 1), ("Up", 0), ("End", 2), ("Home", 0),
                       ("NPage", 2), ("PPage", 0), ("Down", 1)]:
        terminal.press(key)
        terminal.wait(lambda screen: selected(screen) == [in_order[index]])

    terminal.press("Enter")
    screen = terminal.wait("Self time in a frame")
    physics, = [each for each in figures["cpu_hotspots"] if each["title"] == "physics"]
    assert screen.splitlines()[1] == "physics"
    assert f"in {physics['steady_count']} calls" in screen
    in_all = re.search(rf"Self time .* ({TIME}) in all", screen)[1]
    assert physics["steady_self_ns"] == shown(in_all)
    assert re.search(r"Inside it .* physics > collide", screen)
    terminal.press("Escape")
    terminal.wait("by name")
    terminal.press("o")
    terminal.wait("by time")

    terminal.press("n")
    assert figures["evidence"] in " ".join(terminal.wait("^Notes").split())
    terminal.press("r")
    text = run([build().utrace, "report", terminal.folder / "trace.1.pftrace"]).stdout
    tables = text[text.index("\n\n"):text.index("Frame time")]
    assert tables in terminal.wait("^Report")
    terminal.press("End")
    terminal.wait(lambda screen: "CPU hotspots" not in screen and " unmatched." in screen)
    terminal.press("t")
    terminal.wait("none to switch")
    terminal.press("Enter", "?")
    listed = run([build().utrace, "top", "--help"]).stdout.split("Keys:\n")[1].split("\n\n")[0]
    assert listed in terminal.wait("^Keys")

    # Something else writes over the screen.
    with open(terminal.ask("#{pane_tty}"), "w") as other:
        other.write("\033[5;1Hwall of text")
    terminal.wait("wall of text")
    terminal.press("C-l")
    terminal.wait(lambda screen: listed in screen)


def test_a_baseline_shows_what_has_changed(open_terminal, game, tmp_path):
    (tmp_path / "names").touch()
    terminal = open_terminal(size=(120, 40))
    start(terminal, game)
    terminal.wait("frames a second")
    terminal.press("p", "b")
    terminal.wait("PAUSED")
    screen, before = save(terminal, 1)
    assert re.search(r"\+0% ", row(screen, "physics"))

    (tmp_path / "names").unlink()
    (tmp_path / "slow").touch()
    terminal.press("p")
    terminal.wait(r" gone .*café")
    terminal.press("p", "o", "o", "o")
    terminal.wait("(?s)PAUSED.*by change")
    screen, after = save(terminal, 2)

    def physics_ns(figures):
        return next(each["steady_self_ns"] / figures["steady"]["frames"]
                    for each in figures["cpu_hotspots"] if each["title"] == "physics")

    now, then, change, trend = re.search(rf"({TIME}) +({TIME}) +(\S+) +1 +([▁-█]+)",
                                         row(screen, "physics")).groups()
    assert (physics_ns(after), physics_ns(before)) == (shown(now), shown(then))
    ratio = physics_ns(after) / physics_ns(before)
    assert change == (f"{ratio:.0f}x" if ratio >= 10 else f"{100 * (ratio - 1):+.0f}%")
    assert trend[0] < trend[-1]
    assert titles(screen)[0] == "physics"
    rate = before["steady"]["frames"] * 1e9 / before["steady"]["time_ns"]
    assert re.search(rf"^{rate:.1f} frames a second .* baseline$", screen, re.MULTILINE)

    terminal.press("B")
    assert "gone" not in terminal.wait("by time")


@pytest.mark.parametrize("milliseconds", [700, 3500], ids=["short", "longer than the window"])
def test_a_hitch_is_listed_with_its_cause_also_after_it_has_left_the_window(
        open_terminal, game, tmp_path, milliseconds):
    terminal = open_terminal()
    start(terminal, game)
    terminal.wait(r"(?s)frames a second.*Latest hitches")
    (tmp_path / "hitch").write_text(str(milliseconds))
    terminal.press("h")
    cause = rf"s ago +frame \d+ +{TIME} +\+([\d.]+) (m?s) CPU load level"
    number, unit = re.search(cause, terminal.wait(rf"^ +[3-9] {cause}")).groups()
    assert float(number) * UNITS[unit] >= 0.9e6 * milliseconds
    terminal.press("Escape")
    terminal.wait(lambda screen: "Latest hitches" in screen and "load level" not in titles(screen))


def test_it_follows_the_size_of_the_terminal(open_terminal, game):
    terminal = open_terminal(env={"COLUMNS": 110, "LINES": 36})
    start(terminal, game)
    terminal.wait("frames a second")
    for columns, lines in [(60, 15), (1, 1), (9, 3), (200, 60), (80, 24)]:
        terminal.resize(columns, lines)
        if columns < 60:
            terminal.wait(lambda screen: "utrace top" not in screen)
            terminal.press("Enter", "h", "l", "t", "n", "r", "?", "?")
            continue

        def fills_it(screen):
            rows = screen.splitlines()
            return (len(rows) == lines and rows[-1].startswith("q quit") and "physics" in screen
                    and len(rows[0]) == columns - 1 and re.search(r":\d\d$", rows[0]))

        terminal.wait(fills_it)


@pytest.mark.parametrize("locale, wide, graph", [
    ("C.UTF-8", r"影の描画 café \xff\u202eX", "█"),
    ("C", r"\u5f71\u306e\u63cf\u753b caf\u00e9 \xff\u202eX", "#"),
])
def test_names_stay_text(open_terminal, game, tmp_path, locale, wide, graph):
    (tmp_path / "names").touch()
    terminal = open_terminal(size=(100, 30))
    title = terminal.ask("#{pane_title}")
    terminal.start("env", f"LANG={locale}", build().utrace, "top", "--interval", 0.2, "--", game)
    screen = terminal.wait("frames a second")
    assert {r"\x1b[2J\x1b]0;title\x07%n", wide} < set(titles(screen))
    assert terminal.ask("#{pane_title}") == title
    assert graph in screen and screen.isascii() == (locale == "C")
    if locale != "C":
        # The long name loses its middle, and does not run into the next line.
        cut, = [each for each in titles(screen) if each.startswith("始まり")]
        assert re.fullmatch(r"始まり影+\.\.\.影+終わり", cut)
        assert len(titles(screen)) == 6


def test_it_counts_down_to_the_delay_and_stands_still_after_the_duration(open_terminal, game):
    terminal = open_terminal()
    start(terminal, game, options=["--delay", 1000])
    terminal.wait(r"Tracing begins in \d+ s")
    terminal.press("s")
    terminal.wait("nothing to save")
    terminal.press("q")
    assert terminal.exit_status() == 0
    assert "ended before --delay was over" in terminal.history()

    terminal.press("clear", "Enter")
    start(terminal, game, options=["--duration", 3])
    terminal.wait("ENDED")
    terminal.press("p", "l")
    terminal.wait("tracing is off")
    terminal.press("l")
    assert_agrees(*save(terminal, 1), "cpu_hotspots")
