"""`skyloom run --latency --jitter`, on real sockets."""

import contextlib
import json
import signal
import socket
import ssl
import time

import pytest

from harness import Player, WebSocket, wait_until
from harness.certificates import make_certificate
from services.game import dig, lua, start_lua
from services.gateway.visitors import limited, on_start, secure

on_both_transports = pytest.mark.parametrize("tcp", [False, True])


def delayed(game, latency, jitter=0, **keys):
    game.launcher.flags = ["--watch", "--latency", str(latency), "--jitter", str(jitter)]
    return game.start(**keys)


@contextlib.contextmanager
def at_least(seconds):
    began = time.monotonic()
    yield
    assert time.monotonic() - began >= seconds


@on_both_transports
def test_each_round_trip_takes_the_latency_and_order_is_kept(game, tcp):
    player = delayed(game, 100, 60).guest(tcp)
    for _ in range(3):
        with at_least(0.1):
            player.call("sys.ping")
    for _ in range(40):
        player.begin("dig")
        time.sleep(0.002)
    assert [player.reply()["result"]["gold"] for _ in range(40)] == list(range(1, 41))


@on_both_transports
def test_tls_is_delayed_and_carries_more_than_the_link_holds(game, tcp):
    authority = make_certificate(game.folder, "authority")
    made = make_certificate(game.folder, "server", "DNS:localhost", authority)
    game.edit('"ws://', '"wss://', "main.lua").edit('"tcp://', '"tls://', "main.lua")
    game.options(f'certificate = "{made.file}", key = "{made.key}"')
    node = delayed(limited(game, message_bytes=10**6, byte_burst=10**7), 60).node
    trust = ssl.create_default_context(cafile=authority.file)
    with at_least(0.06):
        link = secure(node.connect(node.port2) if tcp else WebSocket(node.port), trust)
    player = Player(link if tcp else link.upgrade())
    player.enter("sys.guest")
    text = "0123456" * 100_000
    assert lua(player, "return args.text:rep(8)", text=text) == text * 8


@on_both_transports
def test_the_last_words_arrive_before_a_close(game, tcp):
    kicked, leaving = delayed(game, 100, 50).guest(tcp), game.guest(tcp)
    lua(leaving, 'gateway.kick(args.id, "go away")', id=kicked.id)
    assert kicked.until_closed()[-1]["data"]["message"] == "go away"
    leaving.logout()


def test_the_end_of_a_stream_is_delayed_both_ways_and_loses_no_reply(game):
    player = delayed(game, 200).node.player(tcp=True)
    with at_least(0.2):
        player.begin("sys.ping")
        player.link.socket.shutdown(socket.SHUT_WR)
        assert player.reply()["ok"]
    player.link.expect_end()
    silent = game.node.connect(game.node.port2)
    with at_least(0.2):
        silent.socket.shutdown(socket.SHUT_WR)
        silent.expect_end()


def test_a_reset_connection_is_noticed_and_its_socket_is_closed(game):
    other = delayed(game, 40).guest()
    before = game.node.descriptors()
    player = game.guest()
    start_lua(player, 'player:push("noise", ("x"):rep(500000))')
    player.drop()
    wait_until(lambda: not lua(other, "return gateway.address(args.id)", id=player.id), "the disconnect")
    wait_until(lambda: game.node.descriptors() <= before, "the socket to close")


def test_a_client_that_does_not_read_is_still_dropped(game):
    stalled, sender = delayed(limited(game, unsent_bytes=1000), 20).guest(), game.guest()
    code = 'gateway.push(args.to, "noise", ("x"):rep(500000)) return gateway.address(args.to)'
    wait_until(lambda: not lua(sender, code, to=stalled.id), "the end of the connection")
    assert stalled.until_closed()


def test_input_that_the_gateway_does_not_take_stays_with_the_client(game):
    player = delayed(limited(game, bytes_per_second=1, byte_burst=5000), 20).guest(tcp=True)
    request = player.encode({"cmd": "dig", "args": {"padding": "x" * 10_000}})
    player.link.socket.settimeout(1)
    with pytest.raises(TimeoutError):
        for _ in range(10_000):
            player.link.socket.sendall(request)
    game.node.stop()


def test_a_shutdown_delivers_what_is_in_flight_for_longer_than_it_waits_for_a_stalled_client(game):
    on_start(game, 'gateway.route("GET", "/bye", function() skynet.fork(skynet.error, "asked") return 200 end)')
    client = delayed(game, 4500).node.connect().send(b"GET /bye HTTP/1.1\r\nHost: localhost\r\n\r\n")
    game.node.wait_for_log("asked")
    game.node.signal(signal.SIGTERM)
    assert client.response()[0] == 200
    assert game.node.exit_status() == 0


def test_a_saved_file_is_reloaded_under_a_delayed_player(game):
    player = delayed(game, 20).guest()
    game.edit("GOLD_PER_DIG = 1", "GOLD_PER_DIG = 1000")
    wait_until(lambda: dig(player) >= 1000, "the reload")


@pytest.mark.parametrize(("latency", "jitter", "levels"), [(30, 0, ["warn"]), (0, 30, ["warn"]), (0, 0, [])])
def test_the_log_warns_of_a_delay(game, latency, jitter, levels):
    assert dig(delayed(game, latency, jitter, log_format="json").guest()) == 1
    game.node.stop()
    text = f"delayed on purpose, by --latency {latency} --jitter {jitter}"
    assert [json.loads(line)["level"] for line in game.node.log().splitlines() if text in line] == levels


@pytest.mark.parametrize(("command", "flag"), [("run", "--latency"), ("test", "--jitter")])
def test_a_bad_value_is_named(skyloom, command, flag):
    for value in "-5", "slow", "100ms", "1.5", "5001", "9" * 30, "", "--set":
        refusal = f'{flag} takes a whole number of milliseconds from 0 to 5000, such as 100, not "{value}"'
        skyloom.run(command, flag, value).expect_refusal(refusal)
    skyloom.run(command, flag).expect_refusal(f"{flag}: 1 required MS missing")
