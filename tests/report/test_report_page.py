"""The pages of `report` and `diff`, in real browsers."""
import random
import re

import pytest

from browser import Browsers, Keys, Page
from explaining import explained, transferring
from perfetto.replaying import QUEUE, THREAD, Stream
from reporting import HOSTILE, MS, game, save, utrace, write_csv

in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)

# Distances from the top of the timeline to the middle of its first two rows.
FIRST_ROW, SECOND_ROW = 57, 79


@pytest.fixture(scope="module")
def browsers():
    opened = Browsers()
    yield opened
    opened.close()


@pytest.fixture
def page(browsers, request):
    shown = Page(browsers, getattr(request, "param", "chromium"))
    yield shown
    shown.assert_clean()


def make_page(command, *arguments, **options):
    file = arguments[-1].with_suffix(f".{command}.html")
    utrace(command, "--html", file, *arguments, check=command == "report", **options)
    return file


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Frames of 10 ms, but for one whose GPU work takes 90 ms more, and one whose CPU's takes 9."""
    return save(game(100, gpu=lambda frame: 98 * MS if frame == 41 else 8 * MS,
                     cpu=lambda frame: 11 * MS if frame == 70 else 2 * MS, wait=1),
                tmp_path_factory.mktemp("hitches"))


@pytest.fixture(scope="module")
def hitches(trace):
    return make_page("report", trace)


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """The pass "shadows" doubles in the last quarter."""
    folder = tmp_path_factory.mktemp("comparison")
    return make_page("diff", "--fail-above=5", *(write_csv(folder / name, [
        [("scene", 6 * MS), ("shadows", (factor if frame >= 150 else 1) * 2 * MS)]
        for frame in range(200)]) for name, factor in (("before", 1), ("after", 2))))


def chart_place(page, frame):
    """Of a frame's bar, in a chart of 100 frames with margins of 56 and 6 pixels."""
    width = page.find(".chart").size["width"]
    return (56 + (width - 62) * (frame + 0.5) / 100) / width, 150


def timeline_length(page):
    return page.evaluate("window.explorer.timeline.view.length") / MS


def names(page):
    return [text[len("GPU"):] for text in page.texts("tbody td:first-child")]


def test_leads_with_the_terminals_answer(page, trace, hitches):
    page.open(hitches)
    text = utrace("report", trace).stdout
    assert page.text("#text") == text
    assert page.text("#source").split(": ")[1] in text
    assert f"{page.text('h1')}: t{page.text('#evidence')[1:]}" in text
    assert page.text("#hotspots li") == "GPUshadows8.91 ms100.0%"
    assert page.evaluate("document.getElementById('hotspots').getBoundingClientRect().bottom") < 600
    assert page.texts("#figures .value")[:2] == ["10.0 ms", "8.00 ms"]
    assert page.text(".summary p") == "Frame 41 took 100 ms, 90.0 ms more than a typical one."
    assert page.texts(".causes li") == ["+90.0 msGPUshadows"]
    assert page.text(".key-cut") == "1 beyond the top"
    assert page.text(".chart-note").startswith("Frame 0 has no known start")


def test_passes_of_one_name_stay_apart(page, tmp_path):
    page.open(make_page("report", write_csv(tmp_path / "t.csv", [[
        ("render_pass width=64, height=64", MS), ("render_pass width=8, height=8", 9)]] * 9)))
    assert names(page) == ["render_pass 64x64", "render_pass 8x8"]


