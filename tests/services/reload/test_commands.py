"""`--watch`, `skyloom reload`, `skyloom console` and the control socket, from outside."""

import os
import stat

import pytest

from harness import wait_until
from services.game import Game, lua
from services.reload.bank import BANK, Bank
from services.rooms.room_game import RoomGame, next_frame


def test_reload_applies_on_request_and_not_before(skyloom):
    bank = Bank(skyloom)
    assert bank.command("reload") == (0, "nothing to reload: no file has changed\n")
    bank.write("main.lua", BANK.replace("RATE = 1", "RATE = 2"))
    assert bank.command("reload", "--dry-run") == (0, "would reload main.lua in 1 service\n  main.lua: RATE: 1 -> 2\n")
    assert bank.evaluate("RATE") == "1"
    status, output = bank.command("reload", "game/config.lua", cwd=skyloom.folder)
    assert status == 0 and output.startswith("reloaded main.lua in 1 service")
    assert bank.evaluate("RATE") == "2"
    bank.node.wait_for_log("reloaded main.lua")


def test_a_failed_reload_has_status_1_and_names_file_and_line(skyloom):
    bank = Bank(skyloom)
    bank.write("main.lua", BANK.replace("RATE = 1", "RATE = nil + 1"))
    status, output = bank.command("reload")
    assert status == 1 and "nothing has changed" in output and "main.lua:3: attempt to perform arithmetic" in output
    assert bank.command("reload", "--timeout", "soon") == (1, '--timeout takes seconds, not "soon"\n')


@pytest.mark.parametrize(
    "line",
    [
        "error { code = 5 }",
        "function __reload() error { code = 5 } end",
        'require("skyloom.service").within(1, function() error { code = 5 } end)',
    ],
    ids=["top_level", "hook", "added_call"],
)
def test_a_report_shows_the_fields_of_an_error_that_is_a_table(skyloom, line):
    bank = Bank(skyloom)
    bank.write("main.lua", BANK + line)
    status, output = bank.command("reload")
    assert status == 1 and "{code = 5}" in output and "table: 0x" not in output, output


def test_files_as_people_save_them_reload(skyloom):
    bank = Bank(skyloom, folder="我的 游戏 " + "x" * 120, flags=["--watch"])
    bank.write("main.lua", "\ufeff" + BANK.replace("RATE = 1", 'RATE = "金"').replace("\n", "\r\n"))
    bank.node.wait_for_log("reloaded main.lua")
    assert bank.evaluate("RATE") == '"金"'


def test_the_watcher_tries_again_when_a_missing_or_broken_module_is_saved(skyloom):
    bank = Bank(skyloom, config="watch = true")
    bank.write("main.lua", BANK.replace("RATE = 1", 'RATE = require "rate"'))
    bank.node.wait_for_log("module 'rate' not found")
    bank.write("rate.lua", "return (")
    bank.node.wait_for_log(r"rate.lua:1: unexpected symbol")
    bank.write("rate.lua", "return 7")
    bank.node.wait_for_log("reloaded main.lua")
    bank.write("rate.lua", "return 8")
    bank.node.wait_for_log("reloaded rate.lua")
    assert bank.evaluate("RATE") == "8"


def test_an_edit_to_the_config_or_to_what_it_includes_asks_for_a_restart(skyloom):
    skyloom.write("game/ports.lua", "port = 1")
    bank = Bank(skyloom, config='include "ports.lua"', flags=["--watch"])
    config = (bank.folder / "config.lua").read_text()
    bank.write("config.lua", config + "\nrate = 2")
    bank.node.wait_for_log("differs: config.lua has changed, and that needs a restart")
    bank.write("config.lua", config)
    assert bank.command("reload") == (0, "nothing to reload: no file has changed\n")
    bank.write("ports.lua", "port = 2")
    bank.node.wait_for_log("differs: ports.lua has changed")
    status, output = bank.command("reload")
    assert status == 1 and "differs: ports.lua has changed, and that needs a restart" in output


