"""The database file, from one server and one version to the next."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from harness import expect_same
from services.game import dig, expect_state, lua

# Of the guest in version_1.sql.
GUEST_TOKEN = "59eb1f2a1c6871aa54e1409668eb92c1466553553259089ad81918b196f8b94a"


def test_a_database_of_version_1_still_plays(game):
    with contextlib.closing(sqlite3.connect(game.database)) as connection:
        connection.executescript((Path(__file__).parent / "version_1.sql").read_text())
    alice = game.start().login("alice")
    every_kind = [False, True, -(2**63), 1.5, "文", [], {}, {"7": 1}]
    expect_same(alice.call("look"), {"gold": 2, "items": {"lamp": 1}, "kinds": every_kind})
    expect_same(alice.call("say", text="again"), {"lines": 2})
    guest = game.enter("sys.resume", False, token=GUEST_TOKEN)
    guest.expect_push("gift", 1, {"from": alice.id, "amount": 4})
    expect_state(guest, 4)
    assert game.guest().id == 3


def test_a_newer_schema_is_refused_and_left_alone(game):
    game.start().node.stop()
    game.sql("INSERT INTO skyloom_schema VALUES (99)")
    before = game.database.read_bytes()
    game.refuse_to_start("its schema has version 99")
    assert game.database.read_bytes() == before


def test_a_second_server_on_the_same_file_is_refused(game):
    player = game.start().guest()
    (game.folder / "alias.db").symlink_to(game.database)
    game.refuse_to_start("alias.db: another server is using it", database="alias.db")
    assert lua(player, "player:save() return true")


@pytest.mark.parametrize(
    ("database", "text"),
    [
        ("missing/game.db", "missing/game.db: No such file or directory"),
        ("chat.lua", "chat.lua: file is not a database"),
        ("postgresql://ada:hunter2@localhost/game", "postgresql:// URLs are not supported"),
    ],
)
def test_a_database_that_cannot_be_opened_ends_the_start(game, database, text):
    game.refuse_to_start(text, database=database)
    assert "hunter2" not in game.launcher.nodes[0].log()


@pytest.mark.parametrize("database", ["my 存档?.db", ":memory:"])
def test_any_file_name_will_do_and_memory_makes_no_file(game, database):
    player = game.start(database=database).guest()
    dig(player, 2)
    player.logout()
    expect_state(game.again(player), 2)
    assert (game.folder / database).exists() == (database != ":memory:")


def test_while_another_program_holds_the_lock_reads_work_and_logins_are_unavailable(game):
    player, stranger = game.start().guest(), game.node.player()
    lua(player, 'db.set("motto", "dig") player:save()')
    with contextlib.closing(sqlite3.connect(game.database, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        stranger.expect_error("unavailable", "sys.guest")
        assert lua(player, 'return db.get "motto"') == "dig"
    stranger.enter("sys.guest")


def test_writes_that_nobody_waits_for_are_stored_before_the_exit(game):
    player = game.start().guest()
    lua(player, 'for n = 1, 2000 do skynet.fork(db.set, "key" .. n, n) end')
    game.node.stop()
    assert game.sql("SELECT count(*) FROM skyloom_values") == [(2000,)]
