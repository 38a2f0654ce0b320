"""How an agent runs commands, and what becomes of its players when it ends."""

import json
import os
import signal

import pytest

from harness import code_of, expect_same, wait_until
from services.game import dig, expect_state, lua, start_lua


def test_a_waiting_command_holds_up_its_own_player_alone(game):
    slow, other = game.options("agents = 1").start().guest(), game.guest()
    start_lua(slow, 'chat("await", "go") player.state.gold = 10')
    slow.send(slow.request("dig"))
    assert dig(other, 3) == 3
    lua(other, 'chat("signal", "go")')
    assert [slow.reply()["result"] for _ in range(2)] == [None, {"gold": 11}]


@pytest.mark.parametrize("thread", [3, None])
def test_players_are_spread_over_one_agent_for_each_worker(game, thread):
    workers = thread or len(os.sched_getaffinity(0))
    game.start(thread=thread)
    assert len({lua(game.guest(), "return skynet.self()") for _ in range(2 * workers)}) == workers


def test_an_error_is_logged_but_not_told(game):
    game.add('function command.explode(player) player.state.gold = 5 error("the powder is wet") end')
    player = game.start().guest()
    reply = json.dumps(player.expect_error("internal", "explode"))
    assert "powder" not in reply and "player.lua" not in reply
    game.node.wait_for_log(r"player\.lua:\d+: the powder is wet\n.*traceback")
    assert dig(player) == 1


@pytest.mark.parametrize(
    ("code", "logged"),
    [
        ("return { ratio = 0/0 }", r"result\.ratio is NaN"),
        (r'return { "\xff" }', r"result\[1\] is not UTF-8"),
        ("return { on = print }", r"result\.on is a function"),
        (r'agent.refuse("no", "\xff")', "must be UTF-8"),
        ("error({ code = 5 })", "failed: {code = 5}"),
    ],
)
def test_an_answer_that_json_cannot_hold_is_internal(game, code, logged):
    player = game.start().guest()
    player.expect_error("internal", "lua", code=code)
    game.node.wait_for_log(logged)
    assert dig(player) == 1


def test_arguments_come_back_as_they_were_sent(game):
    value = {"empty": [], "none": {}, "list": [1, 2.0, "3", [[]]], "max": 2**63 - 1, "real": 0.1 + 0.2, "no": False}
    expect_same(lua(game.start().guest(), "return args.value", value=value), value)


def test_a_hook_that_raises_is_logged_and_the_player_plays_and_is_saved(game):
    game.edit('chat("join", player.id)', 'error "no way in"').edit('chat("leave", player.id)', 'error "no way out"')
    player = game.start().guest()
    dig(player, 2)
    player.logout()
    game.node.wait_for_log(r"(?s)on_login failed for player 1: .*no way in.*on_logout failed .*no way out")
    expect_state(game.again(player), 2)


def test_when_an_agent_dies_its_clients_are_closed_and_can_come_back(game):
    victim, other = game.options("agents = 2").start().guest(), game.guest()
    address = lua(victim, "player.state.gold = 3 player:save() return skynet.self()")
    start_lua(victim, 'chat("signal", "running") player.state.gold = 99 chat("await", "never")')
    victim.send(victim.request("dig")).call("sys.ping")
    lua(other, 'chat("await", "running") require "skynet.manager" skynet.kill(args.address)', address=address)
    replies = sorted(victim.until_closed(), key=lambda reply: reply["id"])
    # The second request may still be in the mailbox, which is emptied in its own time.
    assert [code_of(reply) for reply in replies] in (["internal"], ["internal", "unavailable"])
    game.node.wait_for_log("has ended; its players go back to their last save")
    expect_state(game.resume(victim, seq=0, replayed=False), 3)
    assert dig(other) == 1
    game.node.stop()


def test_an_agent_can_use_sockets_of_its_own(game):
    code = """local socket = require "skynet.socket"
        socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port3")), function(id)
            socket.start(id)
            socket.write(id, socket.readline(id):upper())
        end)"""
    player = game.start().guest()
    lua(player, code)
    assert game.node.connect(game.node.port3).send(b"hello\n").read(5) == b"HELLO"
    assert dig(player) == 1


def test_a_shutdown_lets_the_running_command_end_and_refuses_those_behind_it(game):
    game.edit('chat("leave", player.id)', 'chat("signal", "stopping")').options("agents = 1")
    busy, _idle = game.start().guest(), game.guest()
    start_lua(busy, 'player:push("running") player:save() chat("await", "stopping") player.state.gold = 7')
    busy.send(busy.request("dig")).call("sys.ping")
    busy.push()
    game.node.stop()
    assert [code_of(reply) for reply in busy.until_closed()] == ["ok", "unavailable"]
    game.restart()
    expect_state(game.again(busy), 7)


def test_a_command_that_never_ends_fails_the_shutdown_but_not_the_others_saves(game):
    game.edit('chat("leave", player.id)', "player.state.note = player.parting")
    stuck, other = game.options("agents = 1").start().guest(), game.guest()
    start_lua(stuck, 'player:push("running") player:save() chat("await", "never")')
    stuck.push()
    lua(other, 'player.parting = "last words"')
    game.node.signal(signal.SIGTERM)
    game.wait_for_save(other, "last words")
    assert game.node.running()


def test_a_player_that_has_logged_out_is_let_go_and_cannot_save(game):
    game.options("agents = 1").add('kept = setmetatable({}, { __mode = "v" })')
    gone, held, other = game.start().guest(), game.guest(), game.guest()
    lua(gone, "kept.gone = player")
    lua(held, "held = player")
    gone.logout()
    held.logout()
    assert "has logged out" in lua(other, "return select(2, pcall(held.save, held))")
    wait_until(lambda: lua(other, "collectgarbage() return kept.gone == nil"), "the player to be collected")


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("mail = mail", "mails = mail", 'agent.start has no option "mails"'),
        ("commands = command", 'commands = { ["sys.ping"] = print }', 'cannot define the command "sys.ping"'),
        ("items = {} }", "items = { print } }", "state.items[1] is a function"),
    ],
)
def test_a_bad_option_ends_the_start_and_is_named(game, old, new, text):
    game.edit(old, new).refuse_to_start(text)


def test_an_agent_with_a_large_heap_collects_in_steps(game):
    player = game.options("agents = 1").start().guest()
    assert lua(player, 'return collectgarbage "generational"') == "generational"
    lua(player, 'player.ballast = ("x"):rep(9 << 20)')
    assert lua(game.guest(), 'return collectgarbage "incremental"') == "incremental"


def test_saves_go_on_after_the_agent_has_run_out_of_memory(game):
    game.edit("local GOLD_PER_DIG", "skynet.memlimit(4 << 20)\nlocal GOLD_PER_DIG")
    player = game.start().guest()
    # The agent's upkeep is due before this timer, and no memory is free until then.
    hog = """player.state.early = true
        skynet.fork(function()
            local links = {}
            pcall(function() while true do links = { links } end end)
            skynet.sleep(150)
            links = nil
            player.state.late = true
        end)"""
    lua(player, hog)
    game.wait_for_save(player, "late")
    game.node.wait_for_log("not enough memory")
