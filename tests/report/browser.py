"""Headless Chromium and Firefox, with no network of their own, and a page to drive in them."""
import os
import shutil
from pathlib import Path

import pytest

from support import need_programs
from support.paths import CACHE

webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
from selenium.webdriver.common.actions.action_builder import ActionBuilder  # noqa: E402
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin  # noqa: E402
from selenium.webdriver.support.wait import WebDriverWait  # noqa: E402

Keys = webdriver.Keys
CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND"]

# The least contrast of any text with the nearest background behind it, and where that is.
LEAST_CONTRAST = """
const channels = colour => colour.match(/[\\d.]+/g).map(Number);
const luminance = colour => channels(colour).slice(0, 3).map(value => value / 255)
  .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
  .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
const backgroundOf = node => channels(getComputedStyle(node).backgroundColor)[3] === 0
  ? backgroundOf(node.parentElement) : getComputedStyle(node).backgroundColor;
return [...document.querySelectorAll("main *")]
  .filter(node => node.offsetParent && [...node.childNodes].some(child => child.data?.trim()))
  .map(node => {
    const [a, b] = [getComputedStyle(node).color, backgroundOf(node)].map(luminance);
    return [(Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05), node.textContent];
  }).sort((a, b) => a[0] - b[0])[0];
"""


def open_chromium():
    need_programs("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


def open_firefox(scheme):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver") or shutil.which(CACHE / "geckodriver/bin/geckodriver")
    if not firefox or not driver:
        pytest.skip("needs Firefox and geckodriver; run scripts/setup")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("layout.css.prefers-color-scheme.content-override",
                           int(scheme == "light"))
    service = webdriver.firefox.service.Service(str(driver), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


class Browsers:
    """Opens each browser when it is first wanted. Firefox needs one for each colour scheme."""

    def __init__(self):
        self.opened = {}

    def get(self, name, scheme, width, height):
        key = name if name == "chromium" else (name, scheme)
        if key not in self.opened:
            self.opened[key] = open_chromium() if name == "chromium" else open_firefox(scheme)
        browser = self.opened[key]
        if name == "firefox":
            browser.set_window_size(width, height)
            return browser
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        return browser

    def close(self):
        for browser in self.opened.values():
            browser.quit()


class Page:
    """Places in a node are (part of its width, pixels from its top)."""

    def __init__(self, browsers, name):
        self.browsers, self.name, self.browser = browsers, name, None

    def open(self, file, width=1200, scheme="light", height=900):
        self.browser = self.browsers.get(self.name, scheme, width, height)
        self.browser.get("about:blank")
        self.browser.get(Path(file).as_uri())
        self.wait_until_ready()

    def wait_until_ready(self):
        self.wait_for("'ready' in document.body.dataset")
        self.browser.execute_script("""
            window.errors = [];
            addEventListener("error", event => errors.push(event.message));""")
        self.wait_until_drawn()

    def wait_until_drawn(self):
        """Until then, what a pointer aims at may move. A browser reports scrolls and new sizes in
        its next frame, and the page draws in the one after."""
        self.wait_for("!document.querySelector('[aria-busy]')")
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def assert_clean(self):
        """There was no error, and nothing was fetched."""
        if self.browser:
            assert self.evaluate("[...errors, ...performance.getEntriesByType('resource')]") == []
            assert self.name != "chromium" or self.browser.get_log("browser") == []

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def wait_for(self, expression):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: self.evaluate(expression))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        texts = self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)
        return [text.replace("\xa0", " ") for text in texts]

    def text(self, selector):
        return self.texts(selector)[0]

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def press(self, label, inside="main"):
        """Clicks the button that has this text or this name."""
        self.wait_until_drawn()
        self.evaluate("""[...document.querySelectorAll(arguments[0] + " button")].find(button =>
            [button.textContent, button.title].includes(arguments[1]))""", inside, label).click()

    def click(self, selector):
        self.wait_until_drawn()
        self.find(selector).click()

    def type(self, *keys, holding=None):
        actions = webdriver.ActionChains(self.browser)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding)
        else:
            actions.send_keys(*keys)
        actions.perform()

    def focus(self, selector):
        self.evaluate("document.querySelector(arguments[0]).focus()", selector)

    def has_focus(self, selector):
        return self.evaluate("document.activeElement.matches(arguments[0])", selector)

    def _points(self, selector, places):
        node = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", node)
        # A scroll hides the tip, so it must be reported before the pointer moves.
        self.wait_until_drawn()
        box = self.evaluate("arguments[0].getBoundingClientRect()", node)
        return [(round(box["x"] + part * box["width"]), round(box["y"] + y)) for part, y in places]

    def stroke(self, kind, selector, *paths):
        """Puts a "mouse" or "touch" pointer down for each path, moves along it, and lifts it."""
        builder = ActionBuilder(self.browser)
        for index, path in enumerate(paths):
            pointer = builder.add_pointer_input(kind, f"{kind}{index}")
            for step, (x, y) in enumerate(self._points(selector, path)):
                pointer.create_pointer_move(duration=0, x=x, y=y, origin="viewport")
                if not step:
                    pointer.create_pointer_down(button=0)
            pointer.create_pointer_up(0)
        builder.perform()

    def hover(self, selector, place):
        builder = ActionBuilder(self.browser, duration=0)
        builder.pointer_action.move_to_location(*self._points(selector, [place])[0])
        builder.perform()

    def wheel_zoom(self, selector, place, notches):
        origin = ScrollOrigin.from_viewport(*self._points(selector, [place])[0])
        for _ in range(notches):
            actions = webdriver.ActionChains(self.browser).key_down(Keys.CONTROL)
            actions.perform()
            webdriver.ActionChains(self.browser).scroll_from_origin(origin, 0, -100).perform()
            webdriver.ActionChains(self.browser).key_up(Keys.CONTROL).perform()

    def assert_fits_and_is_legible(self, scheme):
        assert self.evaluate("document.documentElement.scrollWidth <= innerWidth")
        background = self.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
        contrast, text = self.browser.execute_script(LEAST_CONTRAST)
        assert contrast >= 4.5, text
