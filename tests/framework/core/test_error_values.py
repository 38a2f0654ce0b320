"""What the log makes of an error that is a table, and what it remembers of each service's errors."""

import re

import pytest

from harness import code_of

HEAD = """local skynet, log, service = require "skynet.manager", require "skyloom.log", require "skyloom.service"
local function raise() error { code = 5 } end
"""
PLACES = {
    "start": "raise()",
    "fork": "skynet.fork(raise)",
    "timer": 'require "skyloom.timer".every(0.01, raise)',
    "queue": 'skynet.fork(require "skynet.queue"(), raise)',
    "caller": 'skynet.dispatch("lua", raise) print("told", pcall(skynet.call, skynet.self(), "lua"))',
    "log": "log.error(select(2, pcall(raise)))",
}


def start(skyloom, body, **keys):
    skyloom.write("main.lua", f"{HEAD}skynet.start(function() {body} end)")
    return skyloom.start("main", **keys)


@pytest.mark.parametrize("place", PLACES)
def test_a_table_shows_its_fields(skyloom, place):
    node = start(skyloom, PLACES[place])
    node.wait_for_log(("told.*" if place == "caller" else "") + r"\{code = 5\}")
    assert "table: 0x" not in node.log()


def test_so_it_does_from_a_command_a_hook_and_a_letter(skyloom):
    player = """require "skyloom.agent".start { on_login = raise, mail = { gift = raise }, commands = {
        buy = raise, give = function(player) player:post(player.id, "gift", {}) end } }"""
    skyloom.write("player.lua", HEAD + player)
    body = 'require "skyloom.gateway".open { agent = "player", listen = "ws://127.0.0.1:" .. skynet.getenv "port" }'
    node = start(skyloom, body).wait_for_port()
    guest = node.guest()
    assert guest.ask("give")["ok"]
    assert code_of(guest.ask("buy")) == "internal"
    for what in ("on_login failed", "a request of player", "letter"):
        node.wait_for_log(what + r".*: \{code = 5\}\nstack traceback:")


def test_any_table_is_shown_within_bounds_and_runs_no_code(skyloom):
    body = """local loop, long = setmetatable({}, { __pairs = error, __index = error }), {}
        loop.self = loop
        for n = 1, 1e5 do long[n] = n end
        skynet.fork(error, { "a", 0.5, long = long, loop = loop, ["two words"] = false, f = print })
        skynet.fork(error, setmetatable({}, { __tostring = function() return "its own words" end }))"""
    node = start(skyloom, body)
    node.wait_for_log("its own words")
    shown = '{"a", 0.5, ["two words"] = false, f = <function>, long = {1, 2, 3, 4, 5, 6, 7, 8, ...}, '
    assert shown + "loop = {self = {self = {...}}}}\n" in node.log()


def test_a_service_keeps_its_errors_whatever_the_others_log(skyloom):
    skyloom.write("mill.lua", HEAD + "service.start { commands = { fail = function(text) log.error(text) end } }")
    body = """local function show(name, address)
            for _, row in ipairs((select(3, service.call(".logger", "recent", address)))) do
                print("row", name, row.count, row.text)
            end
        end
        local first, second = skynet.newservice "mill", skynet.newservice "mill"
        for _ = 1, 2 do service.call(first, "fail", "no grain in 1") end
        service.call(second, "fail", "no grain in 2")
        for number = 1, 2100 do
            local other = skynet.newservice "mill"
            service.call(other, "fail", "no wind")
            skynet.kill(other)
            for _ = 1, 2 do skynet.error("twice", number) end
        end
        show("first", first) show("second", second) show("all", 0) skynet.abort()"""
    node = start(skyloom, body, logger="node.log")
    assert node.exit_status() == 0
    assert re.findall(r"^row\t(\w+)\t(\d+)\tERROR (.*)", node.log(), re.M) == [
        ("first", "2", "no grain in 1"),
        ("second", "1", "no grain in 2"),
        ("all", "2100", "no wind"),
        ("all", "3", "no grain in 2"),
    ]
