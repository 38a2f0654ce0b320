"""Values through `db copy`, in files that others wrote, and from a command's iterators."""

import contextlib
import os
import sqlite3
from pathlib import Path

import pytest

from services.db.commands import db
from services.game import expect_state, lua, on_postgresql, sql


def test_the_table_of_values_goes_to_postgresql_and_back(skyloom, postgres):
    def check(database, steps):
        node = skyloom.start("check_values", database=database, steps=steps, database_timeout=60)
        node.wait_for_log("all steps passed")
        node.stop()

    def copy(source, target):
        command = skyloom.run("db", "copy", source, target)
        assert command.exit_status() == 0, command.log()

    url = postgres.new_database()
    check("first.db", "create store")
    copy("first.db", url)
    check(url, "find")
    check("back.db", "create")
    copy(url, "back.db")
    check("back.db", "find")


def test_a_file_with_keys_in_both_forms_and_strings_in_double_quotes_works(game):
    game.start().node.stop()
    with contextlib.closing(sqlite3.connect(game.database)) as file:
        file.executescript("""
            CREATE TABLE receipts (id BLOB PRIMARY KEY, state TEXT CHECK (state IN ("new", "used")), paid BOOLEAN);
            CREATE TABLE uses (receipt BLOB REFERENCES receipts ON UPDATE CASCADE, code BYTEA, gold BIGINT);
            CREATE TABLE audit (what TEXT);
            CREATE VIEW fresh AS SELECT id, paid FROM receipts WHERE state = "new";
            CREATE TRIGGER noted AFTER UPDATE ON receipts BEGIN INSERT INTO audit VALUES ("changed"); END;
            INSERT INTO receipts VALUES (CAST('copied' AS BLOB), 'new', 0), ('played', 'used', 1), (x'ff', 'used', 1),
                ('twice', 'used', 1), (CAST('twice' AS BLOB), 'used', 1);
            INSERT INTO uses VALUES (CAST('copied' AS BLOB), '42', 2.5), ('played', CAST('007' AS BLOB), 1);
        """)
    player = game.start().guest()
    redeem = r'return db.execute("INSERT INTO receipts (id) VALUES (?) ON CONFLICT DO NOTHING", args.id or "\255")'
    assert [lua(player, redeem, id=id) for id in ("copied", "played", "twice")] + [lua(player, redeem)] == [0] * 4
    assert game.sql("SELECT count(*) FROM receipts") == [(5,)] and game.sql("PRAGMA foreign_key_check") == []
    assert lua(player, 'return db.query("SELECT * FROM fresh JOIN uses ON receipt = id WHERE code = ?", "42")') == [
        {"id": "copied", "paid": False, "receipt": "copied", "code": "42", "gold": 2.5}
    ]
    assert lua(player, 'return db.query "SELECT code FROM uses WHERE gold = 1"') == [{"code": "007"}]
    assert lua(player, 'return db.execute("UPDATE receipts SET paid = ? WHERE id = ?", true, "copied")') == 1
    assert game.sql("SELECT * FROM audit") == [("changed",)]
    assert not lua(player, """return (pcall(db.execute, "INSERT INTO uses (receipt) VALUES ('none')"))""")

    game.sql("INSERT INTO receipts VALUES (?, 'used', 1)", b"by a tool")
    assert lua(player, redeem, id="by a tool") == 0


def test_a_start_reads_the_blobs_only_if_another_program_has_written(game):
    def redeem(receipt):
        player = game.start().guest()
        return lua(player, 'return db.execute("INSERT OR IGNORE INTO receipts VALUES (?)", args.id)', id=receipt)

    game.start().node.stop()
    game.sql("CREATE TABLE receipts (id BLOB PRIMARY KEY)")
    game.sql("""CREATE TABLE replays AS WITH n(x) AS (SELECT 1 UNION SELECT x + 1 FROM n LIMIT 10000)
        SELECT zeroblob(3000) AS data FROM n""")
    for receipt in "after a stop", "after another":
        game.sql("INSERT INTO receipts VALUES (?)", receipt.encode())
        assert redeem(receipt) == 0
        game.node.stop()
    game.start().guest()
    game.sql("INSERT INTO receipts VALUES (?)", b"before a stop")
    game.node.stop()
    assert redeem("before a stop") == 0
    game.node.stop()

    try:
        os.setxattr(game.database, "user.test", b"1")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    assert redeem("new") == 1
    bytes_read = int(Path(f"/proc/{game.node.process.pid}/io").read_text().split()[1])
    assert bytes_read < os.path.getsize(game.database) / 2


def test_a_start_waits_for_blobs_that_take_longer_to_change_than_the_timeout(game):
    game.start().node.stop()
    with contextlib.closing(sqlite3.connect(game.database)) as file:
        # The CHECK makes a few rows cost as much as millions.
        file.executescript("""PRAGMA ignore_check_constraints = ON;
            CREATE TABLE receipts (id BLOB PRIMARY KEY CHECK (hex(zeroblob(4000000 + (id IS NULL))) <> ''));
            WITH n(x) AS (SELECT 1 UNION SELECT x + 1 FROM n LIMIT 1000)
            INSERT INTO receipts SELECT CAST('r' || x AS BLOB) FROM n;""")
    game.start(database_timeout=1)
    assert game.sql("SELECT DISTINCT typeof(id) FROM receipts") == [("text",)]


@on_postgresql
def test_a_copy_keeps_the_case_of_quoted_names_in_views_and_added_columns(game):
    steps = """db.execute 'CREATE TABLE "Items" (id BIGINT)'
        db.execute 'ALTER TABLE "Items" ADD "ownerId" BIGINT'
        db.execute 'CREATE VIEW "Owners" AS SELECT "ownerId" FROM "Items"'
        db.execute 'INSERT INTO "Items" VALUES (1, 7)'"""
    lua(game.start(database="game.db").guest(), steps)
    game.node.stop()
    db(game, "copy", "game.db", game.database)
    assert game.sql('SELECT "ownerId" FROM "Owners"') == [(7,)]


@on_postgresql
def test_a_long_decimal_is_not_rounded_by_a_copy(game):
    game.start(database="game.db").node.stop()
    game.start().node.stop()
    for database in game.database, game.folder / "game.db":
        sql(database, "CREATE TABLE balances (amount NUMERIC)")
    game.sql("INSERT INTO balances VALUES (12345678901234567890.123456789)")
    assert "balances: it does not read back the same" in db(game, "copy", game.database, "game.db", status=1)


def test_a_mail_handler_saves_from_an_iterator(game):
    game.add("""function mail.prize(player)
        player.state.gold = 7
        coroutine.wrap(player.save)(player)
        player:push("saved", {})
    end""")
    player = game.start(database_timeout=1).guest()
    lua(player, 'player:post(player.id, "prize", {})')
    player.expect_push("saved", 1, {})
    expect_state(player, 7)
