"""Game code that waits for ever in a player's queue."""

import signal

import pytest

from harness import code_of
from services.game import expect_gift, expect_state, lua, start_lua

HANG = """
local function hang(player, where)
	if player.hangs_in ~= where then return end
	player.hangs_in, player.state.gold = nil, player.state.gold - 1
	player:post(1, "gift", { amount = 1 })
	-- A call may be running, so it is a commit point when it is ended. A plain wait is none.
	if where == "mail" then skynet.wait() else chat("await", "never") end
end
function command.hang(player) player.hangs_in = "command" hang(player, "command") end
function mail.curse(player) hang(player, "mail") end
"""


def impatient(game):
    """Only a wait that never ends may be taken for stuck, however slow the machine, so the hooks do not wait."""
    game.edit('chat("join", player.id)', "player.logins = (player.logins or 0) + 1").options("agents = 1")
    game.edit('chat("leave", player.id)', 'hang(player, "on_logout")').add(HANG)
    return game.edit("mail = mail,", "mail = mail, stuck_timeout = 0.001,")


def wait_for_warning(game, player, what):
    return game.node.wait_for_log(
        rf'WARN a player is held up at="\S*player\.lua:\d+ < .* {what} player={player.id} seconds=\d+'
    )


def test_it_is_logged_and_ends_as_if_it_had_raised_when_it_holds_up_a_logout_a_login_or_a_shutdown(game):
    first = impatient(game).start().guest()
    leaver, doubled, kicked, cursed, parting, last = players = [game.guest() for _ in range(6)]
    for player in players:
        lua(player, "player.state.gold = 3")
    for player in leaver, doubled, kicked, last:
        player.send(player.request("hang"), player.request("dig"))
    lua(
        cursed,
        'player.hangs_in = "mail" player:post(player.id, "curse") player:post(player.id, "gift", { amount = 1 })',
    )
    lua(parting, 'player.hangs_in = "on_logout"')
    parting.send(parting.request("sys.logout"))

    assert [code_of(reply) for reply in parting.until_closed()] == ["ok"]
    game.node.wait_for_log(f"ERROR ending what holds up a player.* hook=on_logout player={parting.id} ")
    for player in leaver, doubled, kicked, last:
        wait_for_warning(game, player, "command=hang")
    wait_for_warning(game, cursed, "mail=curse")

    leaver.send(leaver.request("sys.logout"))
    assert [code_of(reply) for reply in leaver.until_closed()] == ["internal", "unavailable", "ok"]
    lua(first, 'gateway.kick(args.id, "stuck")', id=kicked.id)
    assert lua(game.again(doubled), "return { player.state.gold, player.logins }") == [2, 1]
    expect_gift(game.again(cursed), 1, cursed, 1)
    for player in leaver, kicked, parting:
        expect_state(game.again(player), 2)

    game.node.signal(signal.SIGTERM)
    assert game.node.exit_status() == 0
    game.restart()
    assert [game.again(player).call("look")["gold"] for player in (first, doubled, cursed, last)] == [5, 2, 4, 2]


def test_ending_a_stuck_letter_answers_no_earlier_command_again(game):
    sender, cursed = impatient(game).start().guest(), game.guest()
    lua(cursed, 'player.hangs_in = "mail"')
    lua(sender, 'skynet.timeout(1, function() player:post(args.to, "curse") end)', to=cursed.id)
    wait_for_warning(game, cursed, "mail=curse")
    cursed.send(cursed.request("sys.logout"))
    assert [code_of(reply) for reply in cursed.until_closed()] == ["ok"]
    assert "answered already" not in game.node.log()


def test_what_earlier_commands_did_is_kept_and_its_own_and_its_timers_changes_are_undone(game):
    impatient(game).add("""function command.earn(player, args)
        player.state.gold = player.state.gold + 1
        if not args.hang then return end
        skynet.timeout(1, function() player.state.items.lamp = 1 skynet.error "granted" end)
        skynet.wait()
    end""")
    player = game.start().guest()
    player.send(player.request("earn"), player.request("earn"), player.request("earn", hang=True))
    game.node.wait_for_log("granted")
    expect_state(game.again(player), 2)


