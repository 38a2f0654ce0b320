"""Logins that come all at once, or in the middle of something."""

from collections import Counter

import pytest

from harness import code_of
from services.game import PASSWORD, dig, expect_kicked, expect_state, lua, start_lua
from services.gateway.visitors import BEHIND_A_PROXY, limited, on_start, visitor

SLOW_IDENTITY = """gateway.identity("club", function(proof)
    local chat = skynet.uniqueservice "chat"
    skynet.call(chat, "lua", "signal", proof)
    if proof == "slow" then skynet.call(chat, "lua", "await", "go") end
    return "member 1"
end)"""


def slow_down(game, event):
    """Gives the database some work to do at each such statement."""
    game.sql(f"CREATE TRIGGER slow BEFORE {event} BEGIN SELECT length(randomblob(20000000)); END")


def rush(players, cmd, **args):
    for player in players:
        player.send(player.request(cmd, **args))
    return players


def test_a_slow_login_does_not_take_the_player_from_one_that_was_asked_for_later(game):
    other = on_start(game, SLOW_IDENTITY).log_hooks().start().guest()
    [first] = rush([game.node.player()], "sys.login_with", provider="club", proof="slow")
    lua(other, 'chat("await", "slow")')
    second = game.enter("sys.login_with", False, provider="club", proof="quick")
    lua(other, 'chat("signal", "go")')
    assert first.reply()["result"]["player"] == second.id
    expect_kicked(first)
    assert dig(second) == 1
    second.logout()
    game.node.wait_for_log(f"hook: out {second.id}")


def test_a_takeover_during_the_load_loads_once(game):
    player = game.start().guest()
    dig(player, 3)
    player.logout()
    slow_down(game, "UPDATE OF epoch ON skyloom_saves")
    rivals = rush([game.node.player(), game.node.player()], "sys.resume", token=player.token)
    assert [code_of(rival.reply()) for rival in rivals] == ["ok", "ok"]
    expect_kicked(rivals[0])
    expect_state(rivals[1], 3)
    assert game.sql("SELECT epoch FROM skyloom_saves") == [(2,)]


def test_a_takeover_during_on_login_waits_for_it_and_does_not_repeat_it(game):
    pause = 'if player.id == 2 then chat("await", "go") player.state.gold = player.state.gold + 5 end'
    other = game.edit('chat("join", player.id)', pause).start().guest()
    first, second = game.node.guest(), game.node.player()
    second.enter("sys.resume", token=first.token)
    expect_kicked(first)
    rush([second], "dig")
    lua(other, 'chat("signal", "go")')
    assert second.reply()["result"] == {"gold": 6}


@pytest.mark.parametrize("leaving", [False, True])
def test_a_takeover_during_a_save_loses_nothing(game, leaving):
    first, other = game.start().guest(), game.guest()
    slow_down(game, "UPDATE OF changes ON skyloom_saves")
    start_lua(first, 'player.state.gold = 7 chat("signal", "saving")' + ("" if leaving else " player:save()"))
    if leaving:
        rush([first], "sys.logout")
    lua(other, 'chat("await", "saving")')
    second = game.again(first)
    first.until_closed()
    second.call("buy", item="lamp")
    game.crash()
    expect_state(game.again(first), 4, lamp=1)


def test_a_players_save_and_resume_go_ahead_of_a_storm_of_new_guests(game):
    player = limited(game, logins_at_once=1, queue_timeout=600).start().guest()
    dig(player, 3)
    slow_down(game, "INSERT ON skyloom_players")
    rush([game.node.player(tcp=True) for _ in range(300)], "sys.guest")
    game.resume(player, seq=0, replayed=True).call("buy", item="lamp")
    assert game.sql("SELECT count(*) FROM skyloom_players")[0][0] < 150


@pytest.mark.parametrize("limits", [{"logins_waiting": 1}, {"queue_timeout": 0.001}])
def test_logins_that_cannot_wait_are_refused_and_make_no_account(game, limits):
    limited(game, logins_at_once=1, **limits).start()
    slow_down(game, "INSERT ON skyloom_players")
    crowd = rush([game.node.player(tcp=True) for _ in range(30)], "sys.guest")
    codes = Counter(code_of(player.reply()) for player in crowd)
    assert set(codes) == {"ok", "rate_limited"}
    assert game.sql("SELECT count(*) FROM skyloom_players") == [(codes["ok"],)]
    game.guest()


def test_one_address_cannot_fill_the_queue_of_passwords(game):
    limited(game, passwords_waiting=5).options(BEHIND_A_PROXY).start().register("alice")
    crowd = [visitor(game, "192.0.2.1") for _ in range(40)]
    for number, each in enumerate(crowd):
        rush([each], "sys.login", name=f"name {number}", password="a guess")
    visitor(game, "192.0.2.2").enter("sys.login", name="alice", password=PASSWORD)
    assert {code_of(each.reply()) for each in crowd} == {"bad_credentials", "rate_limited"}
