"""What a client sends is counted in values as well as in bytes."""

import json

import pytest

from harness import code_of, wait_until
from services.game import dig, expect_state
from services.gateway.visitors import BEHIND_A_PROXY, answer, http, limited, on_start

NESTED = [[[[[]]]]] * 5000
ROUTE = 'gateway.route("POST", "/in", function() return 204 end)'


def refusal(player, cmd, **args):
    return player.expect_error("bad_request", cmd, **args)["error"]["message"]


@pytest.mark.parametrize("tcp", [False, True])
def test_a_message_of_too_many_values_is_refused_and_real_ones_are_not(game, tcp):
    player = game.start().guest(tcp)
    for cmd in "dig", "room.move":
        assert "message_values" in refusal(player, cmd, junk=NESTED)
    id_last = json.dumps({"args": {"junk": NESTED}, "cmd": "dig", "id": 90}).encode()
    assert player.send(id_last).reply()["id"] == 90
    player.last_request = 90
    player.call("dig", tiles=[[7] * 256] * 256)
    player.call("dig", path=[{"x": 1, "y": 2}] * 5000)
    expect_state(player, 2)


def test_keys_and_scalars_count_one_and_a_table_eight(game):
    player = limited(game, message_values=50).start().guest()
    envelope = 8 + 5 + 8 + 1 + 8
    player.call("dig", list=[0] * (50 - envelope))
    assert "has 51 values" in refusal(player, "dig", list=[0] * (51 - envelope))


def test_built_in_commands_and_messages_before_a_login_have_a_lower_limit(game):
    stranger, player = game.start().node.player(), game.guest()
    for cmd in "sys.login_with", "dig":
        assert "login_values" in refusal(stranger, cmd, provider="club", proof=[[]] * 300)
    assert "login_values" in refusal(player, "sys.link", provider="club", proof=[[]] * 300)
    stranger.send(stranger.request("sys.guest"), stranger.request("dig", junk=[[]] * 300))
    assert [code_of(stranger.reply()) for _ in range(2)] == ["ok", "ok"]


def test_values_past_their_rate_are_refused_across_logins_while_small_requests_go_on(game):
    player = limited(game, values_per_second=1, value_burst=1500).start().guest()
    heavy = {"junk": [0] * 1000}
    assert [code_of(player.ask("dig", **heavy)) for _ in range(3)] == ["ok", "ok", "rate_limited"]
    assert "values_per_second" in player.expect_error("rate_limited", "room.move", **heavy)["error"]["message"]
    assert dig(player) == 3
    game.again(player).expect_error("rate_limited", "dig", **heavy)
    game.guest().call("dig", **heavy)
    stranger = game.node.player()
    assert [code_of(stranger.ask("sys.ping", **heavy)) for _ in range(3)] == ["ok", "ok", "rate_limited"]


def test_the_allowance_of_values_fills_up_again(game):
    player = limited(game, values_per_second=2000, value_burst=1).start().guest()
    wait_until(lambda: not player.ask("dig", junk=[0] * 1000)["ok"])
    wait_until(lambda: player.ask("dig", junk=[0] * 1000)["ok"])


def test_an_http_request_of_too_many_values_reaches_no_route(game):
    limited(on_start(game, ROUTE), message_values=5000, value_burst=10**6).start()
    form, nested = {"Content_Type": "application/x-www-form-urlencoded"}, json.dumps([[]] * 700).encode()
    for line, body, headers in [
        ("POST /in", nested, {}),
        ("POST /in", b"\xef\xbb\xbf" * 2 + b" " + nested, {"Content_Type": "image/png"}),
        ("POST /in", b"a=&" * 700, form),
        ("POST /in?" + "a=&" * 700, b"", {}),
        ("POST /in", b"", {f"h{n}": 1 for n in range(700)}),
    ]:
        status, _, text = answer(http(game, line, body, **headers))
        assert status == 413 and b"message_values" in text
    for body in json.dumps([0] * 4000).encode(), b"[12:00] a & b\n" * 9000, b"[" * 9000, bytes(range(256)) * 900:
        assert answer(http(game, "POST /in", body))[0] == 204


def test_http_requests_are_held_to_the_rate_of_values_by_address(game):
    limited(on_start(game, ROUTE), values_per_second=1, value_burst=1000).options(BEHIND_A_PROXY).start()

    def post(count, address="192.0.2.1"):
        return answer(http(game, "POST /in", json.dumps([0] * count).encode(), X_Forwarded_For=address))[0]

    assert [post(1000), post(1000), post(1000), post(9000)] == [204, 204, 429, 429]
    assert [post(10), post(1000, "192.0.2.2")] == [204, 204]
