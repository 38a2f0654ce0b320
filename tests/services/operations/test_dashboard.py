"""The dashboard, in Chromium."""

import pytest

from harness import Nats, wait_until
from services.operations.clinic import TOKEN, Admin
from services.operations.pages import press, profile_for_a_second, shown, visit

NAME = "<script>document.title='owned'</script><img src=x onerror=alert(1)>"[:64]


@pytest.mark.probes_busy_lua
def test_a_flooded_service_and_its_busy_function_are_found(skyloom, page):
    admin = Admin(skyloom).ready()
    admin.node.guest().call("flood")
    visit(page, admin)
    page.expect("#now-players", "1")
    shown(page, "#commands", "flood")
    shown(page, "#errors", "May overload")
    press(page, "nav a[href='#services']")
    shown(page, "h2:first-child", "Services")
    page.expect("h2", "Services")
    page.click("#by-mailbox")
    shown(page, "#services tr:first-child .alarming", ",")
    shown(page, "#services tbody tr:first-child a", "mill")
    press(page, "#services tbody tr:first-child a")
    shown(page, "h2", "Profile")
    profile_for_a_second(page)
    page.expect("#functions tbody tr:first-child td:first-child", "count_grains")
    assert page.texts("#functions tbody tr:first-child td")[1].endswith("mill.lua:3")
    assert "command.grind" in page.texts("#flame button")
    assert page.find("#flame button[title^=count_grains]").size["width"] > page.find("#flame").size["width"] / 2
    shown(page, "#errors", "May overload")
    assert page.errors() == []
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert loaded and all(url.startswith(f"http://127.0.0.1:{admin.port}/") for url in loaded)


def test_a_waiting_coroutine_leads_to_the_service_that_it_waits_for(skyloom, page):
    admin = Admin(skyloom).ready()
    visit(page, admin, f"service/{admin.node.guest().call('hang')}")
    shown(page, "#waiting td:nth-child(2) a", "mill <i>idle</i>")
    press(page, "#waiting td:nth-child(2) a")
    shown(page, "#waiting td:nth-child(3) a", "patient")
    shown(page, "#waiting pre", "mill.lua:24")


def test_a_player_named_script_is_shown_as_text_and_can_be_kicked_and_banned(skyloom, page):
    admin = Admin(skyloom).ready()
    player = admin.node.player()
    player.enter("sys.register", name=NAME, password="a long password")
    player.call("rename", name=NAME)
    player.expect_error("internal", "fail")

    def expect_no_harm():
        assert page.texts("main script, main img") == [] and page.driver.title == "Skyloom"

    visit(page, admin, "errors")
    shown(page, "#errors summary", f"no luck for {NAME}\\xff")
    shown(page, "#errors a", "patient")
    assert admin.ask("errors", service=1) == []
    expect_no_harm()
    visit(page, admin, "players")
    page.expect("#players td:nth-child(2)", NAME)
    for query, names in [("%", []), ("<SCRIPT>", [NAME])]:
        page.fill("#query", query)
        page.click("#find")
        page.expect("#players td:nth-child(2)", *names)
    expect_no_harm()
    press(page, "#players a")
    page.expect("#name, #status", NAME, "online")
    shown(page, "#player-state", NAME)

    page.fill("#reason", "<img src=x>")
    page.click("#kick")
    assert player.until_closed()[-1]["data"] == {"reason": "kicked", "message": "<img src=x>"}
    page.expect("#status", "offline")
    page.click("#ban")
    shown(page, "#status", ": <img src=x>")
    admin.node.player().expect_error("banned", "sys.resume", token=player.token)
    expect_no_harm()
    page.click("#unban")
    page.expect("#status", "offline")
    admin.node.player().enter("sys.login", name=NAME, password="a long password")
    admin.node.wait_for_log(rf"the dashboard has banned a player by=127.0.0.1 player={player.id} .* seconds=3600")
    assert page.errors() == []


def test_a_player_can_be_found_and_kicked_while_the_database_is_down(skyloom, page, postgres):
    admin = Admin(skyloom, database=postgres.new_database()).ready()
    player = admin.node.guest()
    player.call("rename", name="Ada")
    postgres.stop()
    try:
        assert "database does not answer" in admin.answer("players", query="Ada")["error"]
        visit(page, admin, "players")
        shown(page, "#players", "while the database does not answer")
        press(page, "#players a")
        shown(page, "#player-state", "Ada")
        page.click("#kick")
        assert player.until_closed()[-1]["push"] == "sys.kicked"
        page.expect("#status", "offline")
    finally:
        postgres.start()


def test_behind_a_token_rooms_are_listed_and_a_reload_gives_its_report(skyloom, page):
    ward = 'local GREETING = "%s"\nreturn { inputs = { wave = function() return GREETING end } }'
    skyloom.write("ward.lua", ward % "hello")
    admin = Admin(skyloom, admin_token=TOKEN).ready()
    player = admin.node.guest()
    room = player.call("play")
    visit(page, admin, "rooms")
    for token, hint in [("wrong", ""), (TOKEN, "That was not it")]:
        wait_until(lambda: page.find("#token").is_displayed())
        assert page.find("#token input").get_attribute("placeholder") == hint
        page.fill("#token input", token + "\n")
    page.expect("#rooms td:nth-child(-n+3)", room["code"], "ward", "1 of 16")
    page.expect("#state", "ready")

    visit(page, admin, "reload")
    skyloom.write("ward.lua", "return {")
    press(page, "#reload")
    shown(page, "#report.alarming", "reload failed")
    skyloom.write("ward.lua", ward % "welcome")
    page.click("#rehearse")
    shown(page, "#report", "GREETING")
    assert player.call("room.wave") == "hello"
    page.click("#reload")
    shown(page, "#report", "reloaded ward.lua")
    assert player.call("room.wave") == "welcome"
    admin.node.stop()
    page.expect("#state", "not answering")


def test_a_draining_node_is_not_ready_and_its_peers_show_it(skyloom, page, postgres):
    with Nats() as nats:
        keys = {"cluster": nats.start().url, "database": postgres.new_database(), "cluster_lease": 120}
        north = Admin(skyloom, node="north", **keys).ready()
        south = Admin(skyloom, node="south", roles="shop, bank", control="south.sock", **keys).ready()
        player = south.node.guest()
        player.call("play")
        visit(page, north, "nodes")
        page.expect("#nodes td", "north (this one)", "", "ready", "south", "bank, shop", "up")
        page.expect("title, header strong", "Skyloom: north", "Skyloom: north")
        skyloom.run("drain", "--control", "south.sock")
        page.expect("#nodes td:last-child", "ready", "draining")
        assert south.get("/readyz") == (503, "draining\n")

        assert north.ask("kick", player=player.id, reason="from afar")["status"] == "not on this node"
        assert player.until_closed()[-1]["data"]["message"] == "from afar"


def test_a_page_on_another_port_cannot_kick(skyloom, page):
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    page.driver.get(f"http://127.0.0.1:{admin.node.port}/skyloom.js")
    script = """
        const [url, body, done] = arguments;
        const json = { "Content-Type": "application/json" };
        const tries = [{ mode: "no-cors" }, { mode: "no-cors", headers: json }, { headers: json }];
        Promise.allSettled(tries.map((more) => fetch(url, { method: "POST", body, ...more }))).then(() => done());"""
    page.driver.execute_async_script(script, f"http://127.0.0.1:{admin.port}/api/kick", f'{{"player":{player.id}}}')
    assert any("CORS" in error for error in page.errors())
    assert player.call("dig") == "dug"
