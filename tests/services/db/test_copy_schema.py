"""`db copy` carries all of a game's schema, or refuses."""

import contextlib
import sqlite3

import psycopg2
import pytest

from services.db.commands import db
from services.game import connect, on_both_engines, on_postgresql, sql

SHOP = """
CREATE VIEW dear_names AS SELECT name FROM dear;
CREATE TABLE goods (id INTEGER, name TEXT NOT NULL, price INT DEFAULT 5 CHECK (price > 0), rare BOOLEAN DEFAULT 0,
    twice INT AS (price * 2), [code] BLOB DEFAULT x'00' CHECK (length(CAST(code AS BLOB)) = 1),
    part_of INT REFERENCES goods, PRIMARY KEY (id));
CREATE UNIQUE INDEX one_name ON goods (name);
CREATE UNIQUE INDEX one_in_any_case ON goods (lower(name));
CREATE UNIQUE INDEX one_rare ON goods (price) WHERE rare;
CREATE TABLE sales (id INTEGER PRIMARY KEY AUTOINCREMENT, item TEXT REFERENCES goods (name) ON DELETE CASCADE);
CREATE VIEW dear AS SELECT `name` FROM goods WHERE price > 5 AND name LIKE 'l%';
INSERT INTO goods (id, name, price, rare, part_of) VALUES (1, 'Lamp', 9, 1, 2), (2, 'rope', 2, 0, NULL);
INSERT INTO sales VALUES (1, 'Lamp'), (40, 'rope');
DELETE FROM sales WHERE id = 40;
"""
AUDIT = "CREATE TABLE audit (what TEXT); CREATE TABLE sales (id BIGINT);"
TRIGGERS = {
    "sqlite": "CREATE TRIGGER noted AFTER INSERT ON sales BEGIN INSERT INTO audit VALUES ('sold'); END;",
    "postgresql": """
        CREATE FUNCTION note() RETURNS trigger AS $$BEGIN INSERT INTO audit VALUES ('sold'); RETURN NULL; END$$
            LANGUAGE plpgsql;
        CREATE TRIGGER noted AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION note();""",
}


def script(database, text):
    with contextlib.closing(connect(database)) as connection, connection:
        connection.cursor().execute(text) if isinstance(database, str) else connection.executescript(text)


def made(game, database, text=""):
    game.start(database=database).node.stop()
    if text:
        script(database, text)
    return database


def copy(game, source, target, status=0):
    return db(game, "copy", source, target, status=status)


def expect_refused(database, statement):
    with pytest.raises((sqlite3.IntegrityError, psycopg2.IntegrityError)):
        sql(database, statement)


@on_both_engines
def test_a_schema_of_sqlite_arrives_whole(game):
    copy(game, made(game, game.folder / "old.db", SHOP), game.database)
    assert game.sql("SELECT * FROM dear_names") == [("Lamp",)]
    for values in "'rope', 1, FALSE", "'ROPE', 1, FALSE", "'gem', 9, TRUE", "'gem', 0, FALSE", "NULL, 1, FALSE":
        expect_refused(game.database, f"INSERT INTO goods (id, name, price, rare) VALUES (9, {values})")
    new = game.sql("INSERT INTO goods (name) VALUES ('gem') RETURNING id, price, rare, twice, code")
    assert new == [(3, 5, False, 10, b"\0")]
    assert game.sql("INSERT INTO sales (item) VALUES ('gem') RETURNING id") == [(41,)]


@on_both_engines
def test_a_table_that_the_target_has_gains_its_keys_and_its_counter(game):
    table = "CREATE TABLE codes (id INTEGER PRIMARY KEY, code TEXT{}, owner INT);"
    more = "CREATE UNIQUE INDEX one_each ON codes (owner); INSERT INTO codes VALUES (7, 'a', 1);"
    source = made(game, game.folder / "old.db", table.format(" UNIQUE") + more)
    copy(game, source, made(game, game.database, table.format("")))
    expect_refused(game.database, "INSERT INTO codes VALUES (9, 'a', 2)")
    expect_refused(game.database, "INSERT INTO codes VALUES (9, 'b', 1)")
    assert game.sql("INSERT INTO codes (code) VALUES ('b') RETURNING id") == [(8,)]


