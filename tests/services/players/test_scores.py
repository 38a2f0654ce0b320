"""A handler's scores are stored with its commit, and delivered like letters."""

from harness import wait_until
from services.game import lua, on_both_engines
from services.players.market import fail, raise_flag, start_waiting

pytestmark = on_both_engines


def top(player):
    return [(entry["player"], entry["score"]) for entry in lua(player, "return board:top()")]


def test_a_handler_sees_its_own_scores_and_nobody_else_does_until_it_commits(market):
    ada, bob = market.start().guest(), market.guest()
    lua(bob, "board:submit(player.id, 5)")
    code = """local first, second = board:submit(player.id, 3), board:submit(player.id, 3)
        await "seen"
        return { first.rank, second.rank, second.score, board:top()[1].player, board:count() }"""
    start_waiting(ada, bob, code, "seen")
    assert top(bob) == [(bob.id, 5)]
    raise_flag(bob, "seen")
    assert ada.reply()["result"] == [2, 1, 6, ada.id, 2]
    assert top(bob) == [(ada.id, 6), (bob.id, 5)]
    fail(ada, 'assert(board:remove(player.id) and not board:rank(player.id)) agent.refuse "no"', "no")
    assert top(ada) == [(ada.id, 6), (bob.id, 5)]


def test_a_sum_counts_once_however_often_its_handler_runs(market):
    ada, bob = market.start().guest(), market.guest()
    letter = 'board:submit(player.id, 1) tries = (tries or 0) + 1 assert(tries > 1) player:push "counted"'
    lua(ada, 'player:post(player.id, "lua", args.letter)', letter=letter)
    ada.expect_push("counted", 1, None)

    start_waiting(ada, bob, 'board:submit(player.id, 10) db.get "key" await "changed" db.set("key", 1)', "changed")
    lua(bob, 'db.set("key", 2)')
    raise_flag(bob, "changed")
    assert ada.reply()["ok"]
    assert top(bob) == [(ada.id, 11)]


def test_a_score_that_was_acknowledged_and_not_yet_delivered_survives_a_crash(market):
    player = market.start().guest()
    lua(player, "board:submit(player.id, 1)")
    assert top(player) == [(player.id, 1)]
    market.sql("ALTER TABLE skyloom_scores RENAME TO away")
    assert "unconfirmed" not in player.ask("lua", code="board:submit(player.id, 10)")
    market.node.wait_for_log("stored scores wait for the database")
    market.node.kill()
    market.sql("ALTER TABLE away RENAME TO skyloom_scores")
    for _ in range(2):
        market.crash()
        assert top(market.again(player)) == [(player.id, 11)]
    assert market.sql("SELECT * FROM skyloom_mail") == []


def test_a_score_that_could_not_be_delivered_is_tried_again(market):
    player = market.start().guest()
    assert top(player) == []
    market.sql("ALTER TABLE skyloom_scores RENAME TO away")
    lua(player, "board:submit(player.id, 10)")
    market.node.wait_for_log("stored scores wait for the database")
    market.sql("ALTER TABLE away RENAME TO skyloom_scores")
    wait_until(lambda: top(player) == [(player.id, 10)], "the score")


def test_a_board_can_be_first_used_while_the_handler_holds_the_database(market):
    player = market.start().guest()
    sell = """earn(player, 1) db.execute "INSERT INTO lots VALUES (1, 1)"
        local score = require("skyloom.leaderboards").board(args.board, { keep = "sum" }):submit(player.id, 1).score"""
    fail(player, f'{sell} agent.refuse "no"', "no", board="refused")
    assert lua(player, f"{sell} return score", board="plain") == 1
    assert lua(player, f"return db.transaction(function() {sell} return score end)", board="in a transaction") == 1
    assert lua(player, f"player:save() {sell} return score", board="after a commit point") == 1
    assert lua(player, 'return { player.state.gold, #db.query "SELECT * FROM lots" }') == [3, 3]
    wait_until(lambda: market.sql("SELECT score FROM skyloom_scores") == [(1,)] * 3, "the three scores")
