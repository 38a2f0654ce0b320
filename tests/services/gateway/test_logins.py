"""Who gets in, and when a login begins and ends."""

import re
import time

import pytest

from harness import code_of
from services.game import PASSWORD, dig, expect_kicked, expect_next_seq, expect_state, lua, start_lua


def hooks(game):
    """All that have run, once the server has stopped."""
    game.node.stop()
    return re.findall(r"hook: (\w+)", game.node.log())


def test_a_second_login_takes_over_the_live_player_and_runs_no_hook(game):
    first = game.log_hooks().start().register("alice")
    expect_next_seq(first, 1)
    dig(first, 4)
    second = game.login("alice", tcp=True)
    expect_kicked(first)
    expect_state(second, 4)
    expect_next_seq(second, 1)
    assert hooks(game) == ["in", "out"]


def test_a_takeover_is_answered_while_a_command_runs_and_its_requests_wait_their_turn(game):
    first, other = game.start().guest(), game.guest()
    start_lua(first, 'chat("signal", "running") chat("await", "go") player.state.gold = 10')
    lua(other, 'chat("await", "running")')
    second = game.node.player()
    second.enter("sys.resume", token=first.token)
    expect_kicked(first)
    second.send(second.request("dig"))
    lua(other, 'chat("signal", "go")')
    assert second.reply()["result"] == {"gold": 11}


def test_a_login_during_a_logout_gets_the_state_that_the_logout_leaves(game):
    pause = 'if player.state.gold == 1 then chat("signal", "leaving") chat("await", "go") player.state.gold = 7 end'
    game.log_hooks().edit('chat("leave", player.id)', f'chat("leave", player.id) {pause}')
    first, other = game.start().guest(), game.guest()
    dig(first)
    first.send(first.request("sys.logout"))
    lua(other, 'chat("await", "leaving")')
    second = game.node.player()
    second.send(second.request("sys.resume", token=first.token))
    lua(other, 'chat("signal", "go")')
    assert code_of(first.reply()) == code_of(second.reply()) == "ok"
    expect_state(second, 7)
    assert hooks(game) == ["in", "in", "out", "in", "out", "out"]


def test_of_many_logins_at_once_one_stays_and_no_command_is_lost(game):
    guest = game.log_hooks().start().guest()
    guest.logout()
    rivals = [game.node.player(tcp=index % 2 == 0) for index in range(20)]
    for rival in rivals:
        rival.send(rival.request("sys.resume", token=guest.token), rival.request("dig"))
    assert all(code_of(rival.reply()) == "ok" for rival in rivals)
    last = game.again(guest)
    heard = [rival.until_closed() for rival in rivals]
    assert all(messages[-1]["push"] == "sys.kicked" for messages in heard)
    golds = [messages[0]["result"]["gold"] for messages in heard if "id" in messages[0]]
    assert len(set(golds)) == len(golds) <= last.call("look")["gold"] <= len(rivals)
    assert hooks(game) == ["in", "out", "in", "out"]


def test_one_of_two_who_register_a_name_at_once_gets_it(game):
    rivals = [game.start().node.player(), game.node.player()]
    for rival in rivals:
        rival.send(rival.request("sys.register", name="张三", password=PASSWORD))
    assert sorted(code_of(rival.reply()) for rival in rivals) == ["name_taken", "ok"]
    assert game.sql("SELECT count(*) FROM skyloom_players") == [(1,)]


def test_a_registration_whose_player_cannot_be_loaded_does_not_claim_that_nothing_ran(game):
    game.start().sql("CREATE TRIGGER outage BEFORE INSERT ON skyloom_saves BEGIN SELECT raise(ABORT, 'down'); END")
    game.node.player().expect_error("unconfirmed", "sys.register", name="alice", password=PASSWORD)
    game.sql("DROP TRIGGER outage")
    expect_state(game.login("alice"), 0)


def test_a_dropped_login_ends_and_is_saved_after_the_grace_time(game):
    player = game.options("grace = 0.05").log_hooks().start().guest()
    dig(player, 2)
    player.drop()
    game.node.wait_for_log("hook: out")
    expect_state(game.resume(player, seq=0, replayed=False), 2)


def test_a_logout_revokes_an_accounts_token_but_not_a_guests(game):
    alice, guest = game.start().register("alice"), game.guest()
    elsewhere = game.login("alice")
    elsewhere.logout()
    guest.logout()
    game.node.player().expect_error("bad_token", "sys.resume", token=elsewhere.token)
    assert [game.again(alice).id, game.again(guest).id] == [alice.id, guest.id]


def test_neither_a_session_nor_anothers_token_opens_a_login(game):
    alice, bob, stranger = game.start().guest(), game.guest(), game.node.player(tcp=True)
    altered = ("1" if alice.token[0] == "0" else "0") + alice.token[1:]
    for token in altered, alice.session, "":
        stranger.expect_error("bad_token", "sys.resume", token=token, session=alice.session, seq=0)
    result = stranger.enter("sys.resume", token=bob.token, session=alice.session, seq=0)
    assert (stranger.id, result["replayed"]) == (bob.id, False)
    expect_state(alice, 0)


def test_credentials_of_the_wrong_form_are_bad_requests(game):
    stranger = game.start().node.player()
    for name in None, True, 1, ["a"], "", "a\nb", "x" * 65:
        stranger.expect_error("bad_request", "sys.register", name=name, password=PASSWORD)
    for password in None, 1, "", "x" * 1025:
        stranger.expect_error("bad_request", "sys.login", name="alice", password=password)
    for wrong in {"token": 1}, {"session": 1}, {"seq": -1}, {"seq": "1"}:
        stranger.expect_error("bad_request", "sys.resume", **{"token": "t"} | wrong)
    stranger.enter("sys.register", name="长" * 64, password="x" * 1024)


def test_no_password_or_token_is_in_any_file(game):
    alice, guest, wrong = game.start().register("alice"), game.guest(tcp=True), "Wrong-pony-8-stapler"
    game.node.player().expect_error("bad_credentials", "sys.login", name="alice", password=wrong)
    secrets = [PASSWORD, wrong, alice.token, guest.token, game.login("alice").token]
    for _ in "running", "stopped":
        content = b"".join(file.read_bytes() for file in game.folder.parent.rglob("*") if file.is_file())
        assert b"scrypt" in content and not [secret for secret in secrets if secret.encode() in content]
        game.node.stop()


def test_logins_past_the_backlog_of_hashes_are_refused_and_players_play_on(game):
    game.start().register("alice")
    # Twice the usual work, so that the backlog fills on any machine.
    game.sql("UPDATE skyloom_credentials SET secret = replace(secret, ' 8 3 ', ' 8 6 ')")
    bystander, crowd = game.guest(), [game.node.player(tcp=True) for _ in range(300)]
    for each in crowd:
        each.send(each.request("sys.login", name="alice", password="a guess"))
    assert code_of(crowd[-1].reply()) == "rate_limited"
    assert dig(bystander) == 1
    game.node.stop()


@pytest.mark.parametrize("logged_in", [False, True])
def test_a_ping_gives_the_time_and_waits_for_no_command(game, logged_in):
    player = game.start().guest() if logged_in else game.start().node.player()
    if logged_in:
        start_lua(player, 'chat("await", "never")')
    assert abs(player.call("sys.ping")["time"] / 1000 - time.time()) < 60
