"""Finding things with the dashboard: errors, names, and any part of a state. In Chromium."""

from harness import wait_until
from services.operations.clinic import Admin
from services.operations.pages import idle, press, run, say, shown, visit

HOARDER = """
local agent = require "skyloom.agent"
local command = {}
function command.hoard(player)
    local state = player.state
    state.bag, state.diary = {}, ("a long day. "):rep(8000) .. "The end."
    for place = 1, 450 do state.bag[place] = "item" .. place end
    state.deep = { a = { b = { c = { d = { e = { treasure = ("<b>gold</b>"):rep(30) } } } } } }
end
function command.spend(player) player.state.bag[450] = "spent" end
agent.start { state = {}, commands = command }
"""


def test_each_service_keeps_its_own_errors_and_a_table_shows_what_it_holds(skyloom, page):
    admin = Admin(skyloom, "crowd", crowd=2).ready()
    first, second = sorted(row["address"] for row in admin.ask("services", filter="Ärger")["rows"])
    say(skyloom, "1 no room for 10", "1 no room for 11")
    admin.node.wait_for_log("no room for 11")
    say(skyloom, "2 no room for 20", "2 table")
    visit(page, admin, "errors")
    shown(page, "#errors summary", "code = 5")
    shown(page, "#errors td:nth-child(3)", "crowd Ärger2 and 1 other")
    page.expect("#errors td:nth-child(4)", "1", "3")
    for service, text, counts in (first, "no room for 11", "2"), (second, "no room for 20", "11"):
        visit(page, admin, f"service/{service}")
        shown(page, "#errors summary", text)
        page.expect("#errors td:nth-child(4)", *counts)
    assert page.errors() == []


def test_searches_ignore_case_in_any_script(skyloom, page):
    admin = Admin(skyloom).ready()
    for name in "Élodie", "даша":
        admin.node.player().enter("sys.register", name=name, password="a long password")
    visit(page, admin, "players")
    for query, name in ("éLO", "Élodie"), ("ДАША", "даша"):
        page.fill("#query", query + "\n")
        page.expect("#players td:nth-child(2)", name)
    press(page, "#players a")
    page.expect("#status", "online")
    page.driver.back()
    page.expect("#players td:nth-child(2)", "даша")

    visit(page, Admin(skyloom, "crowd", crowd=2).ready(), "services")
    page.fill("input[type=search]", "CROWD äRGER")
    wait_until(lambda: len(page.texts("#services a")) == 2, "two services")


def test_a_kick_or_an_unban_that_did_nothing_is_not_called_done(skyloom, page):
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    visit(page, admin, f"player/{player.id}")
    page.expect("#status", "online")
    player.logout()
    for button, message in ("#kick", "nobody was kicked"), ("#unban", "no ban was lifted"):
        idle(page)
        page.click(button)
        shown(page, ".error", message)
        page.expect("#outcome, #status", "", "offline")
    admin.node.stop()
    assert "the dashboard has" not in admin.node.log()


def test_all_of_a_large_state_can_be_read_and_stays_open_at_another_look(skyloom, page):
    def open_entry(key):
        script = """
            const all = [...document.querySelectorAll("#player-state details:not([open]) > summary")];
            const found = all.find((each) => each.textContent.startsWith(`${arguments[0]} = `));
            found?.click();
            return !!found"""
        wait_until(lambda: run(page, script, key), key)

    def read_on(text):
        def is_there():
            run(page, "document.querySelector('#player-state button:not([hidden])')?.click()")
            return text in page.texts("#player-state")[0]

        wait_until(is_there, text)

    skyloom.write("patient.lua", HOARDER)
    admin = Admin(skyloom).ready()
    player = admin.node.guest()
    player.call("hoard")
    visit(page, admin, f"player/{player.id}")
    open_entry("bag")
    read_on('[450] = "item450"')
    assert page.texts("#player-state .leaf") == [f'[{n}] = "item{n}"' for n in range(1, 451)]
    open_entry("diary")
    read_on("a long day. " * 8000 + "The end.")
    for key in "deep", *"abcde", "treasure":
        open_entry(key)
    shown(page, "#player-state", "<b>gold</b>" * 30)

    player.call("spend")
    page.click("#look")
    shown(page, "#player-state", '[450] = "spent"')
    assert len(page.texts("#player-state details[open]")) == 9
    assert page.errors() == []
