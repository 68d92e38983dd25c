"""The HTML page, in a real browser."""
import re

import pytest

from browser import emulate, open_browser
from perfetto.replaying import QUEUE, THREAD, Stream
from reporting import HOSTILE, MS, game, save, utrace, write_csv


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


class Page:
    def __init__(self, browser, folder):
        self.browser, self.file = browser, folder / "report.html"

    def show(self, trace, *options, width=1200, scheme="light"):
        utrace("report", "--html", self.file, *options, trace)
        emulate(self.browser, width, scheme)
        self.browser.get(self.file.as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)",
            selector)

    def names(self):
        return [text[len("GPU"):] for text in self.texts("tbody td:first-child")]

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def hitches(tmp_path):
    return save(game(100, gpu=lambda frame: 28 * MS if frame == 41 else 8 * MS,
                     cpu=lambda frame: 11 * MS if frame == 70 else 2 * MS, wait=1), tmp_path)


def test_leads_with_the_answer(page, hitches):
    page.show(hitches)
    assert page.find("h1").text == "GPU-bound"
    assert page.texts("#figures .value")[:3] == ["100", "10.0\xa0ms", "8.00\xa0ms"]


def test_sorting_and_searching(page, hitches):
    page.show(hitches)
    assert page.names() == ["vkWaitForFences", "cmd_buffer", "shadows", "update", "vkQueueSubmit"]
    page.find("th:nth-child(3) button").click()
    assert page.names() == ["vkWaitForFences", "shadows", "update", "vkQueueSubmit", "cmd_buffer"]
    page.find("th:nth-child(3) button").click()
    assert page.names()[0] == "cmd_buffer"
    page.find("th:nth-child(1) button").click()
    assert page.names() == ["cmd_buffer", "shadows", "update", "vkQueueSubmit", "vkWaitForFences"]
    page.find("#search").send_keys("VK")
    assert page.names() == ["vkQueueSubmit", "vkWaitForFences"]
    assert page.find("#table-note").text == "2 of 5 ranges match."


def test_picking_a_frame(page, hitches):
    page.show(hitches)
    assert page.find("#frame-summary").text.startswith("Frame 41 took 30.0 ms, 20.0 ms more")
    assert "shadows28.0\xa0ms" in page.texts("#timeline .cause")
    page.find("#picker button:nth-child(2)").click()
    assert page.find("#frame-summary").text.startswith("Frame 70 took 19.0 ms")
    assert page.texts("#timeline .cause") == ["update11.0\xa0ms"]
    page.find("#chart circle[data-rank='0']").click()
    assert page.texts("#picker [aria-pressed=true]") == ["#4130.0\xa0ms"]


def test_zooming_the_flame_graph(page, hitches):
    page.show(hitches, "--by", "width")
    narrow = ".flame .box[aria-label^='shadows width=256']"
    whole = page.find(".flame .rows").size["width"]
    assert page.find(narrow).size["width"] == pytest.approx(whole * 400 / 820, abs=2)
    page.find(narrow).click()
    assert page.find(narrow).size["width"] == pytest.approx(whole, abs=2)
    page.find(".flame h3 button").click()
    assert len(page.texts(".flame .gpu.rows .box")) == 3


@pytest.mark.parametrize("width", [320, 768, 2400])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_fits_any_width_in_both_schemes(page, tmp_path, width, scheme):
    stream = game(3000, gpu=lambda frame: MS + frame, wait=1, name="long" * 100)
    page.show(save(stream, tmp_path), width=width, scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).background"))[0])
    assert (red < 128) == (scheme == "dark")


def test_hostile_labels_stay_text(page, tmp_path):
    stream = game(10, gpu=lambda frame: (frame + 1) * MS, wait=1, name=HOSTILE[0])
    for label in HOSTILE:
        thread, queue = stream.track(THREAD, label), stream.track(QUEUE, label)
        stream.add("begin", thread, 5, name=label)
        stream.range(queue, 5, 70 * MS, label, depth=0)
        stream.add("hang", queue, 7, name=label)
    page.show(save(stream, tmp_path, "<img src=x>"))
    page.find("#timeline .box").click()
    assert page.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
    assert {*HOSTILE[:2], HOSTILE[3], "\\u001b[2J\\u001b]0;title\\u0007"} < set(page.names())
    assert page.find("#tip").is_displayed()
    assert not re.search(r"[\x00-\x08\x1b\x9b]", page.evaluate("document.body.innerText"))


def test_traces_without_frames_or_ranges(page, tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    stream.add("begin", thread, 1, name="main")
    stream.scope(thread, 10, 20, "work")
    page.show(save(stream, tmp_path))
    assert [page.find(part).is_displayed() for part in ("#frames", "#worst", "#flames")] == [
        False, False, True]
    assert page.names() == ["work"]
    page.show(write_csv(tmp_path / "empty.csv", []))
    assert page.find("h1").text == "Nothing timed"


def test_stays_small(page, tmp_path):
    frames = [[(f"draw{number}", 100 + number) for number in range(5000)]] * 8
    page.show(write_csv(tmp_path / "t.csv", [[("draw0", 100)]] * 20_000 + frames))
    assert page.file.stat().st_size < 600_000
    assert "the 1,000 longest of 5,001" in page.find("#table-note").text
    assert "shortest ranges are not drawn" in page.find("#timeline-note").text