def test_a_release_that_a_link_is_turned_to_reloads(skyloom):
    for release, rate in ("one", 1), ("two", 2):
        skyloom.write(f"{release}/config.lua", 'start = "main"')
        skyloom.write(f"{release}/main.lua", BANK.replace("RATE = 1", f"RATE = {rate}"))
    (skyloom.folder / "current").symlink_to("one")
    skyloom.run("current/config.lua").wait_for_log("the bank is open")
    (skyloom.folder / "next").symlink_to("two")
    (skyloom.folder / "next").replace(skyloom.folder / "current")
    skyloom.run("reload", "current/config.lua").wait_for_log("RATE: 1 -> 2")


def test_a_preload_file_and_a_game_s_own_loader_reload(skyloom):
    skyloom.write("game/preload.lua", "BONUS = 1")
    bank = Bank(skyloom, config='preload = "preload.lua"')
    bank.write("preload.lua", "BONUS = 2")
    assert bank.command("reload")[0] == 0
    assert bank.evaluate("BONUS") == "2"

    loader = """local name = (...):match "%S+"
        for pattern in LUA_SERVICE:gmatch "[^;]+" do
            local main = loadfile((pattern:gsub("?", name)))
            if main then return main() end
        end"""
    skyloom.write("other/loader.lua", loader)
    bank = Bank(skyloom, folder="other", config='lualoader = "loader.lua"')
    bank.write("main.lua", BANK.replace("RATE = 1", "RATE = 2"))
    assert bank.command("reload")[0] == 0
    assert bank.evaluate("RATE") == "2"


def test_watch_must_be_true_or_false(skyloom):
    skyloom.start("main", watch="yes").expect_refusal('"watch" must be true or false')


def test_only_the_owner_can_open_the_socket_and_it_goes_with_the_node(skyloom):
    bank = Bank(skyloom, config='control = "admin.sock"')
    path = bank.folder / "admin.sock"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and path.stat().st_uid == os.geteuid()
    assert bank.command("reload", "--control", path, cwd=skyloom.folder)[0] == 0
    skyloom.run("run", cwd=bank.folder).expect_refusal("admin.sock: another node is using it")
    bank.node.kill()
    bank.node.restart().wait_for_log("the bank is open")
    assert bank.command("reload")[0] == 0
    bank.node.stop()
    assert not path.exists()


def test_a_command_says_when_there_is_no_node_or_more_than_one(skyloom):
    first, second = Bank(skyloom), Bank(skyloom)
    status, output = first.command("reload")
    assert status == 1 and "2 nodes are running" in output and f"/{second.node.process.pid}-" in output
    first.node.stop()
    second.node.stop()
    assert first.command("reload") == (1, "skyloom: no node of this user is running config.lua\n")
    closed = Bank(skyloom, config="control = false")
    assert "has no control socket" in closed.command("reload")[1]


def test_the_console_reads_and_sets_a_service_s_locals(skyloom):
    bank = Bank(skyloom)
    assert bank.evaluate("accounts") == "{ ann = { gold = 5 } }"
    typed = 'RATE = 3\nfor n = 1, 2 do\nprint(n)\nend\nsum = skynet.call(".bank", "lua", "ann")\nsum, nil, _G.sum\n'
    assert bank.evaluate(typed) == "1\n2\n15\tnil\tnil"
    assert "  main\n" in bank.command("console")[1]
    assert bank.command("console", "main", typed="RATE") == (0, "3\n")


@pytest.mark.parametrize(
    "service, typed, complaint",
    [
        ("bank", "accounts.bo.gold", "attempt to index a nil value"),
        ("bank", "if true then", "'end' expected"),
        ("bank", "1 +* 2", "unexpected symbol"),
        ("bank", "\x1b[A", "arrow key"),
        ("vault", "", 'there is no service "vault"'),
        (".logger", "", "is not a Lua service"),
    ],
)
def test_the_console_reports_mistakes_and_the_service_goes_on(skyloom, service, typed, complaint):
    bank = Bank(skyloom)
    status, output = bank.command("console", service, typed=typed)
    assert status == 1 and complaint in output
    assert bank.evaluate("RATE") == "1"


