"""Every release opens the databases of all earlier ones, whole.

version_N_ENGINE.sql is a dump of what `play` left under version N of the schema. A test writes those of a new version.
"""

import contextlib
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import expect_same
from harness.postgres import programs
from services.game import PASSWORD, connect, dig, expect_gift, expect_state, lua, on_both_engines

pytestmark = on_both_engines

HERE = Path(__file__).parent
VERSIONS = sorted({int(path.name.split("_")[1]) for path in HERE.glob("version_*.sql")})

# `same` tells 1 from 1.0, 0.0 from -0.0, and a table that is marked as an array from one that is not.
VALUES = r"""
local every_kind = {
	false, true, 0, -1, 300, math.mininteger, math.maxinteger, 1.0, -0.0, 0.1, math.huge, 0 / 0, "", "文", "\0\255",
	("long"):rep(40), {}, json.array(), json.array { 1, { 2 } }, json.array { [2] = "hole" },
	{ [7] = 1, ["7"] = 2, [1.5] = 3, [true] = 4 },
}
local function same(a, b)
	if type(a) ~= "table" or type(b) ~= "table" then return ("%q"):format(a) == ("%q"):format(b) end
	for key in pairs(b) do if a[key] == nil then return false end end
	for key, value in pairs(a) do if not same(value, b[key]) then return false end end
	return getmetatable(a) == getmetatable(b)
end
local function migrate()
	db.migrate("shop", { "CREATE TABLE sales (item TEXT)", "INSERT INTO sales VALUES ('lamp')" })
end
local function prize(to) return require("skyloom.mail").post(to, "gift", { amount = 10 }, "match 81") end
local board = require("skyloom.leaderboards").board
local weekly = board("weekly", { keep = "sum", season = "weekly" })
"""


def start(game, returned=""):
    upgrade = "upgrades = { function(state) state.gold = state.gold * 100 end },"
    game.edit("commands = command,", f"commands = command, {upgrade} {returned}")
    game.edit("gateway.open {", 'gateway.identity("club", function(proof) return proof end) gateway.open {', "main.lua")
    return game.start()


def play(game):
    """Leaves a row of each kind in each of our tables, and returns the token of a guest."""
    alice, guest, cheat = start(game).register("爱丽丝"), game.guest(), game.register("cheat")
    game.enter("sys.login_with", False, provider="club", proof="member 7").logout()
    guest.logout()
    dig(alice, 9)
    alice.call("buy", item="lamp")
    alice.call("give", to=guest.id, amount=4)
    code = """migrate() prize(args.guest)
        db.set("every\\0kind", every_kind)
        board("gold"):submit(args.guest, 9, { name = "Bob" })
        board("gold"):submit(player.id, 9)
        weekly:submit(player.id, 0.5)
        db.set("week", (weekly:season()))
        gateway.ban(args.cheat, "speeding")
        player.state.kinds = every_kind
        player:post(args.cheat, "gift", { amount = 1 }, 10 * 365 * 86400)
        player:post(999, "gift", every_kind)"""
    lua(alice, VALUES + code, guest=guest.id, cheat=cheat.id)
    # These leave the state as it was, but partly in a chunk and a tail of changes.
    for code in "note = ('n'):rep(900)", "gold = 1", "note = ('o'):rep(400)", "note, player.state.gold = nil, 2":
        lua(alice, "player.state." + code)
    game.node.kill()
    return guest.token


def dump(game):
    if not game.postgres:
        with contextlib.closing(connect(game.database)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    text = subprocess.check_output([programs() / "pg_dump", "--inserts", "--no-owner", game.database], text=True)
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", "", text)


def schema_in(text):
    """The statements of a dump that define our tables."""
    statements = re.sub(r"(?m)^--.*\n", "", text).split(";\n")
    return sorted(" ".join(each.split()) for each in statements if re.match(r"(CREATE|ALTER) .*skyloom_", each))


def test_new_databases_have_the_schema_that_was_released_under_their_version(game, engine):
    """A released version is never edited, or new databases would differ from those that were brought up to date."""
    game.start().node.stop()
    [(version,)] = game.sql("SELECT max(version) FROM skyloom_schema")
    fixture = HERE / f"version_{version}_{engine}.sql"
    if not fixture.exists():
        token = play(game)
        fixture.write_text(f"-- Written by test_stored_format.py. Never edit it.\n-- token: {token}\n{dump(game)}")
        pytest.fail(f"{fixture.name} has been written: commit it")
    assert schema_in(dump(game)) == schema_in(fixture.read_text())


@pytest.mark.parametrize("version", VERSIONS)
def test_a_database_of_a_released_version_opens_whole(game, engine, version):
    text = (HERE / f"version_{version}_{engine}.sql").read_text()
    with contextlib.closing(connect(game.database)) as connection, connection:
        connection.cursor().execute(text) if game.postgres else connection.executescript(text)
    for table, column in ("skyloom_tokens", "used_at"), ("skyloom_mail_keys", "posted_at"):
        game.sql(f"UPDATE {table} SET {column} = ?", int(time.time() * 1000))  # or they expire
    start(game, "on_returned = function(player, name, data, to) player.returned = { name, data, to } end,")

    alice = game.node.player()
    alice.enter("sys.login", name="爱丽丝", password=PASSWORD)
    checks = """migrate()
        assert(same(player.state, { gold = 2, items = { lamp = 1 }, kinds = every_kind }), "the state")
        assert(same(player.returned, { "gift", every_kind, 999 }), "the returned letter")
        assert(same(db.get "every\\0kind", every_kind), "the value")
        assert(not prize(2), "the key of a letter")
        return { db.query "SELECT * FROM sales", board("gold"):top(), weekly:at(db.get "week"):top() }"""
    gold = [{"rank": 1, "player": 2, "score": 9, "data": {"name": "Bob"}}, {"rank": 2, "player": 1, "score": 9}]
    expect_same(lua(alice, VALUES + checks), [[{"item": "lamp"}], gold, [{"rank": 1, "player": 1, "score": 0.5}]])

    guest = game.enter("sys.resume", False, token=re.search(r"-- token: (\w+)", text)[1])
    expect_gift(guest, 1, alice, 4)
    guest.expect_push("gift", 2, {"amount": 10})
    expect_state(guest, 14)
    refusal = game.node.player().expect_error("banned", "sys.login", name="cheat", password=PASSWORD)
    assert refusal["error"]["message"] == "speeding"
    assert game.enter("sys.login_with", False, provider="club", proof="member 7").id == 4
    # From version 2 on, a database can tell that it has been restored, and skips the ids that may have been lost.
    assert game.guest().id == 5 if version == 1 else game.guest().id > 5
    assert game.sql("SELECT max(version) FROM skyloom_schema") == [(VERSIONS[-1],)]