@on_both_engines
def test_a_trigger_is_made_or_asked_for_and_does_not_see_the_copy(game, engine):
    source = made(game, game.folder / "old.db", AUDIT + TRIGGERS["sqlite"] + "INSERT INTO sales VALUES (1);")
    made(game, game.database, AUDIT)
    if engine == "postgresql":
        assert "the trigger noted of sales: the target lacks it" in copy(game, source, game.database, status=1)
        assert game.sql("SELECT * FROM sales") == []
        script(game.database, TRIGGERS[engine])
    copy(game, source, game.database)
    game.sql("INSERT INTO sales VALUES (2)")
    assert game.sql("SELECT count(*) FROM audit") == [(2,)]


@on_both_engines
def test_each_rule_that_a_table_of_the_target_lacks_is_named(game):
    source = """CREATE TABLE guilds (id INT PRIMARY KEY); CREATE TABLE members (name TEXT COLLATE NOCASE NOT NULL,
        gold INT DEFAULT 100 CHECK (gold >= 0), guild INT REFERENCES guilds ON DELETE CASCADE,
        half INT AS (gold / 2))"""
    target = """CREATE TABLE guilds (id INT PRIMARY KEY);
        CREATE TABLE members (name TEXT, gold INT DEFAULT 0, guild INT REFERENCES guilds, half INT)"""
    said = copy(game, made(game, game.folder / "old.db", source), made(game, game.database, target), status=1)
    for part in (
        "collation of members (name)",
        "NOT NULL of members (name)",
        "DEFAULT 100 of members (gold)",
        "CHECK of members (gold)",
        "foreign key of members (guild) to guilds ON DELETE CASCADE",
        "generated column of members (half)",
    ):
        assert f"the {part}: the target lacks it" in said
    assert said.count("the target lacks it") == 6


@on_postgresql
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_schema_of_postgresql_is_asked_for_until_the_target_has_it(game, kind):
    others = """CREATE VIEW named AS SELECT name FROM pets; CREATE UNIQUE INDEX one_pet ON pets (lower(name));"""
    table = "CREATE TABLE pets (id {}, name TEXT DEFAULT 'rex' CHECK (name <> ''), tag BIGINT);"
    identity = table.format("BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
    only_there = "CREATE SEQUENCE tickets; CREATE SCHEMA logs; CREATE TABLE logs.lines (line TEXT);"
    rows = "CREATE UNIQUE INDEX one_tag ON pets (tag); INSERT INTO pets (tag) VALUES (1);"
    rows += "ALTER TABLE pets ALTER id RESTART 50;"
    made(game, game.database, identity + others + only_there + rows + "SELECT setval('tickets', 9)")
    sqlite = kind == "sqlite"
    target = game.folder / "new.db" if sqlite else game.postgres.new_database()
    made(game, target, table.format("INTEGER PRIMARY KEY") if sqlite else identity)
    said = copy(game, game.database, target, status=1)
    for part in "view named", "unique index one_pet of pets", "sequence tickets", "table logs.lines":
        assert f"the {part}: the target lacks it" in said
    assert ("the AUTOINCREMENT of pets (id)" in said) == sqlite

    if sqlite:
        script(game.database, "DROP SEQUENCE tickets; DROP SCHEMA logs CASCADE")
        script(target, "DROP TABLE pets;" + table.format("INTEGER PRIMARY KEY AUTOINCREMENT") + others)
    else:
        script(target, others + only_there)
    copy(game, game.database, target)
    assert sql(target, "INSERT INTO pets (name) VALUES ('tom') RETURNING id") == [(50,)]
    expect_refused(target, "INSERT INTO pets (name, tag) VALUES ('kit', 1)")
    assert sqlite or sql(target, "SELECT nextval('tickets')") == [(10,)]


@on_postgresql
def test_names_that_ignore_case_get_a_counterpart(game):
    table = "CREATE TABLE guilds (name {}); CREATE UNIQUE INDEX one_name ON guilds (name);"
    source = made(game, game.folder / "old.db", table.format("TEXT COLLATE NOCASE") + "INSERT INTO guilds VALUES ('a')")
    assert "the table guilds: the target lacks it, and refuses" in copy(game, source, game.database, status=1)
    script(game.database, "CREATE EXTENSION citext;" + table.format("citext"))
    copy(game, source, game.database)
    expect_refused(game.database, "INSERT INTO guilds VALUES ('A')")


def test_a_virtual_table_is_refused_and_the_user_version_is_kept(game):
    source = made(game, game.folder / "old.db", "PRAGMA user_version = 7; CREATE VIRTUAL TABLE chat USING fts5 (line)")
    assert "the virtual table chat cannot be copied" in copy(game, source, game.database, status=1)
    sql(source, "DROP TABLE chat")
    copy(game, source, game.database)
    assert game.sql("PRAGMA user_version") == [(7,)]