def test_players_online_get_new_commands_defaults_upgrades_and_rules(skyloom):
    game = Game(skyloom).start(watch=True)
    player = game.guest()
    player.call("dig")
    upgrade = "upgrades = { function(state) state.gold = state.gold * 100 end },"
    rules = 'arguments = { gems = { n = "integer" } },'
    text = (game.folder / "player.lua").read_text()
    text = text.replace("state = { gold = 0,", f"{upgrade} {rules} state = {{ gems = 3, gold = 0,")
    gems = "function command.gems(player, args) return player.state.gems * args.n end"
    skyloom.write("player.lua", text.replace("agent.start {", f"{gems}\nagent.start {{"))
    game.node.wait_for_log("reloaded player.lua")
    assert [player.call("gems", n=2), player.call("dig")["gold"]] == [6, 101]
    player.expect_error("bad_request", "gems", n="two")

    game.edit('n = "integer"', 'n = "whole"')
    game.node.wait_for_log(r"player.lua:\d+: arguments.gems.n must have a type")
    game.edit('n = "whole"', 'n = "integer"').restart()
    assert game.again(player).call("look")["gold"] == 101


def test_an_upgrade_that_fails_leaves_the_player_as_it_was(skyloom):
    game = Game(skyloom).start(watch=True)
    player = game.guest()
    game.edit("mail = mail,", 'mail = mail, upgrades = { function(state) state.gold = 9 error "no" end },')
    game.node.wait_for_log("upgrade 1 failed")
    assert player.call("look")["gold"] == 0
    game.edit(' error "no"', "")
    wait_until(lambda: lua(player, "return player.state.gold") == 9)


def test_the_report_names_a_new_command_of_a_service(skyloom):
    bank = Bank(skyloom)
    till = 'local command = {}\nfunction command.sum() end\nrequire "skyloom.service".start { commands = command }'
    bank.write("till.lua", till)
    bank.evaluate('skynet.newservice "till"')
    bank.write("till.lua", till.replace("require", "function command.extra() end\nrequire"))
    assert "till.lua: skyloom.service.start{}.commands.extra is new" in bank.command("reload")[1]


def test_patterns_are_replaced_and_other_objects_of_c_modules_stay_and_call_the_new_functions(skyloom):
    bank = Bank(skyloom)
    dice = """local lpeg, cjson = require "lpeg", require "cjson"
        local function score(n) return n * 2 end
        local roll, dice = "/roll " * (lpeg.R "09" / score), { codec = cjson.new(), word = lpeg.R "az" }
        function dice.say(text) return dice.codec.encode { roll:match(text) or cjson.null } end
        return dice"""
    bank.write("dice.lua", dice)
    say = 'print(require "dice".say "/roll 4")'
    assert bank.evaluate(say) == "[8]"
    bank.write("dice.lua", dice := dice.replace("n * 2", "n * 3"))
    assert "note" not in bank.command("reload")[1]
    assert bank.evaluate(say) == "[12]"
    bank.write("dice.lua", dice := dice.replace("/roll", "/dice"))
    assert bank.command("reload")[0] == 0
    assert bank.evaluate(say + say.replace("roll", "dice")) == "[null]\n[12]"
    bank.write("dice.lua", dice.replace("word =", "file = io.open 'dice.lua', word ="))
    assert bank.command("reload")[0] == 0
    bank.write("dice.lua", dice.replace("word =", "file = io.open 'main.lua', word ="))
    status, report = bank.command("reload")
    assert status == 1 and "file would stay as it is, even if the edit is to it" in report


def test_handler_timeout_does_not_cut_a_long_reload_short(skyloom):
    bank = Bank(skyloom, config="handler_timeout = 1", flags=["--watch"])
    os.mkfifo(bank.folder / "slow")
    bank.write("main.lua", BANK.replace("RATE = 1", 'RATE = io.open("slow"):read "n"'))
    bank.node.wait_for_log("may be in an endless loop")
    # Each of the reload's two phases reads a number.
    with open(bank.folder / "slow", "r+b", buffering=0) as pipe:
        wait_until(lambda: pipe.write(b"2 ") and "RATE: 1 -> 2" in bank.node.log())
    assert "is interrupted" not in bank.node.log()