@in_both_browsers
@pytest.mark.parametrize("pointer", ["mouse", "touch"])
def test_from_a_frame_down_to_a_ranges_arguments(page, hitches, pointer):
    page.open(hitches)
    page.stroke(pointer, ".chart", [chart_place(page, 23)])
    assert page.text(".summary p") == "Frame 23 took 10.0 ms, like a typical one."
    page.stroke(pointer, ".timeline", [(0.6, SECOND_ROW)])
    assert page.text(".range h3") == "GPUshadows"
    assert page.facts(".range .facts")["Duration"] == "8.00 ms"
    assert page.facts(".arguments") == {"width": "512"}

    start = page.evaluate("window.explorer.timeline.view.from")
    page.stroke(pointer, ".timeline", [(0.7, FIRST_ROW), (0.5, FIRST_ROW), (0.2, FIRST_ROW)])
    moved = page.evaluate("window.explorer.timeline.view.from") - start
    assert moved == pytest.approx(5 * MS, rel=0.01)
    if pointer == "mouse":
        page.wheel_zoom(".timeline", (0.5, FIRST_ROW), 2)
    else:
        page.stroke(pointer, ".timeline", [(0.4, FIRST_ROW), (0.3, FIRST_ROW), (0.28, FIRST_ROW)],
                    [(0.6, FIRST_ROW), (0.7, FIRST_ROW), (0.72, FIRST_ROW)])
    page.wait_for("window.explorer.timeline.view.length < 5e6")
    page.press("Fit")
    assert timeline_length(page) == pytest.approx(10, rel=0.001)

    page.stroke(pointer, ".chart", [chart_place(page, frame) for frame in (60, 70, 79)])
    assert page.text(".summary p").startswith("Frames 60 to 79 took 10.5 ms on average, and 19.0")
    page.wait_for("document.querySelector('.work h3').textContent.includes('209')")
    assert page.texts(".work li")[1:3] == ["GPUshadows160 ms× 20", "CPUupdate49.0 ms× 20"]


@in_both_browsers
def test_by_keyboard(page, hitches):
    page.open(hitches)
    page.type(Keys.TAB * 4)
    assert page.has_focus(".chart")
    page.type(Keys.HOME, Keys.PAGE_DOWN, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    assert page.find(".chart").get_attribute("aria-valuetext") == "Frame 11"
    page.type(Keys.RIGHT * 2, holding=Keys.SHIFT)
    assert page.text(".summary b") == "Frames 11 to 13"
    page.type(Keys.TAB, "70", Keys.ENTER)
    assert page.texts(".causes li") == ["+9.00 msCPUupdate"]

    page.type(Keys.TAB * (len(page.texts(".worst button")) + 6))
    assert page.has_focus(".timeline")
    page.type(Keys.DOWN * 2)
    assert page.facts(".arguments") == {"width": "256"}
    page.type(Keys.RIGHT, Keys.ENTER)
    assert page.facts(".arguments") == {"width": "512"}
    assert timeline_length(page) == pytest.approx(8.8)
    page.type("++-")
    assert timeline_length(page) == pytest.approx(4.4)
    page.type(Keys.ESCAPE)
    assert timeline_length(page) == pytest.approx(19, rel=0.001)

    page.type(Keys.TAB * 2, Keys.DOWN, Keys.ENTER)
    assert page.has_focus(".box[aria-label^=shadows]") and page.texts(".above") != []
    page.type(Keys.ESCAPE)
    assert page.has_focus(".box[aria-label^=shadows]") and page.texts(".above") == []


@in_both_browsers
def test_sorting_searching_and_going_back(page, hitches):
    page.open(hitches)
    page.press("Ranges")
    assert names(page) == ["vkWaitForFences", "cmd_buffer", "shadows", "update", "vkQueueSubmit"]
    page.press("Name")
    assert names(page) == ["cmd_buffer", "shadows", "update", "vkQueueSubmit", "vkWaitForFences"]
    page.press("CPUupdate", "#table")
    assert (page.text(".summary b"), page.facts(".range")["Duration"]) == ("Frame 70", "11.0 ms")
    page.find("#search").send_keys("VK")
    page.assert_clean()
    page.browser.get("about:blank")
    page.browser.back()
    page.wait_until_ready()
    assert page.find("#search").get_property("value") == "VK"
    assert sorted(names(page)) == ["vkQueueSubmit", "vkWaitForFences"]
    assert page.text(".summary b") == "Frame 70"


def test_small_children_and_many_rows_are_reached(page, tmp_path):
    stream = Stream()
    for number in range(40):
        thread = stream.track(THREAD, f"worker {number}")
        stream.scope(thread, MS, 2 * MS, "job")
    for depth in range(30):
        stream.add("begin", thread, 2 * MS, name=f"level {depth}")
    for depth in range(30):
        stream.add("end", thread, 3 * MS)
    for number in range(5):
        stream.scope(thread, 3 * MS + 100 * number, 3 * MS + 100 * number + 50, f"tiny {number}")
    page.open(make_page("report", save(stream, tmp_path)))
    page.focus(".timeline")
    page.type(Keys.DOWN * 40, Keys.RIGHT, Keys.DOWN * 40)
    assert page.text(".range h3") == "CPUlevel 29"
    assert page.find(".timeline").get_property("scrollTop") > 1000
    page.click(".box.group")
    assert [text[:6] for text in page.texts(".box")] == ["5 smal", *(f"tiny {n}" for n in range(5))]


@in_both_browsers
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_fits_and_is_legible(page, hitches, comparison, scheme):
    for file in hitches, comparison:
        for width in 1920, 320:
            page.open(file, width, scheme)
            page.assert_fits_and_is_legible(scheme)
    # The names stay where they are while the figures scroll.
    assert page.evaluate("""(scroller => {
        const left = () => scroller.querySelector("td").getBoundingClientRect().left, was = left();
        scroller.scrollLeft = 100;
        return [scroller.scrollLeft, left() - was];
    })(document.querySelector(".scroller"))""") == [100, 0]


@in_both_browsers
def test_a_comparison_leads_with_the_change(page, comparison):
    page.open(comparison, 1400)
    assert page.text("h1") == "Frame time is up 6.3%, mostly from frame 150 on (+25.0% there)."
    assert page.text("#gate") == "The gate fails, with a limit of 5%."
    assert page.text(".changes li").startswith("GPUshadows2.00 ms → 2.50 ms+25.1%")
    assert page.text("#course-title") == "shadows, over the run"
    left, right = (node.rect for node in page.browser.find_elements("css selector", ".chart"))
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]

    before, after = page.texts(".summary p")
    assert re.match(r"Frame 15\d took 8.00 ms", before) and re.match(r"Frame 15\d took 10.0", after)
    page.focus(".chart")
    page.type(Keys.END)
    assert page.texts(".summary p b") == ["Frame 199"] * 2
    page.stroke("touch", "#linked", [(0.5, 5)])
    page.stroke("mouse", ".chart", [(0, 100)])
    assert page.texts(".summary p b") == ["Frame 0", "Frame 199"]


