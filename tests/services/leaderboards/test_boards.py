"""Leaderboards through crashes, outages and seasons."""

from pathlib import Path

from harness import Postgres, expect_same, wait_until
from services.db.outside import outside_a_command
from services.db.standby import Standby
from services.game import Game, lua, on_both_engines, on_postgresql

BOARD = 'local board = require("skyloom.leaderboards").board("gold", { keep = "sum" }) '
FILL = BOARD + """board:submit(7, 0.1, { name = "文" }) board:submit(9, 1 << 52) board:submit(8, 0.1)"""
TOP = [
    {"rank": 1, "player": 9, "score": 2**52},
    {"rank": 2, "player": 7, "score": 0.1, "data": {"name": "文"}},
    {"rank": 3, "player": 8, "score": 0.1},
]


def top(game):
    return lua(game.guest(), BOARD + "return board:top()")


@on_both_engines
def test_scores_outlive_a_crash(game):
    lua(game.start().guest(), FILL)
    game.crash()
    expect_same(top(game), TOP)


@on_postgresql
def test_scores_are_copied_to_postgresql(game):
    lua(game.start(database="first.db").guest(), FILL)
    game.node.stop()
    assert game.launcher.run("db", "copy", "first.db", game.database).exit_status() == 0
    expect_same(top(game.start()), TOP)


def test_a_score_that_a_failover_has_lost_leaves_the_board_and_can_be_made_again(skyloom):
    best = 'local board = require("skyloom.leaderboards").board "best" '
    with Postgres() as server:
        game = Game(skyloom, postgres=server.start())
        player = game.start().guest()
        lua(player, best + "board:submit(7, 1)")
        standby = Standby(server)
        assert lua(player, best + "board:submit(7, 9) player:save() return board:rank(7).score") == 9
        standby.take_over()
        # The first player has lost a commit that the score depends on, so its login ends at its next save.
        player, read = game.node.player(), best + "return board:rank(7).score"
        wait_until(lambda: player.ask("sys.guest")["ok"], "a login")
        wait_until(lambda: player.ask("lua", code=read).get("result") == 1, "the standby's scores")
        assert lua(player, best + "return board:submit(7, 5).score") == 5


def test_a_services_score_that_cannot_be_stored_is_refused_and_not_ranked(game):
    player = game.start().guest()
    outside_a_command(player, FILL)
    game.sql("CREATE TRIGGER outage BEFORE INSERT ON skyloom_scores BEGIN SELECT raise(ABORT, 'the disk is full'); END")
    assert outside_a_command(player, BOARD + "return select(2, pcall(board.submit, board, 8, 5)).code") == "unavailable"
    game.node.wait_for_log("the disk is full")
    expect_same(top(game), TOP)
    game.sql("DROP TRIGGER outage")
    assert lua(player, BOARD + "return board:submit(8, 5).score") == 5.1


def test_seasons_on_the_virtual_clock(skyloom):
    skyloom.copy(Path(__file__).parent / "game")
    run = skyloom.run("test")
    assert run.exit_status(120) == 0 and "9 passed" in run.log()


def test_a_reload_changes_the_rules_of_a_board_and_of_a_mode(game):
    game.add("""local board = require("skyloom.leaderboards").board("gold", { keep = "best" })
        local mode = require("skyloom.matchmaking").mode("duel", { room = "none", timeout = 3600 })
        function command.score(player) return board:submit(player.id, 2).score end
        function command.queue(player) mode:enqueue { players = { player.id } } end""")
    player = game.start(watch=True).guest()
    assert player.call("score") == 2
    game.edit('"best"', '"sum"').node.wait_for_log("keep.*sum")
    assert player.call("score") == 4
    game.edit("timeout = 3600", "timeout = 0").node.wait_for_log("timeout: 3600 -> 0")
    player.call("queue")
    assert player.push()["data"]["outcome"] == "timed_out"
