"""The arena, in Chromium."""

import contextlib
import re

from selenium.webdriver import Keys

from game_example.page import PHONE, Line, edit
from harness import HOME, wait_until


def expect_flight(mover, watcher, left, right):
    start = wait_until(lambda: watcher.ship(mover.player), "the other's ship")["x"]
    way = -1 if start > 0 else 1
    mover.fly(left if start > 0 else right, lambda: (watcher.ship(mover.player)["x"] - start) * way > 40)


def collect(page, wanted):
    """Flies in squares."""
    for key, axis, way in [("a", "x", -1), ("w", "y", -1), ("d", "x", 1), ("s", "y", 1)] * 10:
        page.fly(key, lambda axis=axis, way=way: (ship := page.ship())["score"] >= wanted or ship[axis] * way > 150)
        if (score := page.ship()["score"]) >= wanted:
            return score
    raise AssertionError(f"only {score} stars were collected")


def test_two_pages_play_through_a_lost_connection_a_reload_and_a_restart(skyloom, server, page, browsers):
    with contextlib.closing(Line(server.port)) as line:
        ada, bob = page, browsers[1].visit(f"http://127.0.0.1:{line.port}/")
        expect_flight(ada, bob, Keys.ARROW_LEFT, Keys.ARROW_RIGHT)
        expect_flight(bob, ada, "a", "d")

        seat = bob.mirror()["room"], bob.ship()["id"]
        line.cut()
        bob.expect("#status", "Reconnecting…")
        wait_until(lambda: ada.ship(bob.player)["away"], "an absence")
        ada.fill("#text", "are you there?\n")
        ada.expect("#lines bdi", "are you there?")
        line.is_up = True
        bob.expect("#lines bdi", "are you there?")
        wait_until(lambda: not ada.ship(bob.player)["away"], "a return")
        assert (bob.mirror()["room"], bob.ship()["id"]) == seat

        old, new = re.search(r"^-\t(.*)\n\+\t(.*)$", (HOME / "README.md").read_text(), re.M).groups()
        assert old in (HOME / "game_example/rules.lua").read_text()
        edit(skyloom, r"stars = 0.*", new)
        server.wait_for_log("reloaded rules.lua")
        wait_until(lambda: sum(each["kind"] == "star" for each in bob.mirror()["things"]) > 100, "the new stars")
        assert (bob.mirror()["room"], bob.ship()["id"]) == seat
        bob.driver.get("about:blank")
        collected = collect(ada, 25)

        server.stop()
        ada.expect("#status", "Reconnecting…")
        edit(skyloom, r"stars = \d+", "stars = 0")
        server.restart()
        ada.expect("#status", "Online")
        score = wait_until(lambda: ada.number("#coins"), "the pay")
        assert score >= collected
        ada.click("#open-leaders")
        ada.expect("#top .own b", str(score))
        ada.click("#leaders button")

        ada.click("#open-shop")
        ada.click("[data-item=trail]")
        ada.expect("[data-item=trail]", "Yours")
        server.kill()
        server.restart().wait_for_port()
        ada.visit(f"http://127.0.0.1:{server.port}/")
        assert ada.ship()["items"] == {"trail": True}
        ada.expect("#coins", str(score - 25))


def test_a_phone_flies_and_dashes_by_touch_and_the_page_fits_it(skyloom, page):
    edit(skyloom, r"recharge_seconds = [\d.]+", "recharge_seconds = 3600")
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
    start = page.ship()["y"]
    page.touch("touchStart", (100, 300))
    page.touch("touchMove", (100, 360))
    wait_until(lambda: page.ship()["y"] > start + 40, "a flight")
    page.touch("touchStart", (100, 360), (252, 572))
    wait_until(lambda: page.ship()["charge"] < 1, "a dash")
    page.touch("touchEnd")
    page.fill("#text", "x" * 120 + "\n")
    page.expect("#lines bdi", "x" * 120)
    beyond = """return [...document.querySelectorAll("body *")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML)"""
    assert page.driver.execute_script(beyond) == []
    page.click("#open-shop")
    page.click("[data-item=shield]")
    page.expect("#shop-notice", "Not enough coins: collect more stars")
    assert page.driver.execute_script(beyond) == []
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE | {"width": 640, "height": 320})
    assert page.centre("#shop-notice")["y"] < 320


def test_a_ship_is_drawn_ahead_of_the_server_and_comes_to_rest_where_the_server_has_it(page):
    lead = """const { client } = await import("/game.js");
        const own = [...client.room.entities.values()].find(({ owner }) => owner === client.player);
        return client.room.smooth(own, "x") - own.x;"""
    key, way = ("a", -1) if page.ship()["x"] > 0 else ("d", 1)
    page.fly(key, lambda: page.ship()["vx"] * way > 0 and page.driver.execute_script(lead) * way > 1)
    wait_until(lambda: page.ship()["vx"] == 0 and abs(page.driver.execute_script(lead)) < 0.1, "rest")


def test_names_and_chat_show_markup_as_text(server, page):
    friend, markup = server.guest(tcp=True), '<img src=x onerror="alert(1)"> &amp; 你好'
    friend.call("rename", name="<i>Eve</i>")
    friend.call("play")
    friend.call("room.say", text=markup)
    page.expect("#lines li > *", "<i>Eve</i>", markup)
    page.expect("#standings li:not(.own) bdi", "<i>Eve</i>")


def test_coins_are_given_in_the_shop(skyloom, server, page):
    edit(skyloom, "coins = 0", "coins = 20", "player.lua")
    server.wait_for_log("reloaded player.lua")
    friend = server.guest(tcp=True)
    friend.call("rename", name="<i>Eve</i>")
    friend.call("play")
    friend.call("give", to=page.player, coins=12)
    page.expect("#notice", "+12 coins from <i>Eve</i>")
    page.expect("#standings li:not(.own) bdi", "<i>Eve</i>")
    page.click("#open-shop")
    page.expect("#friend option", "<i>Eve</i>")
    page.fill("#amount", "7\n")
    page.expect("#purse", "5")
    wait_until(lambda: friend.call("look")["profile"]["coins"] == 15, "the gift")


def test_a_duel_ends_on_the_podium_and_leads_back_to_the_arena(skyloom, server, page):
    rival = server.guest(tcp=True)
    page.click("#duel")
    page.expect("#duel", "Seeking…")
    rival.call("duel")
    page.expect("#duel:disabled", "Duel")
    duel = page.mirror()["room"]
    edit(skyloom, r"round_seconds = \d+,\s+podium_seconds = \d+", "round_seconds = 0, podium_seconds = 3600")
    wait_until(lambda: len(page.texts("#podium:not([hidden]) li")) == 2, "the podium")
    edit(skyloom, r"round_seconds = 0, podium_seconds = 3600", "round_seconds = 3600, podium_seconds = 0")
    page.expect("#duel:enabled", "Duel")
    assert page.mirror()["room"] != duel


def test_a_login_elsewhere_parks_the_page_until_it_is_asked_back(server, page):
    ship = page.ship()["id"]
    elsewhere = server.player()
    elsewhere.enter("sys.resume", token=page.driver.execute_script("return localStorage['skyloom.token']"))
    page.expect("#status", "Playing in another tab")
    page.click("#return")
    assert wait_until(page.ship, "a ship")["id"] == ship


def test_a_stale_token_and_a_stale_link_still_lead_into_a_game(server, page):
    player = page.player
    page.driver.execute_script("localStorage['skyloom.token'] = 'stale'")
    assert page.visit(f"http://127.0.0.1:{server.port}/?room=222222").player != player
    page.expect("#notice", "That invite has run out, so here is another arena")
