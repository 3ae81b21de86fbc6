"""Headless Chromium, through ChromeDriver. It reaches loopback alone."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness.process import wait_until

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is not on PATH: run ./dev test"
    return path


class Browser:
    """Selectors are those of CSS."""

    def __init__(self, directory):
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium", "chromium-browser")
        for flag in *FLAGS, f"--user-data-dir={directory}/profile":
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        service = Service(installed("chromedriver"),
                          env=os.environ | {"TMPDIR": str(directory)})
        self.driver = webdriver.Chrome(service=service, options=options)
        self.resize(1280, 900)

    def close(self):
        self.driver.quit()

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
            width=width, height=height, deviceScaleFactor=1, mobile=False))

    def prefer(self, scheme):
        """Sets the system's theme to "light" or "dark"."""
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dict(
            features=[dict(name="prefers-color-scheme", value=scheme)]))

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        """Of the elements that are shown, each on one line."""
        return [" ".join(text.split()) for text in self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(e => e.checkVisibility()).map(e => e.innerText)",
            selector)]

    def wait_for(self, selector, words=""):
        """Returns the text of the first such element that holds words."""
        try:
            return wait_until(lambda: [text for text in self.texts(selector)
                                       if words in text],
                              f"{words!r} in {selector}", 20)[0]
        except AssertionError:
            print(*self.texts("body"))
            raise

    def find(self, selector, words=""):
        self.wait_for(selector, words)
        return next(each for each in self.driver.find_elements(
            By.CSS_SELECTOR, selector) if words in each.text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        """The text of the element with the focus."""
        return " ".join(self.run(
            "return document.activeElement.innerText").split())

    def overflows(self):
        """Whether the page is wider than the window."""
        return self.run("const e = document.documentElement;"
                        "return e.scrollWidth > e.clientWidth")

    def complaints(self):
        """The console's warnings and errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
