"""A database that is locked, slow, down or out of reach."""

import contextlib

import pytest

from harness import wait_until
from services.db.outside import outside_a_command
from services.game import connect, dig, expect_gift, expect_state, lua, on_both_engines, on_postgresql, sql, start_lua
from services.relay import Relay

ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"


@pytest.fixture
def relay(game):
    with Relay(game.postgres.port) as relay:
        relay.url = game.database.replace(str(game.postgres.port), str(relay.port))
        yield relay


@on_both_engines
def test_while_another_program_holds_a_lock_reads_work_and_saves_wait(game):
    player, stranger = game.start(database_timeout=3).guest(), game.node.player()
    lua(player, 'db.set("motto", "dig") player.state.gold = 3')
    with game.locked():
        stranger.expect_error("unavailable", "sys.guest")
        player.expect_error("unconfirmed", "buy", item="lamp")
        assert lua(player, 'return db.get "motto"') == "dig"
    stranger.enter("sys.guest")
    game.wait_for_save(player, "lamp")


@on_both_engines
def test_a_slow_statement_or_transaction_is_ended_and_saves_go_on(game):
    slow, other = game.start(database_timeout=3).guest(), game.guest()
    start_lua(slow, f'chat("signal", "slow") db.query "{ENDLESS}"')
    lua(other, 'chat("await", "slow") player.state.gold = 1 player:save()')
    assert not slow.reply()["ok"]
    game.node.wait_for_log(r'took over 1500 ms \(add an index, or raise the config key "database_timeout"\)')

    start_lua(slow, 'db.transaction(function() db.set("k", 1) chat("signal", "open") chat("await", "late") end)')
    assert lua(other, 'chat("await", "open") return db.get "k"') is None
    game.node.wait_for_log("rolling back a transaction of .* took over 1500 ms")
    lua(other, 'chat("signal", "late")')
    assert not slow.reply()["ok"]
    assert game.sql("SELECT * FROM skyloom_values") == []


@on_postgresql
def test_while_postgresql_is_down_play_goes_on_and_afterwards_everything_catches_up(game):
    alice, bob = game.start().guest(), game.guest()
    dig(alice, 5)
    game.postgres.stop()
    game.node.player().expect_error("unavailable", "sys.guest")
    alice.expect_error("unconfirmed", "give", to=bob.id, amount=2)
    assert "db.set failed" in lua(alice, 'return select(2, pcall(db.set, "k", 1))')
    lua(alice, 'skynet.fork(require("skyloom.mail").post, player.id, "gift", { amount = 10 }, "prize")')
    game.node.wait_for_log('cannot post "gift" to player 1 yet')
    assert dig(alice) == 4
    game.postgres.start()
    expect_gift(bob, 1, alice, 2)
    alice.expect_push("gift", 1, {"amount": 10})
    game.restart()
    expect_state(game.again(alice), 14)


@on_postgresql
def test_saves_catch_up_when_a_database_that_was_read_only_takes_writes_again(game):
    player, name = game.start().guest(), game.database.rpartition("/")[2]
    dig(player, 3)
    sql(game.postgres.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    game.postgres.restart()
    player.expect_error("unconfirmed", "buy", item="lamp")
    sql(game.postgres.url(), f"ALTER DATABASE {name} RESET default_transaction_read_only")
    lua(player, "player:save()")
    assert b"lamp" in game.stored(player)


@on_postgresql
def test_writes_that_share_a_commit_do_not_fail_in_a_deadlock_of_its_making(game):
    player = game.start(database=f"{game.database}?options=-cdeadlock_timeout%3D200", database_timeout=60).guest()
    game.sql("CREATE TABLE tills AS SELECT n AS id, 0 AS gold FROM generate_series(1, 3) AS n")
    code = """local left, failures = 3, json.array()
        for _, id in ipairs { 3, 1, 2 } do
            skynet.fork(function()
                local ok, failure = pcall(db.execute, "UPDATE tills SET gold = gold + 1 WHERE id = ?", id)
                left, failures[#failures + 1] = left - 1, not ok and failure or nil
            end)
        end
        while left > 0 do skynet.sleep(1) end
        return failures"""
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with contextlib.closing(connect(game.database)) as gate, contextlib.closing(connect(game.database)) as other:
        # The gate holds up the first write, so that the other two go together.
        gate.cursor().execute("UPDATE tills SET gold = 10 WHERE id = 3")
        other.cursor().execute("SET deadlock_timeout = '1h'; UPDATE tills SET gold = 10 WHERE id = 2")
        start_lua(player, code)
        wait_until(lambda: game.sql(waiting), "the first write to wait")
        gate.commit()
        wait_until(lambda: not game.sql("SELECT 1 FROM tills WHERE id = 1 FOR UPDATE SKIP LOCKED"), "the second write")
        other.cursor().execute("UPDATE tills SET gold = gold + 10 WHERE id = 1")
        other.commit()
    assert player.reply()["result"] == []
    assert game.sql("SELECT gold FROM tills") == [(11,)] * 3


@on_postgresql
def test_commits_stay_synchronous_when_the_server_is_told_otherwise(game):
    player = game.start().guest()
    source = "SELECT source FROM pg_settings WHERE name = 'synchronous_commit'"
    assert lua(player, "return db.query(args.sql)", sql=source) == [{"source": "session"}]


@on_postgresql
def test_a_commit_that_gets_no_answer_is_settled(game, relay):
    player = game.start(database=relay.url).guest()
    lua(player, 'db.execute "CREATE TABLE sales (n BIGINT)" player:save()')
    insert = 'db.execute, "INSERT INTO sales VALUES (1)"'
    for fault, call, succeeds, rows in [
        ("lost answer", insert, True, 1),
        ("lost request", insert, True, 2),
        ("lost answer", f"db.transaction, {insert}", True, 3),
        ("lost request", f"db.transaction, {insert}", False, 3),
    ]:
        relay.fault = fault
        assert outside_a_command(player, f"return (pcall({call}))") == succeeds
        assert (relay.fault, game.sql("SELECT count(*) FROM sales")) == (None, [(rows,)])
    for fault, succeeds in ("lost answer", True), ("lost request", False):
        relay.fault = fault
        assert player.ask("lua", code=f"assert(pcall({insert}))")["ok"] == succeeds
        assert (relay.fault, game.sql("SELECT count(*) FROM sales")) == (None, [(4,)])


@on_postgresql
def test_a_server_that_falls_silent_fails_logins_and_saves_within_the_deadline(game, relay):
    player, stranger = game.start(database=relay.url, database_timeout=2).guest(), game.node.player()
    dig(player, 3)
    relay.fault = "silence"
    stranger.send(stranger.request("sys.resume", token=player.token))
    player.expect_error("unconfirmed", "buy", item="lamp")
    assert stranger.reply()["error"]["code"] == "unavailable"
    relay.fault = None
    wait_until(lambda: player.ask("lua", code="player:save()")["ok"], "a save")
    assert b"lamp" in game.stored(player)