def test_hostile_labels_stay_text(page, tmp_path):
    stream = game(10, gpu=lambda frame: (frame + 1) * MS, wait=1, name=HOSTILE[0])
    for label in HOSTILE:
        thread, queue = stream.track(THREAD, label), stream.track(QUEUE, label)
        stream.add("begin", thread, 5, name=label)
        stream.range(queue, 5, 90 * MS, label, depth=0, **{label.replace("=", ""): label})
        stream.add("hang", queue, 7, name=label)
    trace = save(stream, tmp_path, "<img src=x>")
    for command in ["diff", trace, trace], ["report", trace]:
        page.open(make_page(*command))
        page.hover(".timeline", (0.5, FIRST_ROW))
        assert page.find("#tip").is_displayed()
        page.focus(".timeline")
        page.type(Keys.DOWN * 4)
        page.press("Ranges")
        assert page.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
        assert {*HOSTILE[:2], HOSTILE[3], "\\u001b[2J\\u001b]0;title\\u0007"} < set(names(page))
        assert not re.search(r"[\x00-\x08\x1b\x9b]", page.evaluate("document.body.textContent"))
        page.assert_clean()


def test_says_that_it_is_a_part_or_has_no_frames(page, trace, tmp_path):
    part = tmp_path / "part.html"
    utrace("report", "--html", part, "--frames=40:49", trace)
    page.open(part)
    assert page.text("#scope").endswith("only what --frames 40:49 picks: 10 of 100 frames.")

    stream = Stream()
    stream.scope(stream.track(THREAD), 10, 20, "work")
    frameless, empty = save(stream, tmp_path), write_csv(tmp_path / "empty.csv", [])
    page.open(make_page("report", frameless))
    assert "Nothing in the trace ends a frame" in page.text("#scope")
    assert (page.text(".summary"), names(page)) == ("The whole run took 10 ns.", ["work"])
    page.open(make_page("report", empty))
    assert page.text("h1") == "Nothing timed"
    page.open(make_page("diff", frameless, frameless, "--vs", empty))
    assert page.text("h1") == "These traces cannot be compared."
    assert "empty.csv is empty" in page.text("#problems")


