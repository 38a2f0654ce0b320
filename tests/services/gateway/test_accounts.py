"""Linking, passwords, tokens, bans, and the throttles on them."""

from collections import Counter

import pytest

from harness import code_of, expect_same
from services.game import PASSWORD, dig, expect_state, lua
from services.gateway.visitors import BEHIND_A_PROXY, limited, visitor

DAY_MS = 86_400_000


def expect_notice(player, **data):
    expect_same(player.until_closed()[-1], {"push": "sys.kicked", "data": data})


def code_for(game, address, cmd, **args):
    return code_of(visitor(game, address).ask(cmd, **args))


def test_a_guest_becomes_a_named_account_and_keeps_its_state(game):
    guest = game.start().guest()
    game.register("bob")
    dig(guest, 2)
    game.node.player().expect_error("not_logged_in", "sys.link", name="alice", password=PASSWORD)
    guest.expect_error("bad_request", "sys.link", name="alice")
    guest.expect_error("bad_request", "sys.change_password", password=PASSWORD, new_password="new")
    guest.expect_error("name_taken", "sys.link", name="bob", password=PASSWORD)
    link = guest.request("sys.link", name="alice", password=PASSWORD)
    assert code_of(guest.send(link).reply()) == "ok"
    guest = game.resume(guest, seq=0, replayed=True)
    assert code_of(guest.send(link).reply()) == "ok", "sent again, it gets its first reply"
    guest.expect_error("already_linked", "sys.link", name="carol", password=PASSWORD)
    alice = game.login("alice")
    assert alice.id == guest.id
    expect_state(alice, 2)


def test_a_new_password_revokes_the_old_one_and_every_other_token(game):
    elsewhere = game.start().register("alice")
    alice, stranger = game.login("alice"), game.node.player()
    alice.expect_error("bad_credentials", "sys.change_password", password="wrong", new_password="new")
    alice.expect_error("bad_request", "sys.change_password", password=PASSWORD, new_password="")
    alice.call("sys.change_password", password=PASSWORD, new_password="new")
    assert dig(alice) == 1
    stranger.expect_error("bad_token", "sys.resume", token=elsewhere.token)
    stranger.expect_error("bad_credentials", "sys.login", name="alice", password=PASSWORD)
    assert game.again(alice).id == stranger.enter("sys.login", name="alice", password="new")["player"]


def test_a_token_expires_only_when_it_has_long_been_unused(game):
    used, unused = limited(game, token_seconds=10 * 86400).start().guest(), game.guest()
    unused.logout()
    for _ in range(2):
        used.logout()
        game.sql("UPDATE skyloom_tokens SET used_at = used_at - ?", 6 * DAY_MS)
        used = game.again(used)
    game.node.player().expect_error("bad_token", "sys.resume", token=unused.token)


def test_a_revoked_token_neither_logs_in_nor_resumes(game):
    alice, admin = game.start().register("alice"), game.guest()
    lua(admin, "gateway.revoke(args.id)", id=alice.id)
    expect_notice(alice, reason="revoked")
    game.node.player().expect_error("bad_token", "sys.resume", token=alice.token, session=alice.session)
    assert game.login("alice").id == alice.id


def test_a_kicked_player_is_logged_out_and_may_come_back(game):
    player, admin = game.log_hooks().start().guest(), game.guest()
    lua(admin, 'gateway.kick(args.id, "idle too long") gateway.kick(999, "nobody")', id=player.id)
    expect_notice(player, reason="kicked", message="idle too long")
    game.node.wait_for_log(f"hook: out {player.id}")
    game.resume(player, seq=0, replayed=False)


def test_a_ban_closes_every_way_in_across_a_restart_until_it_is_lifted(game):
    alice, admin = game.start().register("alice"), game.guest()
    dig(alice)
    code = 'return { gateway.ban(args.id, "作弊"), gateway.ban(999, "nobody") }'
    assert lua(admin, code, id=alice.id) == [True, False]
    expect_notice(alice, reason="banned", message="作弊")
    game.node.player().expect_error("banned", "sys.resume", token=alice.token, session=alice.session)
    game.restart()
    stranger = game.node.player()
    stranger.expect_error("bad_credentials", "sys.login", name="alice", password="wrong")
    assert stranger.expect_error("banned", "sys.login", name="alice", password=PASSWORD)["error"]["message"] == "作弊"
    assert lua(game.again(admin), "return gateway.unban(args.id)", id=alice.id) is True
    expect_state(game.again(alice), 1)


