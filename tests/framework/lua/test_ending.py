"""Lua code that ends the node loses nothing by it."""

import pytest

GAME = """require "skyloom.gateway".open { agent = "player", listen = "ws://127.0.0.1:" .. skynet.getenv "port" }"""
PLAYER = """require "skyloom.agent".start { commands = {
    earn = function(player) player.state.gold = 100 end,
    look = function(player) return player.state.gold end,
    quit = function(player) %s end,
} }"""


def write_main(skyloom, body, top=""):
    skyloom.write("main.lua", f'local skynet = require "skynet.manager"\n{top}\nskynet.start(function() {body} end)')


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ('require "skynet.manager".abort()', 0),
        ('require "skynet.core".command "ABORT"', 0),
        ("os.exit() player.state.gold = 1", 0),
        ("pcall(coroutine.wrap(function() pcall(os.exit, 7) end)) player.state.gold = 1", 7),
    ],
)
def test_players_are_saved(skyloom, ending, status):
    write_main(skyloom, GAME)
    skyloom.write("player.lua", PLAYER % ending)
    node = skyloom.serve("main", thread=1)
    ada, bob = node.guest(), node.guest()
    ada.call("earn")
    bob.call("earn")
    ada.send(ada.request("quit"))
    assert node.exit_status() == status
    node.restart().wait_for_port()
    for before in (ada, bob):
        after = node.player()
        after.enter("sys.resume", token=before.token)
        assert after.call("look") == 100


@pytest.mark.parametrize("ending", ["skynet.abort()", "os.exit(true)"])
def test_a_hook_that_fails_is_not_reported_as_success(skyloom, ending):
    skyloom.write("bank.lua", 'require "skyloom.service".start { on_stop = function() error "no room" end }')
    write_main(skyloom, f'skynet.newservice "bank" {ending}')
    skyloom.start("main").expect_refusal("no room")


@pytest.mark.parametrize("hook", ["os.exit(4)", "skynet.fork(os.exit, 4) skynet.yield()"])
def test_os_exit_during_a_shutdown_keeps_its_status(skyloom, hook):
    start = f'require "skyloom.service".start {{ on_stop = function() {hook} end }}'
    skyloom.write("bank.lua", f'local skynet = require "skynet"\n{start}')
    write_main(skyloom, 'skynet.newservice "bank" skynet.abort()')
    assert skyloom.start("main").exit_status() == 4


LAST_WORDS = 'for line = 1, 3000 do skynet.error("line", line) end os.exit(%s) print "went on"'


@pytest.mark.parametrize(
    ("top", "body", "status"),
    [
        (LAST_WORDS % "2", "", 2),
        ("", LAST_WORDS % "false", 1),
        ("", f"skynet.fork(function() {LAST_WORDS % '0, true'} end)", 0),
    ],
    ids=["in_the_file", "in_the_start", "in_a_fork"],
)
def test_os_exit_keeps_its_status_and_the_log_and_is_no_error(skyloom, top, body, status):
    write_main(skyloom, body, top)
    node = skyloom.start("main", thread=1)
    assert node.exit_status() == status
    assert "line 3000\n" in node.log()
    assert "went on" not in node.log() and "traceback" not in node.log()
