"""Handlers that use the database behave as if they ran one after another."""

import contextlib

from harness import code_of, wait_until
from services.game import connect, lua, on_both_engines, on_postgresql, start_lua
from services.players.market import fail, gold_of, pushes_so_far, raise_flag, start_waiting

# Its first run waits between the read and the write.
ADD = 'local bank = db.get "bank" or 0 await "changed" {write}'
WRITE = 'db.set("bank", bank + 1)'


def run_into_a_conflict(player, other, before="", write=WRITE):
    lua(other, 'flags, runs = {}, 0 db.set("bank", 0)')
    start_waiting(player, other, f"runs = runs + 1 {before} {ADD.format(write=write)}", "changed")
    lua(other, 'db.set("bank", 100)')
    raise_flag(other, "changed")
    return [code_of(player.reply()), *lua(other, 'return { runs, db.get "bank" }')]


@on_both_engines
def test_after_a_conflict_a_command_is_undone_and_runs_again_with_fresh_arguments(market):
    player, other = market.start().guest(), market.guest()
    before = 'assert(not args.used) args.used = true earn(player, 1) player:push("run", runs)'
    assert run_into_a_conflict(player, other, before) == ["ok", 2, 101]
    assert [gold_of(player), pushes_so_far(player)] == [1, [2]]


@on_both_engines
def test_whatever_was_read_before_a_wait_is_checked_before_any_write(market):
    player, other = market.start().guest(), market.guest()
    assert run_into_a_conflict(player, other, write='db.set("copy", bank)') == ["ok", 2, 100]
    assert run_into_a_conflict(player, other, write=f'db.get "bank" {WRITE}') == ["ok", 2, 101]
    assert lua(other, 'db.execute "INSERT INTO lots VALUES (0, 0)" runs = 0 return db.get "copy"') == 100
    code = """runs = runs + 1
        db.query "SELECT random() FROM lots"
        local sql = "SELECT amount FROM lots WHERE seller = ? AND CURRENT_TIMESTAMP IS NOT NULL"
        local amount = db.query(sql, 0)[1].amount
        await "sold"
        db.execute("UPDATE lots SET amount = ?", amount + 1)
        return runs"""
    start_waiting(player, other, code, "sold")
    lua(other, 'db.execute "UPDATE lots SET amount = 100"')
    raise_flag(other, "sold")
    assert [player.reply()["result"], market.sql("SELECT amount FROM lots")] == [2, [(101,)]]


@on_both_engines
def test_pcall_does_not_hide_a_conflict(market):
    player, other = market.start().guest(), market.guest()
    caught = f"pcall(function() {WRITE} end) earn(player, 1)"
    assert run_into_a_conflict(player, other, write=caught) == ["ok", 2, 101]
    assert run_into_a_conflict(player, other, "skynet.fork(os.time)", caught) == ["internal", 1, 100]
    assert gold_of(player) == 1


@on_both_engines
def test_a_command_does_not_run_again_after_a_fork_a_timer_or_a_commit_point(market):
    player, other = market.start().guest(), market.guest()
    for step in "skynet.fork(os.time)", "skynet.timeout(1, os.time)", 'require("skyloom.timer").after(1, os.time)':
        assert run_into_a_conflict(player, other, f"earn(player, 1) {step}") == ["internal", 1, 100]
    assert gold_of(player) == 0
    for step in "player:save()", 'chat("join", 0)':
        assert run_into_a_conflict(player, other, f"earn(player, 1) {step} earn(player, 10)") == ["internal", 1, 100]
    assert gold_of(player) == 2


@on_both_engines
def test_a_deadline_does_not_keep_a_command_from_running_again(market):
    player, other = market.start().guest(), market.guest()
    assert run_into_a_conflict(player, other, 'service.within(20, db.get, "key")') == ["ok", 2, 101]


@on_both_engines
def test_no_update_is_lost_when_many_players_read_and_write_one_key_or_row(market):
    market.edit("agents = 1", "agents = 2", "main.lua")
    players = [market.start().guest(), *(market.guest() for _ in range(5))]
    lua(players[0], 'db.execute "INSERT INTO lots VALUES (0, 0)"')
    donations = [
        'db.set("bank", (db.get "bank" or 0) + 1)',
        'local bank = db.get "bank" skynet.sleep(0) db.set("bank", bank + 1)',
        'db.execute("UPDATE lots SET amount = ?", db.query("SELECT amount FROM lots")[1].amount + 1)',
    ]
    for donation in donations:
        for player in players:
            player.send(*(player.request("lua", code=f"earn(player, -1) {donation}") for _ in range(10)))
        assert {code_of(player.reply()) for player in players for _ in range(10)} == {"ok"}
    assert [gold_of(player) for player in players] == [-30] * 6
    assert lua(players[0], 'return { db.get "bank", db.query("SELECT amount FROM lots")[1].amount }') == [120, 60]


