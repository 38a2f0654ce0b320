"""What an operator does with the dashboard."""

from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

from harness import wait_until


def visit(page, admin, place=""):
    page.driver.get(f"http://127.0.0.1:{admin.port}/#{place}")


def shown(page, selector, text):
    """Waits until an element that matches holds the text."""
    try:
        wait_until(lambda: any(text in each for each in page.texts(selector)))
    except TimeoutError:
        raise AssertionError(f"no {selector} holds {text!r}: {page.texts('main')}") from None


def press(page, selector):
    """Rows move, so the element is found and clicked in one step."""
    script = "const found = document.querySelector(arguments[0]); found?.click(); return !!found"
    wait_until(lambda: page.driver.execute_script(script, selector), selector)


def run(page, script, *arguments):
    return page.driver.execute_script(script, *arguments)


def asked(page, command):
    """How many requests for the command have been answered since `visit`."""
    script = "return performance.getEntriesByType('resource').filter(({ name }) => name.endsWith(arguments[0])).length"
    return run(page, script, f"/api/{command}")


def refreshed(page, command):
    """Waits until the page has shown an answer that was asked for after this call."""
    before = asked(page, command)
    wait_until(lambda: asked(page, command) >= before + 2, f"a refresh of {command}")


def profile_for_a_second(page):
    Select(page.find("select")).select_by_value("1")
    page.click("#profile")


def idle(page):
    page.expect("button[aria-disabled]")


def double_click(page, selector):
    ActionChains(page.driver).double_click(page.find(selector)).perform()


def click_as(page, selector, count):
    """One click of a series, at the test's own pace: `count` is 2 for the second of a double click."""
    script = """
        const found = document.querySelector(arguments[0]);
        found.scrollIntoView({ block: "center" });
        const { x, y, width, height } = found.getBoundingClientRect();
        return { x: x + width / 2, y: y + height / 2 }"""
    click = run(page, script, selector) | {"button": "left", "clickCount": count}
    for kind in "mousePressed", "mouseReleased":
        page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", click | {"type": kind})


def say(skyloom, *lines):
    """Each line is the number of a service in crowd.lua, and the error that it raises."""
    skyloom.write("draft", "\n".join(lines)).rename(skyloom.folder / "say")
