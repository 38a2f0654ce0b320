import pytest

from harness import HOME
from harness.browser import Browser


@pytest.fixture
def server(skyloom):
    skyloom.copy(HOME / "game_example")
    return skyloom.play()


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(server, browser):
    """A new guest's page, at the URL that the game prints."""
    browser.driver.get(server.wait_for_log(r"Play at (http://\S+)")[1])
    browser.expect("#gold", "0")
    yield browser
    browser.driver.execute_script("localStorage.clear()")
    browser.driver.get("about:blank")
    assert browser.errors() == []


def dig(page, times):
    gold = int(page.texts("#gold")[0])
    for _ in range(times):
        page.click("#dig")
    page.expect("#gold", str(gold + times))


def player_of(page):
    return int(page.texts("#player")[0])


def test_progress_outlives_a_server_restart_and_a_page_reload(server, page):
    player = player_of(page)
    dig(page, 4)
    page.click("[data-item=lamp]")
    page.expect("#owned-lamp", "1")
    dig(page, 2)  # only the shutdown saves these

    server.stop()
    page.expect("#status", "Reconnecting…")
    server.restart()
    page.expect("#status", "Online")
    page.click("#dig")
    page.expect("#gold", "4")

    page.driver.refresh()
    page.expect("#gold, #owned-lamp, #player", str(player), "4", "1")


def test_a_refusal_is_shown(page):
    page.click("[data-item=rope]")
    page.expect("#notice.bad", "not enough gold")


def test_gifts_go_both_ways(server, page):
    friend = server.guest(tcp=True)
    dig(page, 5)
    page.fill("#to", str(friend.id))
    page.fill("#amount", "3")
    page.click("#give button")
    page.expect("#gold", "2")
    friend.expect_push("gift", 1, {"from": player_of(page), "amount": 3})

    friend.call("give", to=player_of(page), amount=1)
    page.expect("#lines .gift bdi", "gave you 1 gold")
    page.expect("#gold", "3")


def test_chat_shows_markup_as_text(server, page):
    friend = server.guest(tcp=True)
    markup = '<img src=x onerror="alert(1)"> &amp; 你好'
    friend.call("say", text=markup)
    page.expect("#lines bdi", markup)
    page.fill("#text", "<b>hello</b>\n")
    page.expect("#lines bdi", markup, "<b>hello</b>")
    assert [friend.push()["data"]["text"] for _ in range(2)] == [markup, "<b>hello</b>"]


def test_a_login_elsewhere_parks_the_page_until_it_is_asked_back(server, page):
    elsewhere = server.player()
    elsewhere.enter("sys.resume", token=page.driver.execute_script("return localStorage['skyloom.token']"))
    page.expect("#status", "Playing in another tab")
    elsewhere.call("dig")
    page.click("#return")
    page.expect("#gold", "1")
    assert "sys.kicked" in [message.get("push") for message in elsewhere.until_closed()]


def test_a_token_that_the_server_does_not_know_gives_a_new_guest(page):
    dig(page, 1)
    player = player_of(page)
    page.driver.execute_script("localStorage['skyloom.token'] = 'stale'")
    page.driver.refresh()
    page.expect("#gold", "0")
    assert player_of(page) != player


def test_the_page_fits_a_phone(server, page):
    screen = {"width": 320, "height": 640, "deviceScaleFactor": 2, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    server.guest().call("say", text="x" * 300)
    page.expect("#lines bdi", "x" * 300)
    assert page.driver.execute_script("return document.documentElement.scrollWidth") == 320
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
