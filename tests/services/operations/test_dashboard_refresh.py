"""What the dashboard keeps while it refreshes itself, and what it shows of an outage. In Chromium."""

from harness import wait_until
from harness.clock import SteppedClock
from services.operations.clinic import Admin
from services.operations.pages import press, refreshed, run, say, shown, visit

SELECT = "getSelection().selectAllChildren(document.querySelector(arguments[0])); return `${getSelection()}`"
SELECTED = "return `${getSelection()}`"


def strokes(page):
    """How many points each unbroken part of the memory's line has."""
    path = run(page, "return document.querySelector('[aria-label=Memory] path').getAttribute('d')") or ""
    return [stroke.count("L") + 1 for stroke in path.split("M")[1:]]


def test_a_traceback_stays_open_selected_and_in_focus_as_other_errors_come(skyloom, page):
    admin = Admin(skyloom, "crowd", crowd=2).ready()
    say(skyloom, "1 no room for 1")
    visit(page, admin)
    shown(page, "#errors summary", "no room for 1")
    run(page, "document.querySelector('#errors summary').focus()")
    press(page, "#errors summary")

    say(skyloom, "1 no room for 2", "2 another")
    shown(page, "#errors summary", "another")
    shown(page, "#errors details[open] summary", "no room for 2")
    selected = run(page, SELECT, "#errors details[open]")

    say(skyloom, "1 no room for 3", *(f"1 pushes it out: {letter * 3}" for letter in "stuvwx"))
    shown(page, "#errors summary", "xxx")
    shown(page, "#errors tr:has([open]) .numeric", "3")
    assert run(page, SELECTED) == selected and "crowd.lua" in selected
    assert run(page, "return document.activeElement.matches('details[open] > summary')")

    run(page, "getSelection().removeAllRanges()")
    shown(page, "#errors details[open] summary", "no room for 3")
    run(page, "document.activeElement.click(); document.activeElement.blur()")
    page.expect("#errors td:nth-child(4)", *"11111")

    for selector, command in ("#state", "state"), ("figure footer span:nth-child(2)", "history"):
        selected = run(page, SELECT, selector)
        run(page, "window.text = getSelection().anchorNode.firstChild")
        refreshed(page, command)
        assert run(page, "return text.isConnected") and run(page, SELECTED) == selected
    assert page.errors() == []


def test_many_services_change_places_around_the_focus_the_selection_and_the_scroll(skyloom, page):
    admin = Admin(skyloom, "crowd", crowd=60).ready()
    visit(page, admin, "services")
    page.fill("input[type=search]", "crowd ")
    page.click("#by-memory")
    shown(page, "#services tbody tr:nth-child(61)", "crowd")
    refreshed(page, "services")

    link = "#services tbody tr:nth-child(30) a"
    focused = run(page, "const link = document.querySelector(arguments[0]); link.focus(); return link.text", link)
    scroll, before = run(page, "return scrollY"), page.texts("#services a")
    refreshed(page, "services")
    assert page.texts("#services a") != before
    assert run(page, "return [document.activeElement.text, scrollY]") == [focused, scroll] and scroll > 0

    selected = run(page, SELECT, "#services tbody tr:nth-child(20)")
    refreshed(page, "services")
    assert run(page, SELECTED) == selected

    press(page, link)
    shown(page, "h2", "Profile")
    page.driver.back()
    page.expect("[aria-pressed=true]", "Memory")
    assert page.find("input[type=search]").get_attribute("value") == "crowd "


def test_charts_break_where_the_node_was_away_and_are_filled_in_where_the_page_was(skyloom, page):
    def wait_for_a_new_stroke(before):
        wait_until(lambda: sum(strokes(page)) > sum(before), "a point")
        wait_until(lambda: len(strokes(page)) > len(before), "a break in the line")

    admin = Admin(skyloom).ready()
    visit(page, admin)
    wait_until(lambda: strokes(page))

    page.driver.minimize_window()
    wait_until(lambda: run(page, "return document.hidden"))
    admin.node.restart().wait_for_port(admin.port)
    before = strokes(page)
    wait_until(lambda: len(admin.ask("history")["points"]) >= 2)
    page.driver.maximize_window()
    wait_for_a_new_stroke(before)
    shown(page, "#restart", "The node started again")

    admin.node.freeze()
    page.expect("#now-memory", "–")
    before = strokes(page)
    admin.node.thaw()
    wait_for_a_new_stroke(before)
    shown(page, "#now-memory", "MiB")

    page.driver.set_network_conditions(offline=True, latency=0, throughput=0)
    try:
        page.expect("#state, #now-memory", "not answering", "–")
        drawn, noted = sum(strokes(page)), len(admin.ask("history")["points"])
    finally:
        page.driver.delete_network_conditions()
    wait_until(lambda: sum(strokes(page)) >= drawn + 2, "the points that were missed")
    assert sum(strokes(page)) > noted
    page.expect(".error:not(:empty)")


def test_a_step_of_the_clock_takes_nothing_from_the_charts(skyloom, page):
    clock = SteppedClock(skyloom)
    admin = Admin(skyloom).ready()
    visit(page, admin)
    for seconds in -3600, 7200:
        before = wait_until(lambda: sum(strokes(page)))
        clock.step(seconds)
        wait_until(lambda before=before: sum(strokes(page)) > before, "a point")
    assert page.texts("#restart") == [""]