@on_both_engines
def test_a_row_that_was_read_inside_a_transaction_stays_as_it_is_through_a_wait(market):
    player, other = market.start(database_timeout=60).guest(), market.guest()
    lua(player, 'db.execute "INSERT INTO lots VALUES (0, 0)"')
    add = """db.transaction(function()
        local amount = db.query("SELECT amount FROM lots")[1].amount
        {}
        db.execute("UPDATE lots SET amount = ?", amount + 1)
    end)"""
    start_waiting(player, other, add.format('await "other"'), "other")
    lua(other, "flags.other = true " + add.format(""))
    assert player.reply()["ok"]
    assert market.sql("SELECT amount FROM lots") == [(2,)]


@on_postgresql
def test_a_select_that_writes_through_a_function_commits_with_the_state(market):
    player = market.start().guest()
    market.sql("CREATE FUNCTION sell() RETURNS int AS 'INSERT INTO lots VALUES (0, 1) RETURNING 1' LANGUAGE sql")
    for step in "skynet.sleep(0)", 'skynet.send(skynet.uniqueservice "chat", "lua", "signal", "sold")':
        fail(player, f'earn(player, 1) db.query "SELECT sell()" {step} error "late"')
        fail(player, f'db.query "SELECT * FROM lots" {step} earn(player, 10) error "late"')
    fail(player, 'earn(player, 10) db.query "SELECT * FROM lots" skynet.sleep(0) error "late"')
    assert [gold_of(player), market.sql("SELECT count(*) FROM lots")] == [2, [(2,)]]


@on_postgresql
def test_players_who_touch_different_rows_do_not_wait_for_each_other(market):
    player, other = market.start(database_timeout=120).guest(), market.guest()
    market.sql("ALTER TABLE lots ADD PRIMARY KEY (seller)")
    market.sql("INSERT INTO lots VALUES (?, 0), (?, 0)", player.id, other.id)
    update = 'earn(player, 1) db.execute("UPDATE lots SET amount = amount + 1 WHERE seller = ?", player.id)'
    with contextlib.closing(connect(market.database)) as holder:
        holder.cursor().execute("SELECT 1 FROM lots WHERE seller = %s FOR UPDATE", [player.id])
        start_lua(player, update)
        wait_until(lambda: market.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the update to wait")
        lua(other, update)
        lua(other, "earn(player, 1) player:save()")
        assert market.sql("SELECT amount FROM lots ORDER BY seller") == [(0,), (1,)]
    assert player.reply()["ok"]

    start_waiting(player, other, f'db.transaction(function() {update} await "done" end)', "done")
    lua(other, update)
    raise_flag(other, "done")
    assert player.reply()["ok"]
    assert market.sql("SELECT amount FROM lots") == [(2,), (2,)]


@on_both_engines
def test_nobody_reads_what_a_command_has_not_committed(market):
    player, other = market.start(database_timeout=60).guest(), market.guest()
    start_waiting(player, other, 'db.transaction(function() affect(player, 1) await "read" error "no" end)', "read")
    assert lua(other, 'flags.read = true return { db.get "key" or 0, #db.query "SELECT * FROM lots" }') == [0, 0]
    assert not player.reply()["ok"]
    fail(player, 'db.set("key", 1) assert(db.get "key" == 1) agent.refuse "no"', "no")
    assert lua(other, 'return db.get "key"') is None


@on_both_engines
def test_a_failed_transaction_does_not_hide_that_a_key_read_before_it_has_changed(market):
    player, other = market.start().guest(), market.guest()
    failed = 'pcall(db.transaction, function() db.set(args.key or "key", 7) error "no" end)'
    assert run_into_a_conflict(player, other, write=f"{failed} {WRITE}") == ["ok", 2, 101]
    assert lua(player, f'local bank = db.get "bank" {failed} {WRITE} return db.get "bank"', key="bank") == 102
