"""`skyloom db`."""

import subprocess

import pytest

from harness.postgres import programs
from services.db.commands import db
from services.game import dig, expect_gift, expect_state, lua, on_both_engines, on_postgresql, sql

# As a game that has only ever met SQLite writes them.
TABLES = """db.migrate("shop", {{
	[[CREATE TABLE Sales (id INTEGER PRIMARY KEY AUTOINCREMENT,
		Item TEXT REFERENCES goods, blob BLOB, at INT, fee REAL)]],
	"CREATE TABLE goods (name TEXT PRIMARY KEY CHECK (name <> 'INTEGER'), rare BOOLEAN) WITHOUT ROWID",
	"CREATE UNIQUE INDEX by_time ON Sales (at)",
	"INSERT INTO goods VALUES ('灯', TRUE)",
	"INSERT INTO sales VALUES (1, '灯', x'00ff', 1 << 62, 0.1), (2, NULL, x'', NULL, 2), (7, NULL, NULL, NULL, NULL)",
	"DELETE FROM sales WHERE id = 7",
}})"""


def trade(game):
    alice, bob = game.register("alice"), game.guest()
    bob.logout()
    dig(alice, 9)
    alice.call("buy", item="lamp")
    alice.call("give", to=bob.id, amount=4)
    return alice, bob


def expect_traded(game, alice, bob, restored=False):
    expect_state(game.login("alice"), 2, lamp=1)
    expect_gift(game.again(bob), 1, alice, 4)
    assert game.guest().id > 3 if restored else game.guest().id == 3


@on_both_engines
def test_a_backup_of_a_running_game_plays(game):
    alice, bob = trade(game.start())
    config = game.node.command[1]
    db(game, "backup", "my 备份", "--config", config)
    assert "it exists" in db(game, "backup", "my 备份", "--config", config, status=1)
    assert "No such file" in db(game, "backup", "missing/backup", "--config", config, status=1)
    alice.call("give", to=bob.id, amount=1)
    restored = game.folder / "my 备份"
    assert restored.stat().st_mode & 0o077 == 0 and not list(game.folder.glob("*.partial*"))
    if game.postgres:
        file, restored = restored, game.postgres.new_database()
        subprocess.run([programs() / "pg_restore", "--dbname", restored, file], check=True)
    expect_traded(game.start(database=restored), alice, bob, restored=True)


@on_postgresql
def test_a_game_moves_from_sqlite_to_postgresql_with_its_own_tables(game):
    alice, bob = trade(game.start(database="game.db"))
    lua(alice, TABLES)
    assert "another server is using it" in db(game, "copy", "game.db", game.database, status=1)
    game.node.stop()
    output = db(game, "copy", "game.db", game.database)
    assert "Sales: 2 rows copied and checked" in output
    assert "has players already" in db(game, "copy", "game.db", game.database, status=1)
    assert "goods: the target lacks it" in db(game, "copy", game.database, "back.db", status=1)

    expect_traded(game.start(), alice, bob)
    assert game.sql("SELECT * FROM Sales ORDER BY id") == [(1, "灯", b"\0\xff", 2**62, 0.1), (2, None, b"", None, 2.0)]
    alice = game.again(alice)
    assert lua(alice, f'{TABLES} return db.query "INSERT INTO Sales (at) VALUES (1) RETURNING id"') == [{"id": 8}]
    for refused in "Sales (at) VALUES (1)", "Sales (Item) VALUES ('none')", "goods VALUES ('INTEGER')":
        assert not lua(alice, "return (pcall(db.execute, args.sql))", sql=f"INSERT INTO {refused}")


@on_postgresql
def test_a_game_moves_back_to_sqlite(game):
    alice, bob = trade(game.start())
    assert "another server is using it" in db(game, "copy", game.database, "game.db", status=1)
    game.node.stop()
    game.sql("SELECT setval('skyloom_mail_id_seq', 70)")
    db(game, "copy", game.database, "game.db")
    assert sql(game.folder / "game.db", "SELECT seq FROM sqlite_sequence WHERE name = 'skyloom_mail'") == [(70,)]
    expect_traded(game.start(database="game.db"), alice, bob)


@on_postgresql
def test_a_backup_puts_no_secret_on_a_command_line(game):
    game.start()
    assert "the URL's sslpassword" in db(
        game, "backup", "out", "--database", f"{game.database}?sslpassword=x", status=1
    )


@on_postgresql
def test_a_copy_that_does_not_read_back_the_same_leaves_nothing(game):
    player = game.start(database="game.db").guest()
    lua(player, 'db.execute "CREATE TABLE odds (p REAL)" db.execute "INSERT INTO odds VALUES (0.123)"')
    game.node.stop()
    game.sql("CREATE TABLE odds (p NUMERIC(3, 2))")
    assert "odds: it does not read back the same" in db(game, "copy", "game.db", game.database, status=1)
    assert game.sql("SELECT * FROM skyloom_players") == []


@on_both_engines
def test_show_prints_a_player_of_a_running_game(game):
    alice, bob = trade(game.start())
    lua(alice, r'player.state.odd = { [7] = 1.0, ["a b"] = { "\27[2J文\u{9b}", "\255" } } player:save()')
    shown = db(game, "show", "alice", "--database", game.database)
    assert shown.startswith('player: 1\nlogin: password "alice"\n') and "scrypt" not in shown
    state = r'{ gold = 2, items = { lamp = 1, }, odd = { ["a b"] = { "\x1b[2J文\u{9b}", "\xff", }, [7] = 1.0, }, }'
    assert shown.partition("state: ")[2].split() == state.split()
    assert 'letter 1: "gift" from 1 at ' in db(game, "show", str(bob.id), "--database", game.database)
    assert 'no player has the id or the name "9"' in db(game, "show", "9", "--database", game.database, status=1)


@pytest.mark.parametrize("words", [["show", "1"], ["backup", "out.db"], ["copy", "game.db", "out.db"]])
def test_a_missing_or_foreign_database_is_refused_and_no_file_is_made(game, words):
    assert "cannot open the database" in db(game, *words, status=1)
    assert not list(game.folder.glob("*.db"))
    sql(game.database, "CREATE TABLE other (x)")
    assert "no game has run on it" in db(game, *words, status=1)
