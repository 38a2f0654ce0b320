"""Nothing that one client sends, or fails to read, harms another."""

import pytest

from harness import MIB, code_of, flooding
from services.game import dig, expect_next_seq, expect_state, lua, start_lua

# Far below what these tests would pile up, and above what a sanitizer keeps of freed memory.
GROWTH_LIMIT = 400 * MIB


@pytest.mark.parametrize("tcp", [False, True])
def test_what_is_no_request_gets_bad_request_with_a_null_id(game, tcp):
    texts = [b"hello", b'{"id": 90, "cmd": "dig"', b'{"cmd": "dig"} x', b"", b"[]", b'["dig"]', b"7", b"null", b"{}"]
    texts += [b'{"id": %s, "cmd": "dig"}' % id for id in (b"true", b"1.5", b"-1", b'"one"', b"[]", b"1e30", b"9" * 19)]
    texts += [b"\xff\xfe\0", b'{"cmd": "\xff"}'] * tcp  # on a WebSocket, bad UTF-8 fails the connection
    player = game.start().node.player(tcp)
    for logged_in in False, True:
        if logged_in:
            player.enter("sys.guest")
        for text in texts:
            reply = player.send(text).reply()
            assert (reply["id"], code_of(reply)) == (None, "bad_request"), text
    expect_state(player, 0)


def test_a_field_of_the_wrong_type_gets_bad_request_with_its_id(game):
    player = game.start().guest(tcp=True)
    wrong = [{"cmd": value} for value in (None, True, 1.5, ["dig"], {"a": 1}, "", "x" * 129)]
    wrong += [{name: value} for name in ("args", "ack") for value in (True, -1, "text", ["look"])]
    wrong += [{"ack": {"seq": "1"}}, {"ack": {"id": -1}}]
    for fields in wrong:
        reply = player.send(player.request("dig") | fields).reply()
        assert (reply["id"], code_of(reply)) == (player.last_request, "bad_request"), fields
    for fields in {"args": None}, {"args": []}, {"unknown": [{"id": 1, "cmd": "buy"}]}:
        assert code_of(player.send(player.request("dig") | fields).reply()) == "ok", fields
    expect_state(player, 3)


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"":', b"}")])
def test_nesting_and_numbers_past_their_limits_are_refused(game, opening, closing):
    player = game.start().guest()

    def code_for(value):
        player.last_request += 1
        reply = player.send(b'{"id": %d, "cmd": "dig", "args": {"x": %s}}' % (player.last_request, value)).reply()
        assert reply["id"] == player.last_request
        return code_of(reply)

    for depth, code in (30, "ok"), (31, "bad_request"), (10_000, "bad_request"):
        assert code_for(opening * depth + b"1" + closing * depth) == code
    assert code_for(b"1e999") == "bad_request"
    expect_state(player, 1)


@pytest.mark.parametrize("size", [256 * 1024 + 1, 2**31 - 1, 2**31, 2**32 - 1])
def test_a_length_past_the_limit_ends_the_connection_before_its_bytes_come(game, size):
    bystander, player = game.start().guest(tcp=True), game.node.player(tcp=True)
    player.link.send(size.to_bytes(4), b'{"id": 1')
    assert player.until_closed() == []
    bystander.call("dig", padding="x" * (255 * 1024))


def test_a_flood_waits_in_the_clients_socket_while_others_on_its_agent_play(game):
    bystander, digger, stuck = game.options("agents = 1").start().guest(), game.guest(), game.guest(tcp=True)
    start_lua(stuck, 'chat("await", "never")')
    before = game.node.rss()
    with flooding([digger.link], digger.encode({"cmd": "dig"}) * 10_000):
        # Sending stalls once the server stops reading. A server that read on would take all of this.
        stuck.link.socket.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(256):
                stuck.link.socket.sendall(stuck.encode({"cmd": "dig", "args": {"padding": "x" * 8000}}) * 128)
        assert dig(bystander, 20) == 20
    assert game.node.rss() - before < GROWTH_LIMIT


def test_a_client_that_never_reads_is_dropped_and_its_pushes_are_not_hoarded(game):
    stalled, sender = game.start().guest(), game.guest(tcp=True)
    before = game.node.rss()
    for _ in range(64):
        lua(sender, 'for count = 1, 128 do gateway.push(args.to, "noise", ("x"):rep(65536)) end', to=stalled.id)
    assert game.node.rss() - before < GROWTH_LIMIT
    assert len(stalled.until_closed()) < 64 * 128
    expect_next_seq(sender, 1)
