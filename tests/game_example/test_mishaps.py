"""The example's page and a new game's, in Chromium, when a player slips, the line is cut or a file is broken."""

import contextlib

import pytest

from game_example.page import PHONE, Line, edit
from harness import HOME, wait_until
from services.rooms.room_game import next_push

OUT_OF_ORDER = "The arena is out of order. Trying again…"


def change(skyloom, server, pattern, replacement, file="rules.lua"):
    reloads = server.log().count(f"reloaded {file}")
    edit(skyloom, pattern, replacement, file)
    wait_until(lambda: server.log().count(f"reloaded {file}") > reloads, "the reload")


def open_shop_with_coins(skyloom, server, page):
    """Leaves the page's player with 200 coins, and a friend in the room."""
    change(skyloom, server, "coins = 0", "coins = 200", "player.lua")
    friend = server.guest(tcp=True)
    friend.call("play")
    friend.call("give", to=page.player, coins=200)
    page.expect("#coins", "200")
    wait_until(lambda: len(page.texts("#standings li")) == 2, "the friend")
    page.click("#open-shop")
    page.settle()


def start_duel(server, page):
    rival = server.guest(tcp=True)
    page.click("#duel")
    rival.call("duel")
    page.expect("#duel:disabled", "Duel")
    return page.mirror()["room"]


def test_a_double_press_gives_and_buys_once(skyloom, server, page):
    open_shop_with_coins(skyloom, server, page)
    give = page.centre("#give button")
    page.click_at(give)
    page.expect("#purse", "195")
    page.settle()
    page.click_at(give, 2)
    page.find("#amount").send_keys("\n")
    assert page.ask("look")["profile"]["coins"] == 195

    page.fill("#amount", "10")
    page.driver.execute_script("arguments[0].click(); arguments[0].click()", page.find("#give button"))
    assert page.ask("look")["profile"]["coins"] == 185
    page.driver.execute_script("arguments[0].click(); arguments[0].click()", page.find("[data-item=trail]"))
    assert page.ask("look")["profile"]["coins"] == 160
    page.expect("#shop-notice", "Sent 10 coins")


def test_a_double_click_seeks_a_duel_and_presses_nothing_in_a_dialog_that_it_opens(skyloom, server, page):
    change(skyloom, server, r"\btimeout = \d+", "timeout = 3600", "player.lua")
    page.click_at(page.centre("#duel"))
    page.ask("look")
    page.settle()
    page.click_at(page.centre("#duel"), 2)
    page.ask("look")
    assert page.texts("#duel") == ["Seeking…"]

    open_shop_with_coins(skyloom, server, page)
    page.click_at(page.centre("[data-item=trail]"), 2)
    assert page.ask("look")["profile"]["coins"] == 200


def test_a_press_during_a_cut_is_refused_in_sight_and_never_runs(skyloom, server, browsers):
    with contextlib.closing(Line(server.port)) as line:
        page = browsers[1].visit(f"http://127.0.0.1:{line.port}/")
        open_shop_with_coins(skyloom, server, page)
        line.cut()
        page.expect("#status", "Reconnecting…")
        page.click("#give button")
        page.click("[data-item=trail]")
        line.is_up = True
        assert page.ask("look")["profile"]["coins"] == 200
        page.expect("#shop-notice", "There is no connection, so nothing was sent")
        line.cut()
        page.expect_in_sight("#shop [role=status]", "Reconnecting…")
        page.driver.get("about:blank")


def test_two_who_seek_a_duel_meet_whatever_their_scores(skyloom, server, page):
    change(skyloom, server, "best = 0", "best = 105", "player.lua")
    champion = server.guest(tcp=True)
    assert champion.call("look")["profile"]["best"] == 105
    page.click("#duel")
    champion.call("duel")
    page.expect("#duel:disabled", "Duel")
    assert next_push(champion, "sys.ticket")["room"] == page.mirror()["room"]


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("rules.lua", "\tstars = 0", "\tstar = 45"),
        ("arena.lua", "pilots.fly", "while room.count > 0 do end pilots.fly"),
    ],
    ids=["misspelt", "endless"],
)
@pytest.mark.probes_busy_lua
def test_a_broken_file_is_shown_and_play_goes_on_once_it_is_mended(skyloom, server, page, file, right, wrong):
    change(skyloom, server, right, wrong, file)
    page.expect_in_sight("#status", OUT_OF_ORDER)
    if file == "rules.lua":
        wait_until(lambda: server.log().count("the room has crashed") > 1, "a room that never sends a frame")
    change(skyloom, server, wrong, right, file)
    page.expect("#status", "Online")
    wait_until(page.ship, "a ship")


