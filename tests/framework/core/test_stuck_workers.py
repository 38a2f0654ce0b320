"""While handlers hold the workers, the log speaks, the probes say so, and SIGTERM saves what it can."""

import os
import signal

import pytest

from harness import AdminPort

pytestmark = pytest.mark.probes_busy_lua

MAIN = """local skynet = require "skynet"
skynet.start(function()
    for _ = 1, 3 do skynet.newservice "mill" end
    require "skyloom.gateway".open { agent = "player", listen = "ws://127.0.0.1:" .. skynet.getenv "port" }
end)"""
MILL = """local skynet = require "skynet.manager"
skynet.start(function()
    for number = 1, 3 do
        if not skynet.localname(".mill" .. number) then skynet.register(".mill" .. number) break end
    end
    skynet.dispatch("lua", function(_, _, how)
        print "held"
        if how == "block" then io.open "pipe" end
        while true do end
    end)
end)"""
PLAYER = """local skynet = require "skynet"
require "skyloom.agent".start {
    commands = {
        earn = function(player) player.state.gold = 100 end,
        look = function(player) return player.state.gold end,
        spin = function() skynet.error "last words" print "held" while true do end end,
        toil = function(player)
            player.state.gold = 0
            print "held"
            while not io.open "done" do end
            player.state.gold = 100
        end,
        block = function() print "held" io.open "pipe" end,
        mills = function(_, args) for number = 1, args.count do skynet.send(".mill" .. number, "lua", args.how) end end,
    },
    on_logout = function() while skynet.getenv "endless_logout" and not io.open "restarted" do end end,
}"""


def start(skyloom, **keys):
    os.mkfifo(skyloom.folder / "pipe")
    for name, source in {"main": MAIN, "mill": MILL, "player": PLAYER}.items():
        skyloom.write(f"{name}.lua", source)
    node = skyloom.serve("main", **keys)
    players = [node.guest() for _ in range(3)]
    for player in players:
        player.call("earn")
    return node, players


def stop_by_interrupt(node):
    node.signal(signal.SIGTERM)
    assert node.exit_status() == 1
    assert "is interrupted" in node.log() and "did not shut down cleanly" not in node.log()


def expect_saved(node, players):
    node.restart().wait_for_port()
    for before in players:
        after = node.player()
        after.enter("sys.resume", token=before.token)
        assert after.call("look") == 100


@pytest.mark.parametrize("workers", [1, 2])
def test_a_frozen_agent_is_logged_fails_the_probes_and_is_saved_at_sigterm(skyloom, workers):
    admin = AdminPort(skyloom.free_port())
    node, players = start(skyloom, thread=workers, admin=f"127.0.0.1:{admin.port}", handler_timeout=3600)
    assert admin.get("/healthz") == (200, "ok\n")
    players[0].send(players[0].request("spin"))
    agent = node.wait_for_log(r"\[(:\w+)\] snlua player may be in an endless loop")[1]
    node.wait_for_log(r"last words(.*\n)+.*the handler is here:\nstack traceback:\n.*player.lua:6")
    stuck = (503, f"stuck: the service {agent} does not finish its message\n")
    node.wait_until(lambda: admin.get("/healthz") == stuck, "a failed probe")
    assert admin.get("/readyz") == (503, "stuck\n")
    assert admin.metrics()["skyloom_ready"] == 0
    stop_by_interrupt(node)
    expect_saved(node, players)


def test_health_returns_with_the_worker(skyloom):
    admin = AdminPort(skyloom.free_port())
    node, players = start(skyloom, thread=1, admin=f"127.0.0.1:{admin.port}")
    players[0].send(players[0].request("block"))
    node.wait_until(lambda: admin.get("/healthz")[0] == 503, "a failed probe")
    (skyloom.folder / "pipe").write_text("")
    node.wait_until(lambda: admin.get("/healthz")[0] == 200, "a good probe")
    assert admin.get("/readyz")[0] == 200


def test_players_are_saved_though_other_services_loop_on_every_worker(skyloom):
    node, players = start(skyloom, thread=2)
    players[0].send(players[0].request("mills", how="loop", count=3))
    node.wait_for_log("held\n(.*\n)*held")
    node.signal(signal.SIGTERM)
    assert node.exit_status() in (0, 1)  # the spare thread may end the shutdown before any is interrupted
    expect_saved(node, players)


def test_players_are_saved_though_the_only_worker_is_stuck_outside_lua(skyloom):
    node, players = start(skyloom, thread=1)
    players[0].send(players[0].request("mills", how="block", count=1))
    node.wait_for_log("held")
    node.stop()
    expect_saved(node, players)


def test_a_longer_shutdown_timeout_lets_a_long_command_end(skyloom):
    node, players = start(skyloom, shutdown_timeout=600)
    players[0].send(players[0].request("toil"))
    node.wait_for_log("held")
    node.signal(signal.SIGTERM)
    node.wait_for_log("may be in an endless loop")
    skyloom.write("done", "")
    assert node.exit_status() == 0
    expect_saved(node, players)


def test_a_logout_hook_that_loops_costs_no_save(skyloom):
    node, players = start(skyloom, thread=1, endless_logout=True, shutdown_timeout=10)
    stop_by_interrupt(node)
    skyloom.write("restarted", "")
    expect_saved(node, players)


def test_an_agent_that_is_stuck_outside_lua_ends_the_node_with_status_one(skyloom):
    node, players = start(skyloom, thread=1, shutdown_timeout=1)
    players[0].send(players[0].request("block"))
    node.wait_for_log("held")
    node.signal(signal.SIGTERM)
    node.expect_refusal("did not shut down cleanly")
