"""The first game, played as its clients play it."""

import json

import pytest

from harness import code_of, expect_same
from services.game import PASSWORD, Game, dig, expect_chat, expect_gift, expect_next_seq, expect_state


@pytest.fixture
def game(skyloom):
    return Game(skyloom, probe=False).start()


def test_guests_differ_and_the_database_lies_beside_the_config(game):
    first, second = game.guest(), game.guest(tcp=True)
    assert first.id != second.id and first.token != second.token
    assert game.database.is_file()


def test_an_account_keeps_its_id_and_state(game):
    alice, bob = game.register("alice"), game.register("bobby", tcp=True)
    dig(alice, 2)
    alice.logout()
    again = game.login("alice", tcp=True)
    assert again.id == alice.id != bob.id
    expect_state(again, 2)
    expect_state(bob, 0)


@pytest.mark.parametrize("tcp", [False, True])
def test_results_are_exact(game, tcp):
    other, player = game.guest(), game.guest(tcp)
    for gold in range(1, 13):
        expect_same(player.call("dig"), {"gold": gold})
    expect_same(player.call("buy", item="lamp"), {"gold": 9, "items": {"lamp": 1}})
    expect_same(player.call("buy", item="rope"), {"gold": 4, "items": {"lamp": 1, "rope": 1}})
    expect_state(other, 0)


def test_each_mistake_has_its_code_and_none_ends_the_connection(game):
    alice, stranger = game.register("alice"), game.node.player(tcp=True)
    stranger.expect_error("not_logged_in", "look")
    stranger.expect_error("not_logged_in", "sys.logout")
    stranger.expect_error("unknown_command", "sys.fly")
    stranger.expect_error("name_taken", "sys.register", name="alice", password=PASSWORD + "2")
    stranger.expect_error("bad_credentials", "sys.login", name="alice", password=PASSWORD + "2")
    stranger.expect_error("bad_credentials", "sys.login", name="nobody", password=PASSWORD)
    stranger.expect_error("bad_request", "sys.guest", protocol=2)
    stranger.enter("sys.guest", protocol=1)
    stranger.expect_error("bad_request", "sys.guest")
    for cmd in "fly", "gift":  # the second is mail, which no client may call
        alice.expect_error("unknown_command", cmd, amount=100)
    expect_state(alice, 0)


def test_a_refusal_ends_the_command_with_its_code_and_message(game):
    alice, bob = game.guest(), game.guest()
    dig(alice, 2)
    assert alice.expect_error("too_poor", "buy", item="lamp")["error"]["message"] == "not enough gold"
    alice.expect_error("no_such_item", "buy", item="moon")
    for amount in 0, -1, 1.5, 1.0, "1":
        alice.expect_error("bad_amount", "give", to=bob.id, amount=amount)
    for nobody in 2**52 + 12345, 0, str(bob.id), None, {}:
        alice.expect_error("no_such_player", "give", to=nobody, amount=1)
    alice.expect_error("too_poor", "give", to=bob.id, amount=3)
    expect_state(alice, 2)
    expect_state(bob, 0)


def test_requests_sent_with_the_login_and_the_logout_run_in_order(game):
    game.register("alice").logout()
    player = game.node.player()
    requests, wanted = [player.request("sys.login", name="alice", password=PASSWORD)], []
    for lamps in range(1, 4):
        requests += [player.request("dig") for _ in range(3)]
        requests += [player.request("buy", item="lamp"), player.request("say", text="hi")]
        wanted += [{"gold": 1}, {"gold": 2}, {"gold": 3}, {"gold": 0, "items": {"lamp": lamps}}, {"lines": lamps}]
    requests.append(player.request("sys.logout"))
    player.send(*requests)
    replies = [player.reply() for _ in requests]
    assert [reply["id"] for reply in replies] == [request["id"] for request in requests]
    expect_same([reply["result"] for reply in replies[1:]], [*wanted, {}])
    assert [push["seq"] for push in player.until_closed()] == [1, 2, 3]


def test_a_request_with_no_id_runs_and_has_no_reply(game):
    player = game.guest(tcp=True)
    expect_state(player.send({"cmd": "dig"}, {"cmd": "fly"}, {"cmd": "buy"}, {"cmd": "dig"}), 2)


def test_chat_crosses_transports_and_each_login_counts_its_own_pushes(game):
    web, tcp = game.guest(), game.guest(tcp=True)
    for seq, (speaker, text) in enumerate([(web, "one"), (tcp, "two"), (web, "three")], 1):
        expect_same(speaker.call("say", text=text), {"lines": seq})
        expect_chat(web, seq, speaker, text)
        expect_chat(tcp, seq, speaker, text)
    late = game.guest()
    expect_next_seq(late, 1)
    expect_chat(tcp, 4, late, "anything else?")


def test_any_text_survives_the_trip(game):
    web, tcp = game.guest(), game.guest(tcp=True)
    texts = ["你好，世界", "🎲🚀", "\"double\" 'single' \\ ]] %s", "a\0b", "\n\r\t\x1f\x7f\u2028", "", "长" * 1000]
    for seq, text in enumerate(texts, 1):
        web.call("say", text=text)
        expect_chat(tcp, seq, web, text)
        expect_chat(web, seq, web, text)
    escaped = json.dumps(tcp.request("say", text="".join(texts))).encode()
    assert code_of(tcp.send(escaped).reply()) == "ok"
    expect_chat(web, len(texts) + 1, tcp, "".join(texts))
    tcp.call("say", text=2**53 + 1)
    expect_chat(web, len(texts) + 2, tcp, str(2**53 + 1))


def test_a_shutdown_saves_those_who_are_online(game):
    alice = game.register("alice")
    dig(alice, 3)
    alice.call("buy", item="lamp")
    alice.call("say", text="one")
    dig(alice, 2)
    game.restart()
    again = game.login("alice")
    expect_state(again, 2, lamp=1)
    expect_same(again.call("say", text="two"), {"lines": 2})


def test_a_gift_arrives_at_once_or_at_the_next_login_and_never_again(game):
    alice, bob = game.guest(), game.register("bobby", tcp=True)
    dig(alice, 6)
    expect_same(alice.call("give", to=bob.id, amount=2), {"gold": 4})
    expect_gift(bob, 1, alice, 2)
    bob.logout()
    alice.call("give", to=bob.id, amount=3)
    bob = game.login("bobby")
    expect_gift(bob, 1, alice, 3)
    bob.logout()
    bob = game.login("bobby")
    expect_state(bob, 5)
    expect_next_seq(bob, 1)
