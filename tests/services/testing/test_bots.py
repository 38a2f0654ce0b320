"""`skyloom bots`, against the first game."""

import json
import signal
import socket

import pytest

from harness import PATIENCE, packet
from harness.certificates import make_certificate
from services.game import Game


@pytest.fixture
def game(skyloom):
    return Game(skyloom)


def launch(game, body, *options, url=None):
    game.launcher.write("我的 bots/bot.lua", f"\ufeffreturn function(bot)\r\n{body}\r\nend\r\n")
    url = url or f"ws://127.0.0.1:{game.node.port},tcp://127.0.0.1:{game.node.port2}"
    timeout = [] if "--timeout" in options else ["--timeout", "60"]
    endless = [] if "--duration" in options else ["--duration", "600"]
    return game.launcher.run(
        "bots", "我的 bots/bot.lua", "--url", url, "--json", "out.json", *timeout, *endless, *options
    )


def figures(game, bots, status=0):
    assert bots.exit_status() == status, bots.log()
    return json.loads((game.folder / "out.json").read_text())


def test_each_command_has_its_count_latencies_and_errors(game):
    game.add("function command.nap() skynet.sleep(5) end").start()
    game.launcher.write("我的 bots/habits.lua", "return { digs = 2 }")
    script = """bot:call "sys.guest"
        assert(select(2, bot:try("buy", { item = "lamp" })).code == "too_poor")
        bot:send "dig"
        for _ = 1, require("habits").digs do bot:call "dig" end
        assert(bot:call("look").gold == 3 and bot.id and bot.count == 6)
        bot:call "nap"
        bot:call "sys.logout" """
    bots = launch(game, script, "--count", "6")
    found = figures(game, bots)
    assert found["bots"] == {"count": 6, "started": 6, "failed": 0, "disconnects": 0}
    commands = found["commands"]
    assert (commands["dig"]["calls"], commands["dig"]["sent"], commands["dig"]["errors"]) == (12, 6, {})
    assert commands["buy"]["errors"] == {"too_poor": 6}
    assert 40 <= commands["nap"]["p50"] <= commands["nap"]["p90"] <= commands["nap"]["p99"] <= commands["nap"]["max"]
    assert (found["sent"]["messages"], found["received"]["messages"]) == (6 * 8, 6 * 7)
    bots.wait_for_log(r"^buy +6 +0( +[\d.]+){4}  too_poor 6$")


def test_pushes_are_counted_handled_and_awaited(game):
    game.add("function command.ring(player, args) player:push(args.name, { n = args.n }) end").start()
    script = """local heard = {}
        bot:on("bell", function(data) heard[#heard + 1] = data.n end)
        bot:call "sys.guest"
        for n = 1, 3 do bot:call("ring", { name = "bell", n = n }) end
        assert(table.concat(heard) == "123")
        assert(bot:wait("bell").n == 3)
        bot:send("ring", { name = 'a "gong"', n = 4 })
        assert(bot:wait('a "gong"').n == 4)
        assert(not pcall(bot.wait, bot, "bell", 0.01))"""
    pushes = figures(game, launch(game, script, "--count", "2"))["pushes"]
    assert pushes["bell"] == {"count": 6, "bytes": 6 * len('{"seq":1,"push":"bell","data":{"n":1}}')}
    assert pushes['a "gong"']["count"] == 2


def test_bots_start_over_the_ramp_and_stop_after_the_duration(game):
    script = """io.stderr:write(("bot %d at %d\\n"):format(bot.number, require("skynet").now()))
        bot:call "sys.guest"
        bot:every(0.05, function() bot:call "dig" end)"""
    bots = launch(game.start(), script, "--count", "2", "--ramp", "1", "--duration", "0.3")
    found = figures(game, bots)
    assert int(bots.wait_for_log(r"bot 2 at (\d+)")[1]) >= 50
    assert found["seconds"] >= 1.3 and found["steady"]["seconds"] <= found["seconds"] - 1
    assert found["commands"]["dig"]["calls"] <= 2 * (found["seconds"] + 1) / 0.05
    bots.wait_for_log(r"^ +\d+ s  \d playing, 0 failed  \d+ requests/s")


def test_a_script_that_raises_fails_its_bot_and_no_other(game):
    script = 'bot:call "sys.guest"\nif bot.number == 2 then bot:call "fly" end'
    found = figures(game, launch(game.start(), script, "--count", "3"), status=1)
    ((text, count),) = found["failures"].items()
    assert "bot.lua:3: fly failed with unknown_command" in text and count == found["bots"]["failed"] == 1


def test_a_call_that_is_never_answered_counts_as_an_error(game):
    game.add("function command.hang() skynet.wait() end").start()
    script = 'bot:send "sys.guest"\nbot:try "hang"'
    found = figures(game, launch(game, script, "--count", "1", "--timeout", "2"))
    assert found["commands"]["hang"] == {"calls": 1, "sent": 0, "errors": {"timed_out": 1}}


