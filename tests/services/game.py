"""A scratch copy of first_game/, and what the tests of the gateway, the agent and the db do with it."""

import contextlib
import sqlite3
from pathlib import Path

import psycopg2
import pytest

from harness import Launcher, Player, Postgres, expect_same, wait_until

PASSWORD = "Correct-horse-7-battery"
PRICES = {"lamp": 3, "rope": 5}

on_both_engines = pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
on_postgresql = pytest.mark.parametrize("engine", ["postgresql"])

# `lua` runs a test's code as a command. There, and in anything added, `chat("await", name)` waits until someone has
# called `chat("signal", name)`.
PROBE = """
local db, gateway, json = require "skyloom.db", require "skyloom.gateway", require "skyloom.json"
function command.lua(player, args)
	local code = "local player, args, agent, skynet, db, gateway, json, chat = ... " .. args.code
	return assert(load(code, "=test"))(player, args, agent, skynet, db, gateway, json, chat)
end
"""
SIGNALS = """
local signals = {}
function command.signal(name) signals[name] = true end
function command.await(name)
	while not signals[name] do skynet.sleep(1) end
end
"""


class Game:
    def __init__(self, launcher: Launcher, probe=True, postgres: Postgres | None = None):
        self.launcher, self.folder = launcher, launcher.folder
        self.postgres = postgres
        self.database = postgres.new_database() if postgres else self.folder / "game.db"
        launcher.copy(Path(__file__).parent / "first_game")
        if probe:
            self.add(PROBE)
            self.edit("skynet.start(", f"{SIGNALS}\nskynet.start(", "chat.lua")

    def edit(self, old, new, file="player.lua"):
        text = (self.folder / file).read_text()
        assert text.count(old) == 1, f"{file} does not hold {old!r} once"
        self.launcher.write(file, text.replace(old, new))
        return self

    def add(self, lua):
        return self.edit("agent.start {", f"{lua}\n\nagent.start {{")

    def options(self, lua):
        """Adds options to `gateway.open`."""
        return self.edit('agent = "player",', f'agent = "player", {lua},', "main.lua")

    def log_hooks(self):
        """Makes the hooks write "hook: in ID" and "hook: out ID" to the log."""
        for old, word in ('chat("join"', "in"), ('chat("leave"', "out"):
            self.edit(old, f'skynet.error("hook: {word}", player.id) {old}')
        return self

    def start(self, **keys):
        self.node = self.launcher.play(**{"thread": 2} | ({"database": self.database} if self.postgres else {}) | keys)
        return self

    def refuse_to_start(self, text, **keys):
        self.launcher.start("main", **{"database": self.database} | keys).expect_refusal(text)

    def crash(self):
        """SIGKILL, and a new start."""
        self.node.kill()
        self.restart()

    def restart(self):
        self.node.restart().wait_for_port().wait_for_port(self.node.port2)

    def reload(self):
        command = self.launcher.run("reload", self.node.command[-1])
        assert command.exit_status() == 0, command.log()

    def enter(self, cmd, tcp, **args):
        """Returns once `on_login` has run."""
        player = self.node.player(tcp)
        player.enter(cmd, **args)
        player.call("look")
        return player

    def guest(self, tcp=False):
        return self.enter("sys.guest", tcp)

    def register(self, name, tcp=False):
        return self.enter("sys.register", tcp, name=name, password=PASSWORD)

    def login(self, name, tcp=False):
        return self.enter("sys.login", tcp, name=name, password=PASSWORD)

    def again(self, old, tcp=False):
        """A new login with the token of `old`."""
        return self.enter("sys.resume", tcp, token=old.token)

    def resume(self, old, seq, replayed, tcp=False):
        """Carries on from `old` with a new connection. Request ids go on rising."""
        player = self.node.player(tcp)
        player.last_request = old.last_request
        result = player.enter("sys.resume", token=old.token, session=old.session, seq=seq)
        expect_same([player.id, result["replayed"]], [old.id, replayed])
        assert not player.pushes, "a push came before the reply"
        return player

    def sql(self, statement, *parameters):
        return sql(self.database, statement, *parameters)

    @contextlib.contextmanager
    def failing_saves(self, condition="TRUE"):
        """The condition is SQL, in which NEW is the row of skyloom_saves."""
        action = f"BEGIN SELECT raise(ABORT, 'the disk is full') WHERE {condition}; END"
        if self.postgres:
            body = f"BEGIN IF {condition} THEN RAISE 'the disk is full'; END IF; RETURN NEW; END"
            self.sql(f"CREATE FUNCTION fail() RETURNS trigger AS $${body}$$ LANGUAGE plpgsql")
            action = "EXECUTE FUNCTION fail()"
        self.sql(f"CREATE TRIGGER outage BEFORE UPDATE OF changes ON skyloom_saves FOR EACH ROW {action}")
        yield
        self.sql("DROP FUNCTION fail CASCADE" if self.postgres else "DROP TRIGGER outage")

    @contextlib.contextmanager
    def locked(self):
        """Another program keeps the server from writing to its players."""
        lock = "LOCK skyloom_saves, skyloom_players IN EXCLUSIVE MODE" if self.postgres else "BEGIN IMMEDIATE"
        with contextlib.closing(connect(self.database)) as other:
            other.cursor().execute(lock)
            yield

    def stored(self, player):
        """The bytes of the player's last whole state, and then of the changes to it."""
        parts = self.sql(
            "SELECT 1, 0, 0, state FROM skyloom_players WHERE id = ? "
            "UNION ALL SELECT 2, epoch, revision, changes FROM skyloom_changes WHERE player = ? "
            "UNION ALL SELECT 3, 0, 0, changes FROM skyloom_saves WHERE player = ? ORDER BY 1, 2, 3",
            *[player.id] * 3,
        )
        return b"".join(part[3] or b"" for part in parts)

    def wait_for_save(self, player, text):
        wait_until(lambda: text.encode() in self.stored(player), f"a save that holds {text!r}")


def connect(database: str | Path):
    return psycopg2.connect(database) if isinstance(database, str) else sqlite3.connect(database, timeout=30)


def sql(database: str | Path, statement, *parameters):
    """Runs a statement from outside the server, on a URL or a file."""
    with contextlib.closing(connect(database)) as connection, connection:
        cursor = connection.cursor()
        cursor.execute(statement.replace("?", "%s") if isinstance(database, str) else statement, parameters)
        rows = cursor.fetchall() if cursor.description else []
        return [tuple(bytes(cell) if isinstance(cell, memoryview) else cell for cell in row) for row in rows]


def lua(player: Player, code, **args):
    return player.call("lua", code=code, **args)


def start_lua(player: Player, code):
    """Sends the command, and does not wait for its reply."""
    request = player.request("lua", code=code)
    player.send(request)
    return request


def dig(player: Player, times=1):
    return [player.call("dig") for _ in range(times)][-1]["gold"]


def expect_state(player: Player, gold, **items):
    expect_same(player.call("look"), {"gold": gold, "items": items})


def expect_chat(player: Player, seq, sender: Player, text):
    player.expect_push("chat", seq, {"from": sender.id, "text": text})


def expect_gift(player: Player, seq, sender: Player, amount):
    player.expect_push("gift", seq, {"from": sender.id, "amount": amount})


def expect_next_seq(player: Player, seq):
    """No push is on its way: a chat line of the player's own comes next. Everyone else gets that line too."""
    player.call("say", text="anything else?")
    expect_chat(player, seq, player, "anything else?")


def expect_kicked(player: Player):
    expect_same(player.until_closed()[-1], {"push": "sys.kicked", "data": {}})
