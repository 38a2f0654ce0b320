"""`gateway.open` and `gateway.push`."""

import socket
import urllib.request

import pytest

from harness import Client, Player
from services.game import dig, lua


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("lisen = {}", 'no option "lisen" (did you mean "listen"?)'),
        ("ports = {}", 'no option "ports" (it has agent, agents, certificate, grace, key, limits, listen, '),
        ("agent = 1", '"agent" must be a string, not a number'),
        ("agent = nil", 'needs "agent"'),
        ('agent = "nobody"', 'cannot start the agent "nobody"'),
        ('agent = "chat"', "it must call agent.start"),
        ("listen = {}", 'needs "listen"'),
        ('listen = "http://127.0.0.1:0"', "starts with ws://, wss://, tcp:// or tls://"),
        ('listen = "ws://127.0.0.1"', "127.0.0.1"),
        ("agents = 0", '"agents" must be an integer from 1'),
        ("grace = -1", '"grace" must be from 0'),
        ('static = "no such folder"', "no such folder"),
        ('static = "."', 'cannot serve the files in ".": the database is among them'),
        ('static = ".", listen = "tcp://127.0.0.1:0"', '"static" needs a ws://'),
        ('listen = "wss://127.0.0.1:0"', 'need "certificate" and "key"'),
        ('certificate = "a.pem", key = "a.key"', "need a wss:// or tls:// address"),
        ("proxy_protocol = true", 'needs "trusted_proxies"'),
        ('trusted_proxies = { "192.0.2.0/33" }', '"192.0.2.0/33" is not an address or a range'),
        ('trusted_proxies = { ["192.0.2.1"] = true }', '"trusted_proxies" must be a list of strings'),
        ('origins = { "https://game.example/" }', '"https://game.example/" is not an origin'),
    ],
)
def test_a_bad_option_ends_the_start_and_is_named(game, options, text):
    game.edit("},\n\t}", f"}},\n{options}\n}}", "main.lua").refuse_to_start(text)


@pytest.mark.parametrize(
    ("static", "database", "secret"), [("web/", "web/saves/game.db", "database"), ("web/..", ":memory:", "config")]
)
def test_a_static_folder_that_would_give_away_secrets_is_refused(game, static, database, secret):
    (game.folder / "web/saves").mkdir(parents=True)
    game.options(f'static = "{static}"').refuse_to_start(f"the {secret} is among them", database=database)


def test_a_port_in_use_is_named(game):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        game.refuse_to_start(f"cannot listen on 127.0.0.1:{port}", port2=port)
    assert 'in use (set another port in "listen")' in game.launcher.nodes[0].log()


def test_a_second_open_adds_a_port_and_says_which(game):
    player = game.start().guest()
    [url] = lua(player, 'return gateway.open { agent = "player", listen = "tcp://127.0.0.1:0" }')
    game.node.wait_for_log(f"listening on {url}$")
    other = Player(Client(int(url.rpartition(":")[2])))
    other.enter("sys.guest")
    assert dig(other) == 1
    failure = lua(player, 'return select(2, pcall(gateway.open, { agent = "chat", listen = "tcp://127.0.0.1:0" }))')
    assert 'open already, with agent = "player"' in failure


def test_static_files_and_the_database_are_found_from_the_configs_folder(game, tmp_path):
    game.options('static = "my 网页"').launcher.write("my 网页/index.html", "<p>hello")
    ports = [game.launcher.free_port() for _ in range(3)]
    game.edit("8080", str(ports[0]), "config.lua").edit("8081", str(ports[1]), "config.lua")
    node = game.launcher.run("node/config.lua", cwd=tmp_path, ports=ports).wait_for_port()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(f"http://127.0.0.1:{node.port}/").read() == b"<p>hello"
    assert game.database.is_file()


def test_a_push_never_yields_and_says_whether_the_player_is_logged_in(game):
    player = game.start().guest()
    code = """local results = {}
        local function push(id) results[#results + 1] = gateway.push(id == "1" and player.id or 999, "hi") end
        string.gsub("12", ".", push) -- Lua cannot yield in here
        return results"""
    assert lua(player, code) == [True, False]
    player.expect_push("hi", 1, None)


def test_a_bad_push_raises_and_takes_no_seq(game):
    player = game.start().guest()
    for arguments, text in ('"sys.kicked"', "reserved"), ('"hi", { at = { 0/0 } }', "data.at[1] is NaN"):
        assert text in lua(player, f"return select(2, pcall(gateway.push, player.id, {arguments}))")
    lua(player, 'player:push("hi", 1)')
    player.expect_push("hi", 1, 1)