def test_a_command_can_ban_its_own_player_for_a_time(game):
    player = game.start().guest()
    player.send(player.request("lua", code='gateway.ban(player.id, "cool off", 3600)'))
    expect_notice(player, reason="banned", message="cool off")
    for minutes, code in (50, "banned"), (10, "ok"):
        game.sql("UPDATE skyloom_players SET banned_until = banned_until - ?", minutes * 60_000)
        assert code_of(game.node.player().ask("sys.resume", token=player.token)) == code


@pytest.mark.parametrize("call", ['kick(player.id, "cheat")', 'ban(player.id, "cheat")', "revoke(player.id)"])
def test_the_requests_behind_a_kick_do_not_run(game, call):
    alice, admin = game.start().register("alice"), game.guest()
    caught = alice.request("lua", code=f'chat("await", "go") gateway.{call} player.state.gold = 100')
    alice.send(caught, *[alice.request("dig") for _ in range(20)]).call("sys.ping")
    lua(admin, 'chat("signal", "go")')
    alice.until_closed()
    lua(admin, "gateway.unban(args.id)", id=alice.id)
    assert dig(game.login("alice")) == 101


def test_a_ban_catches_a_login_that_has_already_passed_the_database(game):
    game.edit('chat("leave", player.id)', 'chat("signal", "leaving") chat("await", "go")')
    first, admin, second = game.start().guest(), game.guest(), game.node.player()
    first.send(first.request("sys.logout"))
    lua(admin, 'chat("await", "leaving")')
    second.send(second.request("sys.resume", token=first.token))
    game.guest()  # logins go through the database in order, so the second one now waits for the logout
    lua(admin, 'gateway.ban(args.id, "cheat") chat("signal", "go")', id=first.id)
    assert code_of(second.reply()) in ("unavailable", "banned")
    second.expect_error("banned", "sys.resume", token=first.token)


def test_guesses_at_one_name_are_throttled_from_all_addresses_but_its_token_still_works(game):
    alice = limited(game, guesses_per_name=2).options(BEHIND_A_PROXY).start().register("alice")
    for _ in range(3):
        alice = game.login("alice")  # right guesses do not count
    guessers = [visitor(game, f"192.0.2.{number}") for number in range(6)]
    for guesser in guessers:
        guesser.send(guesser.request("sys.login", name="alice", password="wrong"))
    assert Counter(code_of(guesser.reply()) for guesser in guessers) == {"bad_credentials": 2, "rate_limited": 4}
    refusal = guessers[0].expect_error("rate_limited", "sys.login", name="alice", password=PASSWORD)
    assert "guesses_per_name; try again in" in refusal["error"]["message"]
    alice.expect_error("rate_limited", "sys.change_password", password="wrong", new_password="new")
    guessers[0].expect_error("bad_credentials", "sys.login", name="bob", password="wrong")
    assert game.again(alice).id == alice.id


def test_guesses_from_one_address_are_throttled_at_all_names(game):
    limited(game, guesses_per_address=2).options(BEHIND_A_PROXY).start().register("alice")
    codes = [code_for(game, "192.0.2.1", "sys.login", name=name, password="wrong") for name in "abc"]
    assert codes == ["bad_credentials", "bad_credentials", "rate_limited"]
    assert code_for(game, "192.0.2.2", "sys.login", name="alice", password=PASSWORD) == "ok"


def test_new_accounts_are_throttled_by_address_and_only_those_made_count(game):
    limited(game, accounts_per_address=2).options(BEHIND_A_PROXY).start()
    game.sql("CREATE TRIGGER outage BEFORE INSERT ON skyloom_players BEGIN SELECT raise(ABORT, 'down'); END")
    assert [code_for(game, "192.0.2.1", "sys.guest") for _ in range(3)] == ["unavailable"] * 3
    game.sql("DROP TRIGGER outage")
    assert code_for(game, "192.0.2.1", "sys.register", name="alice", password=PASSWORD) == "ok"
    assert [code_for(game, "192.0.2.1", "sys.guest") for _ in range(2)] == ["ok", "rate_limited"]
    assert code_for(game, "192.0.2.1", "sys.register", name="bob", password=PASSWORD) == "rate_limited"
    assert code_for(game, "192.0.2.1", "sys.login", name="alice", password=PASSWORD) == "ok"
    assert code_for(game, "192.0.2.2", "sys.guest") == "ok"


def test_a_throttle_lets_go_in_time(game):
    limited(game, accounts_per_address=1, throttle_seconds=0.3).start()
    for _ in range(3):
        player = game.node.player()
        game.node.wait_until(lambda player=player: player.ask("sys.guest")["ok"], "a new guest")
