"""The database file, from one server and one version to the next."""

import contextlib
import time
from pathlib import Path

import pytest

from harness import expect_same
from services.game import connect, dig, expect_state, lua, on_both_engines, on_postgresql

# Of the guest in version_1_*.sql.
GUEST_TOKEN = "59eb1f2a1c6871aa54e1409668eb92c1466553553259089ad81918b196f8b94a"


@on_both_engines
def test_a_database_of_version_1_still_plays(game, engine):
    dump = (Path(__file__).parent / f"version_1_{engine}.sql").read_text()
    with contextlib.closing(connect(game.database)) as connection, connection:
        connection.cursor().execute(dump) if game.postgres else connection.executescript(dump)
    game.sql("UPDATE skyloom_tokens SET used_at = ?", int(time.time() * 1000))  # or they expire
    alice = game.start().login("alice")
    every_kind = [False, True, -(2**63), 1.5, "文", [], {}, {"7": 1}]
    expect_same(alice.call("look"), {"gold": 2, "items": {"lamp": 1}, "kinds": every_kind})
    expect_same(alice.call("say", text="again"), {"lines": 2})
    guest = game.enter("sys.resume", False, token=GUEST_TOKEN)
    guest.expect_push("gift", 1, {"from": alice.id, "amount": 4})
    expect_state(guest, 4)
    assert game.guest().id == 3
    top = lua(alice, 'return require("skyloom.leaderboards").board("gold"):top()')
    expect_same(top, [{"rank": 1, "player": 1, "score": 9, "data": "alice"}])


@on_both_engines
def test_a_newer_schema_is_refused_and_left_alone(game):
    game.start().node.stop()
    game.sql("INSERT INTO skyloom_schema VALUES (99)")
    before = game.postgres or game.database.read_bytes()
    game.refuse_to_start("its schema has version 99")
    assert game.postgres or game.database.read_bytes() == before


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
        ("postgresql://ada:hunter2@127.0.0.1:{port}/game", "Connection refused"),
        ("postgresql://ada:a@hunter2@127.0.0.1:{port}/game", "%40 for an @ in the password"),
        ("host=127.0.0.1 port={port} dbname=game password=hunter2", "not a list of libpq's keywords"),
        ("", "not an empty name"),
        ("mysql://ada:hunter2@127.0.0.1:{port}/game", "a URL that starts with postgresql://"),
    ],
)
def test_a_database_that_cannot_be_opened_ends_the_start(game, database, text):
    game.refuse_to_start(text, database=database.format(port=game.launcher.free_port()))
    assert "hunter2" not in game.launcher.nodes[0].log()


@pytest.mark.parametrize("database", ["my 存档?.db", ":memory:"])
def test_any_file_name_will_do_and_memory_makes_no_file(game, database):
    player = game.start(database=database).guest()
    dig(player, 2)
    player.logout()
    expect_state(game.again(player), 2)
    assert (game.folder / database).exists() == (database != ":memory:")


@on_both_engines
def test_writes_that_nobody_waits_for_are_stored_before_the_exit(game):
    player = game.start().guest()
    lua(player, 'for n = 1, 2000 do skynet.fork(db.set, "key" .. n, n) end')
    game.node.stop()
    assert game.sql("SELECT count(*) FROM skyloom_values") == [(2000,)]


@on_postgresql
def test_nodes_that_start_together_migrate_once_and_the_later_login_owns_the_player(game):
    steps = """{ "CREATE TABLE log (n BIGINT)", function()
        require("skyloom.db").execute "INSERT INTO log VALUES (1)"
        skynet.sleep(20)
    end }"""
    game.edit("gateway.open {", f'require("skyloom.db").migrate("log", {steps}) gateway.open {{', "main.lua")
    first, second, third = nodes = [game.launcher.start("main", database=game.database) for _ in range(3)]
    for node in nodes:
        node.wait_for_port()
    assert game.sql("SELECT * FROM log") == [(1,)]

    old, new = first.guest(), second.player()
    lua(old, "player.state.gold = 3 player:save()")
    new.enter("sys.resume", token=old.token)
    new.call("buy", item="lamp")
    old.send(old.request("give", to=old.id, amount=3))
    assert not any(reply["ok"] for reply in old.until_closed())
    newest = third.player()
    newest.enter("sys.resume", token=old.token)
    expect_state(newest, 0, lamp=1)