def test_a_bot_resumes_its_login_and_outlives_a_restart(game):
    script = """bot:call "sys.guest"
        bot:call("say", { text = "hello" })
        assert(bot:resume())
        bot:call "dig"
        io.stderr:write "ready\\n"
        while bot:try "look" do bot:sleep(0.02) end
        while not bot:lost() do bot:sleep(0.02) end
        assert(not bot:resume())
        assert(bot:call("look").gold == 1)"""
    bots = launch(game.start(), script, "--count", "1")
    bots.wait_for_log("^ready")
    game.restart()
    found = figures(game, bots)
    assert found["pushes"]["chat"]["count"] == 1 and found["bots"]["disconnects"] >= 1


def test_a_bot_leaves_and_returns_and_is_no_failure_while_it_is_away(game):
    script = """local first = bot:call "sys.guest"
        bot:call "dig"
        bot:disconnect()
        assert(bot:lost() and not bot:send "dig")
        bot:connect()
        assert(bot:call("sys.guest").player ~= first.player)
        bot:connect()
        bot:call("sys.resume", { token = first.token })
        assert(bot:call("look").gold == 1)
        if bot.number == 1 then bot:disconnect() else bot:call "sys.logout" end
        print("away " .. bot.number)
        bot:sleep(600)"""
    bots = launch(game.start(), script, "--count", "2")
    bots.wait_for_log("away 1")
    bots.wait_for_log("away 2")
    bots.signal(signal.SIGINT)
    assert figures(game, bots)["bots"] == {"count": 2, "started": 2, "failed": 0, "disconnects": 0}


def test_ctrl_c_reports_and_a_lost_connection_is_a_failure(game):
    script = """bot:call "sys.guest"
        print "ready"
        repeat bot:sleep(0.02) until bot:lost()
        print "lost"
        bot:sleep(600)"""
    bots = launch(game.start(), script, "--count", "1")
    bots.wait_for_log("^ready")
    game.node.kill()
    bots.wait_for_log("^lost")
    bots.signal(signal.SIGINT)
    assert figures(game, bots)["failures"] == {"the connection was lost": 1}


def test_a_script_can_keep_fields_of_its_own_in_its_bot(game):
    script = """bot.login, bot.connection, bot.calls, bot.seq, bot.ended, bot.waiting = "ada", true, 0, "a", true, true
        bot:call "sys.guest"
        assert(bot:resume() and bot.login == "ada")"""
    figures(game, launch(game.start(), script, "--count", "1"))


def test_a_message_that_a_bot_cannot_read_is_named_as_the_cause(game):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        bots = launch(game, "bot:sleep(600)", "--count", "1", url=url)
        with server.accept()[0] as connection:
            connection.sendall(packet(b"no JSON", 4))
            (cause,) = figures(game, bots, status=1)["failures"]
    assert cause.startswith("cannot follow the server's message: ")


def test_bots_speak_tls(game):
    authority = make_certificate(game.folder, "authority")
    made = make_certificate(game.folder, "server", "DNS:localhost", authority)
    game.edit('"ws://', '"wss://', "main.lua").edit('"tcp://', '"tls://', "main.lua")
    node = game.options(f'certificate = "{made.file}", key = "{made.key}"').start().node
    url = f"wss://localhost:{node.port},tls://localhost:{node.port2}"
    bots = launch(game, 'bot:call "sys.guest"', "--count", "2", "--set", f"tls_ca={authority.file}", url=url)
    assert figures(game, bots)["commands"]["sys.guest"]["calls"] == 2


def test_a_server_that_is_not_there_is_named(game):
    url = f"ws://127.0.0.1:{game.launcher.free_port()}"
    found = figures(game, launch(game, "", url=url), status=1)
    assert found["commands"]["(connect)"]["errors"] == {"unreachable": 10}
    assert f"cannot reach {url}: " in next(iter(found["failures"]))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["none.lua"], "none.lua"),
        (["table.lua"], "table.lua must return a function"),
        (["bot.lua", "--count", "0"], '--count takes a whole number from 1 to 1000000, not "0"'),
        (["bot.lua", "--ramp", "soon"], '--ramp takes seconds from 0 to 1000000, not "soon"'),
        (["bot.lua", "--url", "http://127.0.0.1:1"], "--url takes ws://"),
        (["bot.lua", "--json", "no/such/folder"], "cannot write the JSON to no/such/folder"),
    ],
)
def test_a_mistake_is_refused_before_any_bot_starts(skyloom, arguments, complaint):
    skyloom.write("bot.lua", "return function() end")
    skyloom.write("table.lua", "return {}")
    url = [] if "--url" in arguments else ["--url", f"ws://127.0.0.1:{skyloom.free_port()}"]
    skyloom.run("bots", *url, *arguments).expect_refusal(complaint)