@pytest.mark.parametrize(
    "wait",
    [
        "player:save()",
        "skynet.fork(player.save, player) player:save()",
        'db.set("paid", true)',
        'coroutine.wrap(db.set)("paid", true)',
        'require("skyloom.mail").post(player.id, "gift", { amount = 0 }, "receipt")',
    ],
)
def test_a_wait_for_the_database_is_never_ended(game, wait):
    player = impatient(game).start(database_timeout=60).guest()
    witness = game.guest()
    with game.locked():
        announce = 'skynet.timeout(1, function() skynet.error "paying" end)'
        start_lua(player, f"player.state.gold = 1 {announce} {wait} player.state.items.lamp = 1")
        game.node.wait_for_log("paying")
        lua(witness, 'gateway.kick(args.id, "now")', id=player.id)
        player.until_closed()
        lua(witness, 'skynet.call("skyloom.gateway", "debug", "PING")')
    expect_state(game.again(player), 1, lamp=1)


def test_a_save_whose_coroutine_is_killed_leaves_saves_working(game):
    player, other = game.options("agents = 1").start(database_timeout=60).guest(), game.guest()
    with game.locked():
        lua(player, "saver = skynet.fork(function() player.state.gold = 3 player:save() end)")
        assert lua(other, "return { skynet.killthread(saver) ~= nil }") == [True]
    lua(player, "player.state.items.lamp = 1 player:save()")
    game.crash()
    expect_state(game.again(player), 3, lamp=1)


def test_a_shutdown_ends_it_in_time_to_save_whatever_the_timeout(game):
    game.edit('chat("leave", player.id)', 'hang(player, "on_logout")').add(HANG)
    player = game.start(shutdown_timeout=8).guest()
    start_lua(
        player, 'player.state.gold, player.hangs_in = 3, "on_logout" player:push("hanging") player:save() skynet.wait()'
    )
    player.push()
    game.node.signal(signal.SIGTERM)
    assert game.node.exit_status() == 0
    game.restart()
    assert game.again(player).call("look")["gold"] == 3  # with the gift that `hang` posts


def post_chores(player, count):
    lua(player, f'for _ = 1, {count} do player:post(player.id, "chore") end')


def test_no_further_letter_begins_ahead_of_what_a_stuck_one_held_up(game):
    impatient(game).add("function mail.chore() skynet.wait() end")
    player = game.start().guest()
    post_chores(player, 3)
    game.node.wait_for_log("WARN a player is held up .* mail=chore")
    player.send(player.request("sys.logout"))
    player.until_closed()
    game.node.stop()
    assert game.node.log().count("ending what holds up a player") == 1


def test_no_further_letter_begins_in_a_shutdown_and_none_is_lost(game):
    game.add("""function mail.chore(player)
        player:push("working")
        if skynet.getenv "slow" then skynet.sleep(50) end
        player.state.gold = player.state.gold + 1
    end""")
    player = game.start(slow=True, shutdown_timeout=10).guest()
    post_chores(player, 100)
    player.push()
    game.node.signal(signal.SIGTERM)
    assert game.node.exit_status() == 0
    assert "ending what holds up a player" not in game.node.log()
    expect_state(game.start().again(player), 100)


def test_a_second_login_ends_an_on_login_that_is_stuck(game):
    hook = 'player.state.gold = 3 player:push("hanging") player:save() player.state.gold = 9 skynet.wait()'
    player = impatient(game).edit("player.logins = (player.logins or 0) + 1", hook).start().node.player()
    player.enter("sys.guest")
    player.push()
    expect_state(game.again(player), 3)
    game.node.wait_for_log(f"ERROR ending what holds up a player.* hook=on_login player={player.id} ")


def test_stuck_timeout_must_be_above_zero(game):
    game.edit("mail = mail,", "mail = mail, stuck_timeout = 0,").refuse_to_start('"stuck_timeout" must be above 0')
