"""A page in headless Chromium."""

import os
import shutil
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness.waiting import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
]


class Browser:
    """Each has a fresh profile, so two of them share no storage. Elements are named by CSS selectors."""

    def __init__(self, *flags: str) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS + list(flags) + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service("chromedriver"), options=options)

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def click(self, selector: str) -> None:
        self.find(selector).click()

    def fill(self, selector: str, text: str) -> None:
        self.find(selector).clear()
        self.find(selector).send_keys(text)

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return list(self.driver.execute_script(script, selector))

    def expect(self, selector: str, *texts: str) -> None:
        """Waits until the elements that match hold just these texts."""
        try:
            wait_until(lambda: self.texts(selector) == list(texts))
        except TimeoutError:
            raise AssertionError(f"{selector} shows {self.texts(selector)}, not {list(texts)}") from None

    def errors(self) -> list[str]:
        """What the console got since the last call, but for connections that failed."""
        return [entry["message"] for entry in self.driver.get_log("browser") if "WebSocket" not in entry["message"]]
