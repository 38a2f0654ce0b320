"""PostgreSQL behind pgbouncer, and over TLS."""

import contextlib
import shutil
import subprocess

import pytest

from harness import Postgres
from harness.certificates import make_certificate
from harness.databases import Server, program
from services.db.commands import db
from services.game import connect, dig, expect_state, lua, on_postgresql, sql


class Pgbouncer(Server):
    ready_line = "process up"

    def __init__(self, postgres: Postgres, **settings):
        super().__init__()
        self.folder.chmod(0o755)
        (self.folder / "users").write_text('"skyloom" ""\n')
        settings |= {"listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": ""}
        settings |= {"auth_type": "trust", "auth_file": "users"}
        lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
        (self.folder / "ini").write_text("\n".join(lines + [f"{key} = {value}" for key, value in settings.items()]))
        as_other = ["--user", "postgres"] if self.folder.owner() == "root" else []  # it refuses to run as root
        self.command = [program("pgbouncer", "pgbouncer"), *as_other, "ini"]

    def url(self, direct: str) -> str:
        return f"postgresql://skyloom@127.0.0.1:{self.port}/{direct.rpartition('/')[2]}"


POOLS = {
    "one session": {"pool_mode": "transaction", "default_pool_size": 1},
    "sessions in turn": {"pool_mode": "transaction", "default_pool_size": 3, "server_round_robin": 1},
    "session mode": {"pool_mode": "session"},
}


@on_postgresql
@pytest.mark.parametrize("pool", POOLS)
def test_two_nodes_behind_a_pooler_each_get_their_own_answers(game, pool):
    with Pgbouncer(game.postgres, **POOLS[pool]) as pooler:
        url = pooler.url(game.database)
        first = game.start(database=url).guest()
        first_node, second = game.node, game.start(database=url).guest()
        lua(first, 'db.execute "CREATE TABLE tally (n BIGINT)" db.execute "INSERT INTO tally VALUES (0)"')
        code = """for round = 1, 40 do
            assert(db.query(("SELECT %d + ? AS n"):format(player.id * 1000), round)[1].n == player.id * 1000 + round)
            db.execute "UPDATE tally SET n = n + 1"
        end
        player.state.gold = player.id player:save()
        return db.query "SHOW statement_timeout" """
        assert lua(first, code) == [{"statement_timeout": "2500ms"}]

        for player in first, second:
            player.send(player.request("lua", code=code))
        for player in first, second:
            assert "error" not in player.reply()
        assert game.sql("SELECT n FROM tally") == [(120,)]

        lua(first, 'db.execute "CREATE TEMP TABLE secret (n BIGINT)"')
        read = 'return (pcall(db.query, "SELECT * FROM secret"))'
        assert not any(lua(second, read) for _ in range(3))
        assert pool != "session mode" or lua(first, read)
        assert sql(url, "SHOW statement_timeout") == [("0",)]

        for source in url, game.database:
            assert "another server is using it" in db(game, "copy", source, "out.db", status=1)
        if pool == "session mode":
            db(game, "backup", "out", "--database", url)
        else:
            assert "pooler in transaction mode" in db(game, "backup", "out", "--database", url, status=1)
        first_node.stop()
        game.node.stop()
        expect_state(game.start(database=url).again(second), second.id)
        game.node.stop()


@on_postgresql
@pytest.mark.parametrize("in_turn", [0, 1])
def test_a_backup_knows_transaction_mode_in_an_idle_pool_of_any_size(game, in_turn):
    game.start().node.stop()
    with Pgbouncer(game.postgres, pool_mode="transaction", server_round_robin=in_turn) as pooler:
        url = pooler.url(game.database)
        for size in 1, 2, 3, 4:
            with contextlib.ExitStack() as sessions:
                for _ in range(size):
                    session = sessions.enter_context(contextlib.closing(connect(url)))
                    sessions.enter_context(session).cursor().execute("SELECT 1")
            assert "pooler in transaction mode" in db(game, "backup", "out", "--database", url, status=1)


@on_postgresql
def test_a_game_is_copied_through_a_pooler(game):
    player = game.start(database="game.db").guest()
    dig(player, 2)
    game.node.stop()
    with Pgbouncer(game.postgres, **POOLS["sessions in turn"]) as pooler:
        db(game, "copy", "game.db", pooler.url(game.database))
        expect_state(game.start(database=pooler.url(game.database)).again(player), 2)
        game.node.stop()


@on_postgresql
def test_a_pooler_in_statement_mode_is_refused_at_the_start(game):
    with Pgbouncer(game.postgres, pool_mode="statement") as pooler:
        game.refuse_to_start("statement pooling", database=pooler.url(game.database))


def test_verify_full_goes_by_the_systems_authorities(game, monkeypatch):
    authority, stranger = (make_certificate(game.folder, name) for name in ("authority", "stranger"))
    issued = make_certificate(game.folder, "server", "IP:127.0.0.1", authority)
    monkeypatch.setenv("HOME", str(game.folder))
    with Postgres() as postgres:
        data = postgres.folder / "data"
        for source, name in (issued.file, "server.crt"), (issued.key, "server.key"):
            shutil.chown(shutil.copy(source, data / name), data.owner())
        with (data / "postgresql.conf").open("a") as settings:
            settings.write("ssl = on\n")
        plain = postgres.start().new_database()
        url = f"{plain}?sslmode=verify-full"
        game.refuse_to_start("certificate verify failed", database=url)

        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        player = game.start(database=url).guest()
        assert lua(player, 'return db.query "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"')[0]["ssl"]
        db(game, "backup", "out", "--database", url)
        subprocess.run(["pg_restore", "--list", game.folder / "out"], check=True, capture_output=True)
        game.node.stop()
        db(game, "copy", url, "copy.db")

        def show(database, status=0, **env):
            return db(game, "show", "1", "--database", database, status=status, **env)

        show(plain, PGSSLMODE="verify-full")
        show(f"{plain}?sslrootcert=system")
        assert "does not match host name" in show(url.replace("127.0.0.1", "localhost") + "&hostaddr=127.0.0.1", 1)
        show(f"{plain}?sslmode=require", SSL_CERT_FILE=str(stranger.file))

        # Authorities that the user has named are the only ones.
        game.launcher.write(".pg_service.conf", f"[game]\nsslrootcert={stranger.file}\n")
        assert "verify failed" in show(f"{url}&service=game", 1)
        assert "verify failed" in show(url, 1, PGSSLROOTCERT=str(stranger.file))
        game.launcher.write(".postgresql/root.crt", stranger.file.read_text())
        assert "verify failed" in show(url, 1)


@on_postgresql
@pytest.mark.parametrize("pool", [None, "sessions in turn"])
def test_units_of_two_nodes_take_turns_at_one_key(game, pool):
    code = """for id = 1 << 40, (1 << 40) + 299 do
        local function unit(...) return assert(skynet.call("skyloom.db", "lua", "unit", id, ...)) end
        local _, count = unit("shared", {}, "get", "count")
        unit(false, { "set", "count", tostring((count or 0) + 1) }, "commit")
    end"""
    with Pgbouncer(game.postgres, **POOLS[pool]) if pool else contextlib.nullcontext() as pooler:
        url = pooler.url(game.database) if pool else game.database
        players = [game.start(database=url, database_timeout=60).guest() for _ in range(2)]
        for player in players:
            player.send(player.request("lua", code=code))
        for player in players:
            assert "error" not in player.reply()
        assert game.sql("SELECT value FROM skyloom_values") == [(b"600",)]
        assert game.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'") == []
        for node in game.launcher.nodes:
            node.stop()