def test_a_reload_or_an_invite_costs_neither_a_duel_nor_the_search_for_one(skyloom, server, page):
    change(skyloom, server, r"\btimeout = \d+", "timeout = 3600", "player.lua")
    host = server.guest(tcp=True).call("play")
    link = f"http://127.0.0.1:{server.port}/?room={host['code']}"
    duel = start_duel(server, page.visit(link))
    for url in page.driver.current_url, link:
        page.visit(url).ask("look")
        page.settle()
        assert page.ask("play")["id"] == duel

    change(skyloom, server, r"round_seconds = \d+,\s+podium_seconds = \d+", "round_seconds = 0, podium_seconds = 0")
    wait_until(lambda: page.mirror()["room"] == host["id"], "the friend's arena")
    wait_until(lambda: "?" not in page.driver.current_url, "the invite's end")
    page.expect("#duel:enabled", "Duel")
    page.click("#duel")
    page.ask("look")
    page.visit(page.driver.current_url).expect("#duel", "Seeking…")


def test_an_invite_is_one_press_away_and_leads_a_friend_in(server, page, browsers):
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
    page.driver.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    )
    page.driver.find_element("xpath", "//nav/button[.='Invite']").click()
    page.settle()
    page.click("#copy button")
    page.expect("#friends [role=alert]", "Copied")
    link = page.driver.execute_script("return navigator.clipboard.readText()")
    assert link == page.find("#invite").text == f"http://127.0.0.1:{server.port}/?room={page.ask('play')['code']}"
    assert browsers[1].visit(link).mirror()["room"] == page.mirror()["room"]


def test_players_read_no_text_that_is_meant_for_developers(skyloom, server, page):
    page.visit(f"http://127.0.0.1:{server.port}/?room={'x' * 40}")
    page.expect("#notice", "That invite is not valid, so here is another arena")
    change(skyloom, server, "top = best_rounds", "top = worst_rounds", "player.lua")
    page.click("#open-leaders")
    page.expect("#leaders-notice", "Something went wrong. Please try again")

    player = page.player
    server.stop()
    for file in skyloom.folder.glob("game.db*"):
        file.unlink()
    server.restart()
    page.expect_in_sight("#status", "The connection to the game has ended")
    page.click("#return")
    assert wait_until(page.ship, "a ship")["owner"] == player


def test_a_player_who_is_kicked_reads_the_games_reason(skyloom, server, page):
    kick = 'require("skyloom.gateway").kick(player.id, "Take a break")'
    change(skyloom, server, r"(?=\treturn { top =)", f'require("skynet").fork(function() {kick} end)\n', "player.lua")
    page.click("#open-leaders")
    page.expect_in_sight("#status", "Take a break")
    assert page.texts("dialog[open]") == []


def test_a_new_games_page_counts_a_double_click_once_and_takes_no_press_during_a_cut(skyloom, browsers):
    skyloom.copy(HOME / "templates/game")
    port, page = skyloom.free_port(), browsers[0]
    skyloom.run("run", "--set", f"port={port}").wait_for_port(port)
    with contextlib.closing(Line(port)) as line:
        page.driver.get(f"http://127.0.0.1:{line.port}/")
        page.expect("#ore", "20")
        dig = page.centre("button")
        page.click_at(dig)
        page.expect("#gold", "1")
        page.click_at(dig, 2)
        page.driver.execute_script("arguments[0].click(); arguments[0].click()", page.find("button"))
        page.settle()
        line.cut()
        page.expect("#status", "reconnecting")
        page.click_at(dig)
        line.is_up = True
        page.expect("#status", "online")
        # Its answer comes after those of the presses.
        page.driver.execute_script("arguments[0].dataset.command = 'typo'; arguments[0].click()", page.find("button"))
        wait_until(lambda: page.texts("#notice") != [""], "an answer")
        assert page.texts("#gold, #notice") == ["2", "Something went wrong."]
        page.driver.get("about:blank")