def test_a_long_run_stays_small_and_says_what_it_left_out(page, tmp_path):
    rng = random.Random(1)
    frames = [[(f"draw count={frame % 1000}", 5 * MS * (9 if frame == 77_777 else 1))] +
              [("blit", rng.randrange(1000, 50_000)) for _ in range(10)]
              for frame in range(100_000)]
    file = make_page("report", write_csv(tmp_path / "t.csv", frames), variant="default")
    assert file.stat().st_size < 3_300_000
    page.open(file)
    assert page.text(".summary b") == "Frame 77777" and page.text(".left-out") == ""
    page.focus(".picker input")
    page.type("a", holding=Keys.CONTROL)
    page.type("54326", Keys.ENTER)
    page.stroke("mouse", ".timeline", [(0.5, SECOND_ROW)])
    assert page.facts(".arguments") == {"count": "326"}
    assert re.match(r"To stay small, the page leaves out \d+ ranges? here", page.text(".left-out"))
    page.click(".left-out button")
    assert page.text(".left-out") == "" and "The timeline leaves out" in page.text("#footer")


def test_a_bar_stands_for_several_frames_of_a_very_long_run(page, tmp_path):
    frames = [[("draw", 9 * MS if frame == 250_001 else MS)] for frame in range(270_000)]
    page.open(make_page("report", write_csv(tmp_path / "t.csv", frames), variant="default"))
    assert page.text(".summary p").startswith("Frames 250000 to 250001 took 5.00 ms on average")
    assert page.text(".chart-note").endswith("each bar stands for 2 frames.")


def test_says_how_many_names_it_holds(page, tmp_path):
    frames = [[(f"draw{number}", 100 + number) for number in range(5000)]] * 8
    file = make_page("report", write_csv(tmp_path / "t.csv", frames))
    assert file.stat().st_size < 900_000
    page.open(file)
    assert "the 1,000 longest of 5,001 ranges" in page.text("#table-note")
    assert "the 1,000 longest of 5,001 paths" in page.text("#flames > p")


def test_rates_of_transfers(page, tmp_path):
    page.open(make_page("report", save(transferring(), tmp_path)))
    cells = page.texts("#transfers tbody tr:first-child > *")
    assert [" ".join(cell.split()) for cell in cells] == [
        "CPU upload mesh", "500 MB/s", "1 MB", "19", "38.0 ms"]


def test_statistics_memory_and_counters(page, tmp_path):
    page.open(make_page("report", save(explained(), tmp_path)))

    def rows(section):
        texts = page.evaluate(f"[...document.querySelectorAll('#{section} tbody tr')]"
                              ".map(row => row.innerText)")
        return [" ".join(text.split()) for text in texts]

    assert rows("statistics")[0] == (
        "render_pass 1000x500 4.00 ms 2.50× 4 ns 3,000 25.0% 2,500,000 fragment 1.6 ns")
    assert rows("statistics")[3] == "blur: CS 48 12 –"
    assert rows("memory") == ["heap 24 MB 16 MB", "terrain (image) 16 MB 2",
                              "unnamed memory 8 MB 1"]
    assert rows("counters")[0] == "enemies 20 -5 4.5 14 14"
    assert "over its budget" in page.text("#notes")
    page.wait_for("document.querySelector('#counters canvas').height < 100")
    page.assert_fits_and_is_legible("light")
