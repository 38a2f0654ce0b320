"""Matchmaking and leaderboards, with their players on several nodes."""

from harness import wait_until
from services.cluster.site import SHORT_LEASE
from services.db.outside import outside_a_command
from services.rooms.room_game import lua, next_push

ENQUEUE = 'return require("skyloom.matchmaking").mode("duel", {room = "duel"}):enqueue {players = {player.id}}'
BOARD = 'local board = require("skyloom.leaderboards").board "stars" '


def test_players_of_different_nodes_are_matched(room_games, skyloom):
    skyloom.write("duel.lua", "return { inputs = { count = function(room) return room.count end } }")
    a, b, c = room_games.start("a", "b", "c")
    assert lua(a.host, 'return require("skyloom.matchmaking").of(player.id)') is None  # it starts on a
    rivals = [b.host, c.host]
    for rival in rivals:
        lua(rival, ENQUEUE)
    first, second = (next_push(rival, "sys.ticket") for rival in rivals)
    assert (first["outcome"], first["room"], first["team"] + second["team"]) == ("matched", second["room"], 3)
    assert [rival.call("room.count") for rival in rivals] == [2, 2]


def test_when_their_node_dies_tickets_end_and_scores_stay(room_games):
    a, b = room_games.start("a", "b", cluster_lease=SHORT_LEASE * 2)
    lua(a.host, BOARD + 'board:submit(player.id, 5) require("skyloom.matchmaking").of(player.id)')
    assert lua(b.host, BOARD + "return board:submit(player.id, 3).rank") == 2
    ticket = lua(b.host, ENQUEUE)
    a.node.kill()
    assert next_push(b.host, "sys.ticket") == {"ticket": ticket["id"], "mode": "duel", "outcome": "failed"}
    assert [entry["score"] for entry in lua(b.host, BOARD + "return board:top(5)")] == [5, 3]
    assert lua(b.host, ENQUEUE)["id"] != ticket["id"]


def test_boards_are_unavailable_while_nats_is_away(room_games, nats):
    (a,) = room_games.start("a", cluster_lease=SHORT_LEASE)
    lua(a.host, BOARD + "board:submit(player.id, 5)")
    nats.stop()
    a.node.wait_for_log("this node has lost its lease")
    for call in "board:top()", "board:submit(player.id, 9)", "board:remove(player.id)":
        a.host.expect_error("unavailable", "lua", code=BOARD + call)
    a.host.expect_error("unavailable", "lua", code=ENQUEUE)
    nats.start()
    wait_until(lambda: a.host.ask("lua", code=BOARD + "board:count()")["ok"], "the boards")
    assert lua(a.host, BOARD + "return board:rank(player.id).score") == 5


def test_an_unanswered_score_is_unconfirmed_for_a_service_and_undone_for_a_command(room_games):
    (a,) = room_games.start("a")
    lua(a.host, BOARD + "board:count()")
    (b,) = room_games.start("b", cluster_timeout=1)
    wait_until(lambda: b.host.ask("lua", code=BOARD + "board:count()")["ok"], "the boards")
    a.node.freeze()
    b.host.expect_error("unavailable", "lua", code=BOARD + "board:submit(player.id, 9)")
    assert outside_a_command(b.host, BOARD + "return select(2, pcall(board.submit, board, 7, 3)).code") == "unconfirmed"
    b.host.expect_error("unavailable", "lua", code=BOARD + "board:top()")
    a.node.thaw()
    wait_until(lambda: lua(a.host, BOARD + "return board:rank(7)"), "the score")
    assert lua(a.host, BOARD + "return board:count()") == 1
