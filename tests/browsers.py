"""Real browsers for the tests. The installed ones are driven, and nothing is downloaded.

`browser` is Playwright's Chromium. `tab` runs a test in Chromium and then in Firefox, which
Playwright cannot drive as Debian ships it, so Selenium does.
"""

import os
import shutil
from base64 import b64decode
from pathlib import Path

import pytest

PHONE = {"width": 390, "height": 760}
DESKTOP = {"width": 1280, "height": 800}
_PATIENCE_SECONDS = 120
_SIDES = ("top", "right", "bottom", "left")
# Firefox may look up no name, and does not ask its maker for settings.
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def require(found, what):
    """Skip for want of a tool, except in CI, where that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Needs {what}.")
    return found


class ChromiumTab:
    """The few things that a test asks of both browsers. Elements are named by CSS selectors."""

    def __init__(self, page):
        self.page = page
        page.set_default_timeout(_PATIENCE_SECONDS * 1000)

    def open(self, address, size=DESKTOP):
        self.page.set_viewport_size(size)
        self.page.goto(address.as_uri() if isinstance(address, Path) else address)

    def run(self, expression):
        """Return the value of a JavaScript expression."""
        return self.page.evaluate(expression)

    def wait_for(self, expression):
        """Wait until a JavaScript expression is true, even if the page reloads meanwhile."""
        self.page.wait_for_function(expression)

    def hover(self, selector):
        self.page.locator(selector).first.hover()

    def click(self, selector):
        self.page.locator(selector).first.click()

    def press(self, selector, key):
        """Focus an element and press a key, such as "ArrowRight"."""
        self.page.locator(selector).first.press(key)

    def pdf(self):
        """Print on A4, without backgrounds, as a browser does unless it is told otherwise."""
        return self.page.pdf(format="A4", margin=dict.fromkeys(_SIDES, "1cm"))


class FirefoxTab:
    """Does what `ChromiumTab` does."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address, size=DESKTOP):
        # A window cannot be made as narrow as a phone, but its viewport can.
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport=size)
        self.driver.get(address.as_uri() if isinstance(address, Path) else address)

    def run(self, expression):
        return self.driver.execute_script(f"return ({expression})")

    def wait_for(self, expression):
        from selenium.common import JavascriptException
        from selenium.webdriver.support.wait import WebDriverWait

        wait = WebDriverWait(self.driver, _PATIENCE_SECONDS, 0.05, [JavascriptException])
        wait.until(lambda _: self.run(f"Boolean({expression})"), expression)

    def hover(self, selector):
        from selenium.webdriver import ActionChains

        element = self._element(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        ActionChains(self.driver, duration=0).move_to_element(element).perform()

    def click(self, selector):
        self._element(selector).click()

    def press(self, selector, key):
        from selenium.webdriver import ActionChains, Keys

        self.driver.execute_script("arguments[0].focus()", self._element(selector))
        code = getattr(Keys, key.upper().replace("ARROW", "ARROW_"), key)
        ActionChains(self.driver).send_keys(code).perform()

    def pdf(self):
        from selenium.webdriver.common.print_page_options import PrintOptions

        options = PrintOptions()
        options.page_width, options.page_height = 21.0, 29.7
        return b64decode(self.driver.print_page(options))

    def _element(self, selector):
        return self.driver.find_element("css selector", selector)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require(shutil.which("chromium"), "chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = require(
        shutil.which("firefox-esr") or shutil.which("firefox"), "firefox on PATH"
    )
    options.add_argument("--headless")
    options.enable_bidi = True
    for name, value in _FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium never runs its Manager, which would download one.
    service = webdriver.FirefoxService(
        require(shutil.which("geckodriver"), "geckodriver on PATH"),
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.heavy)])
def tab(request):
    """Runs a test in Chromium and, among the heavy tests, in Firefox."""
    if request.param == "firefox":
        driver = request.getfixturevalue("firefox")
        yield FirefoxTab(driver)
        driver.get("about:blank")
    else:
        with request.getfixturevalue("browser").new_context() as context:
            yield ChromiumTab(context.new_page())
