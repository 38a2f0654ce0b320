"""The hooks of `agent.start`, each of which is a transaction or a part of one."""

import pytest

from harness import expect_same
from services.game import dig, expect_state, lua
from services.players.market import expect_effects, fail, option

NOTES = """
notes = {}
local function note(word)
	return function(player)
		player.state.last = "hook " .. word
		table.insert(notes, word)
	end
end
"""


def test_before_command_is_a_part_of_each_command(market):
    hook = """before_command = function(player, name, args)
        player.state.items[name] = (player.state.items[name] or 0) + (args.times or 0)
        if args.banned then agent.refuse "banned" end
    end, arguments = { dig = { times = "integer", banned = { type = "boolean", optional = true } } }"""
    player = option(market, hook).start().guest()
    player.call("dig", times=1)
    player.expect_error("banned", "dig", times=10, banned=True)
    player.expect_error("too_poor", "buy", item="rope", times=10)
    player.expect_error("unknown_command", "fly")
    assert not player.ask("dig", times=0.5)["ok"]
    expect_state(player, 1, dig=1, look=0)


def test_on_disconnect_and_on_reconnect_follow_the_sessions_connection(market):
    option(market.add(NOTES), 'on_disconnect = note "disconnect", on_reconnect = note "reconnect"')
    player = market.start().guest()
    player.drop()
    market.wait_for_save(player, "hook disconnect")
    player = market.resume(player, seq=0, replayed=True)
    assert lua(player, "return notes") == ["disconnect", "reconnect"]

    player = market.again(market.resume(player, seq=0, replayed=True))
    assert lua(player, "return notes") == ["disconnect", "reconnect"], "the connection was never lost"

    witness = market.guest()
    player.drop()
    lua(witness, "while #notes < 3 do skynet.sleep(1) end")
    market.again(player).logout()
    assert lua(witness, "return notes") == ["disconnect", "reconnect"] * 2


def test_on_logout_follows_on_disconnect_when_the_grace_runs_out(market):
    option(market.add(NOTES), 'on_disconnect = note "disconnect", on_reconnect = note "reconnect"')
    market.edit("on_logout = function(player)  end", 'on_logout = note "logout"').options("grace = 0.05")
    player = market.start().guest()
    player.drop()
    market.wait_for_save(player, "hook logout")
    assert lua(market.again(player), "return notes") == ["disconnect", "logout"]


def test_a_hook_that_raises_has_no_effect_and_play_goes_on(market):
    market.add('local function misfire(player) affect(player, 1) error "misfired" end')
    market.edit('gateway.join(player.id, "all")', 'gateway.join(player.id, "all") misfire(player)')
    market.edit("on_logout = function(player)  end", "on_logout = misfire")
    player = option(market, "on_disconnect = misfire, on_reconnect = misfire").start().guest()
    player.drop()
    market.node.wait_for_log("on_disconnect failed for player 1: .*misfired")
    market.resume(player, seq=0, replayed=True).logout()
    for hook in "on_login", "on_reconnect", "on_logout":
        market.node.wait_for_log(f"{hook} failed for player 1: .*misfired")
    expect_effects(market.again(player))


def test_a_letter_to_player_0_comes_back_and_does_not_reach_the_leaderboards(market):
    option(market, 'on_returned = function(player, ...) player:push("back", { ... }) end')
    player = market.start().guest()
    lua(player, 'board:count() player:post(0, "score", 7)')
    player.expect_push("back", 1, ["score", 7, 0])
    assert market.sql("SELECT * FROM skyloom_mail") == []


def test_an_undo_leaves_the_players_own_fields_as_they_are(market):
    player = market.start().guest()
    fail(player, 'player.tries = 1 earn(player, 1) agent.refuse "no"', "no")
    expect_same([lua(player, "return player.tries"), dig(player)], [1, 1])


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ('write_behind = { "dig" }', '"write_behind" is a set of commands'),
        ("write_behind = { fly = true }", '"write_behind" names "fly", which is no command'),
    ],
)
def test_write_behind_must_name_commands(market, text, refusal):
    option(market, text).refuse_to_start(refusal)
