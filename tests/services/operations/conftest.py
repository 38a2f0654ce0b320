import pytest

from harness.browser import Browser


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(skyloom, browser):
    browser.errors()
    yield browser
    browser.driver.get("about:blank")