def test_an_open_room_gets_new_rules_and_refuses_mistyped_ones(skyloom):
    duel = """local STEP, ticks = 0, 0
        local duel = { calls = {} }
        function duel.on_tick(room) ticks, room.state.score = ticks + 1, (room.state.score or 0) + STEP end
        return duel"""
    room_game = RoomGame(skyloom)
    skyloom.write("duel.lua", duel)
    room = room_game.start(watch=True).create("duel")
    player = room_game.seat(room)
    duel = duel.replace("= 0, 0", "= 7, 0").replace("calls = {}", "calls = { ticks = function() return ticks end }")
    skyloom.write("duel.lua", duel)
    assert next_frame(player)["change"]["0"]["score"] % 7 == 0
    assert room_game.rooms('call(args.room, "ticks")', room=room["id"]) > 0
    skyloom.write("duel.lua", duel.replace("on_tick", "on_tock"))
    room_game.node.wait_for_log('nothing has changed.*\n.*has no option "on_tock"')


def test_a_reload_reaches_the_code_and_the_data_that_entities_hold(skyloom):
    zoo = """local ORC = { hp = 1 }
        local function think(orc) orc.mood = "calm" end
        local zoo = { calls = {} }
        function zoo.on_create(room) room:spawn { kind = ORC, _think = think } end
        function zoo.calls.think(room) room.entities[1]:_think() end
        return zoo"""
    room_game = RoomGame(skyloom)
    skyloom.write("zoo.lua", zoo)
    room = room_game.start(watch=True).create("zoo")
    player = room_game.seat(room)
    skyloom.write("zoo.lua", zoo.replace("hp = 1", "hp = 2").replace("calm", "angry"))
    assert next_frame(player) == {"change": {"1": {"kind": {"hp": 2}}}}
    room_game.rooms('call(args.room, "think")', room=room["id"])
    assert next_frame(player) == {"change": {"1": {"mood": "angry"}}}


def test_a_difference_is_refused_unless_forced_and_the_watcher_applies_it_with_a_warning(skyloom):
    edited = BANK.replace("RATE = 1", "RATE = 2").replace('skynet.error "', 'skynet.timeout(9, print) skynet.error "')
    bank = Bank(skyloom)
    bank.write("main.lua", edited)
    status, output = bank.command("reload")
    assert status == 1 and "differs: main.lua:8: the new call to skynet.timeout is not made" in output
    assert bank.evaluate("RATE") == "1"
    status, output = bank.command("reload", "--force")
    assert status == 0 and "DIFFERS FROM A RESTARTED ONE" in output
    assert bank.evaluate("RATE") == "2"

    watched = Bank(skyloom, folder="watched", flags=["--watch"])
    watched.write("main.lua", edited)
    watched.node.wait_for_log("DIFFERS FROM A RESTARTED ONE")
    assert watched.evaluate("RATE") == "2"


def test_a_file_that_no_service_has_loaded_is_compiled(skyloom):
    bank = Bank(skyloom)
    bank.write("rooms/duel.lua", "return { on_tick = }")
    bank.write("main.lua", BANK.replace("RATE = 1", "RATE = 2"))
    status, output = bank.command("reload")
    assert status == 1 and "rooms/duel.lua:1: unexpected symbol" in output
    assert bank.evaluate("RATE") == "1"
    bank.write("rooms/duel.lua", "return {}")
    assert bank.command("reload")[0] == 0


def test_the_watcher_reloads_data_files_and_designers_tables(skyloom):
    bank = Bank(skyloom, flags=["--watch"])
    bank.write("fee.txt", "1")
    bank.write("rates.csv", "id,rate\nann,10\n")
    table = 'require "skyloom.tables".load("rates.csv", { key = "id", columns = { id = "string", rate = "integer" } })'
    bank.write("main.lua", BANK.replace("RATE = 1", f'RATE = io.open "fee.txt":read "n" + {table}.ann.rate'))
    bank.node.wait_for_log("RATE: 1 -> 11")
    bank.write("fee.txt", "2")
    bank.node.wait_for_log("RATE: 11 -> 12")
    bank.write("rates.csv", "id,rate\nann,many\n")
    bank.node.wait_for_log('rates.csv.* row 2.*"many"')
    bank.write("rates.csv", "id,rate\nann,20\n")
    bank.node.wait_for_log("RATE: 12 -> 22")
