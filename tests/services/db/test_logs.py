"""A SQLite file and the logs beside it, when an operator moves, empties or restores one of them."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys

import pytest

from services.game import dig, expect_state, lua

COMMANDS = [
    ["db", "show", "1", "--database", "game.db"],
    ["db", "backup", "out.db", "--database", "game.db"],
    ["db", "copy", "game.db", "out.db"],
    ["db", "copy", "other.db", "game.db"],
]
FRAME_HEADER = 24
FRAME = FRAME_HEADER + 4096
# Another program ends in the middle of a write, with a rollback journal.
UNFINISHED_WRITE = """
import os, sqlite3
file = sqlite3.connect("game.db", isolation_level=None)
file.executescript("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; DELETE FROM skyloom_players;"
                   "CREATE TABLE ballast AS SELECT zeroblob(1 << 20)")
os._exit(0)
"""


def files(game):
    return {file.name: file.read_bytes() for file in game.folder.glob("game.db*")}


def expect_refusals(game, text):
    """From a server and from each command, and no file changes."""
    other = game.launcher.play(database="other.db")
    other.stop()
    before = files(game)
    game.refuse_to_start(text)
    for words in COMMANDS:
        game.launcher.run(*words).expect_refusal(text)
    assert files(game) == before


def buy(player):
    dig(player, 3)
    player.call("buy", item="lamp")
    return player


def back_up(game, kind):
    """Each way in which an operator comes by a copy."""
    backup = game.folder / "monday.db"
    if kind == "skyloom's":
        assert game.launcher.run("db", "backup", backup.name, "--database", "game.db").exit_status() == 0
    elif kind == "sqlite's":
        with (
            contextlib.closing(sqlite3.connect(game.database)) as live,
            contextlib.closing(sqlite3.connect(backup)) as copy,
        ):
            live.backup(copy)
    else:
        game.node.stop()
        shutil.copy(game.database, backup)
        game.restart()
    return backup


def start_the_log_again(game):
    lua(game.guest(), "player:save()")
    assert game.sql("PRAGMA wal_checkpoint(RESTART)")[0][0] == 0


@pytest.mark.parametrize("fate", ["missing", "empty"])
def test_a_log_without_its_file_is_kept_until_the_file_is_back(game, fate):
    player = buy(game.start().guest())
    game.node.kill()
    moved = game.database.rename(game.folder / "moved.db")
    if fate == "empty":
        game.database.touch()
    expect_refusals(game, f"it is {fate}, but its log game.db-wal is there")
    moved.replace(game.database)
    game.restart()
    expect_state(game.again(player), 0, lamp=1)


def test_the_log_of_a_link_is_sought_beside_its_missing_target(game):
    game.start().guest()
    game.node.kill()
    game.database.unlink()
    (game.folder / "link.db").symlink_to("game.db")
    game.refuse_to_start("its log game.db-wal is there", database="link.db")


@pytest.mark.parametrize("kind", ["skyloom's", "sqlite's", "a copy at rest"])
def test_a_restored_backup_does_not_take_the_log_that_is_left(game, kind):
    player = buy(game.start().guest())
    backup = back_up(game, kind)
    start_the_log_again(game)
    buy(game.again(player))
    game.node.kill()
    shutil.copyfile(backup, game.database)
    expect_refusals(game, "game.db-wal is the log of another file")
    (game.folder / "game.db-wal").unlink()
    game.restart()
    expect_state(game.again(player), 0, lamp=1)


@pytest.mark.parametrize("visit", ["PRAGMA wal_checkpoint", "PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM"])
def test_a_file_keeps_its_own_log_through_other_programs_visits_and_a_move_of_both(game, visit):
    player = game.start().guest()
    lua(player, 'db.execute "CREATE TABLE sales (n BIGINT)"')
    for _ in range(2):
        game.sql(visit)
        buy(player)
        game.sql("PRAGMA wal_checkpoint")
    buy(player)
    game.node.kill()
    for suffix in "", "-wal":
        shutil.copyfile(game.folder / f"game.db{suffix}", game.folder / f"moved.db{suffix}")
    expect_state(game.start(database="moved.db").again(player), 0, lamp=3)


@pytest.mark.parametrize("fate", ["missing", "restored"])
def test_a_journal_that_is_left_is_neither_deleted_nor_applied(game, fate):
    player = buy(game.start().guest())
    backup = back_up(game, "skyloom's")
    game.node.stop()
    subprocess.run([sys.executable, "-c", UNFINISHED_WRITE], cwd=game.folder, check=True)
    moved = game.database.rename(game.folder / "moved.db")
    if fate == "restored":
        backup.rename(game.database)
    expect_refusals(game, "game.db-journal")
    moved.replace(game.database)
    game.sql("SELECT * FROM sqlite_schema")
    game.restart()
    expect_state(game.again(player), 0, lamp=1)


@pytest.mark.parametrize("fate", ["moved", "replaced"])
def test_a_file_that_is_taken_from_a_running_server_loses_nothing(game, fate):
    player = game.start(database_timeout=1).guest()
    backup, running = back_up(game, "skyloom's"), game.node
    buy(player)
    moved = game.database.rename(game.folder / "moved.db")
    if fate == "replaced":
        backup.rename(game.database)
    expect_refusals(game, "a program still uses a file that had this name")
    running.stop()
    game.refuse_to_start("game.db-wal")
    moved.replace(game.database)
    game.restart()
    expect_state(game.again(player), 0, lamp=1)


@pytest.mark.parametrize("kind", ["skyloom's", "a copy at rest", "nothing"])
def test_a_file_that_is_overwritten_under_a_running_server_gets_none_of_its_writes(game, kind):
    game.start(database_timeout=1).guest()
    content = b"" if kind == "nothing" else back_up(game, kind).read_bytes()
    start_the_log_again(game)
    player = buy(game.guest())
    dig(player, 3)
    game.database.write_bytes(content)
    player.expect_error("unconfirmed", "buy", item="lamp")
    game.node.wait_for_log("game.db was overwritten while in use")
    game.node.process.terminate()
    assert game.node.exit_status() == 1
    assert game.database.read_bytes() == content and (game.folder / "game.db-wal").exists()


def test_a_transaction_that_changes_nothing_writes_nothing(game):
    player, log = game.start().guest(), game.folder / "game.db-wal"
    lua(player, 'player:save() pcall(db.transaction, function() db.set("k", 1) error "undone" end)')
    before = log.read_bytes()
    lua(player, 'db.query "SELECT 1" db.set("absent", nil)')
    assert log.read_bytes() == before


@pytest.mark.parametrize("then", ["plays on", "crashes"])
def test_a_file_keeps_its_own_log_when_a_vacuum_has_moved_the_stamp(game, then):
    player = game.start().guest()
    game.node.stop()
    game.restart()
    game.sql("VACUUM")
    if then == "crashes":
        game.crash()
    buy(game.again(player))
    game.crash()
    expect_state(game.again(player), 0, lamp=1)


def test_a_file_keeps_its_own_log_wherever_a_crash_cuts_the_first_write_over_old_frames(game):
    player, log = game.start().guest(), game.folder / "game.db-wal"
    for _ in range(5):
        buy(player)
    assert game.sql("PRAGMA wal_checkpoint(RESTART)")[0][0] == 0
    old, database = log.read_bytes(), game.database.read_bytes()
    # A commit of many pages, whose frames lie where the log's last pass has stamps.
    game.sql("CREATE TABLE ballast AS SELECT zeroblob(100000)")
    game.node.kill()
    new = log.read_bytes()
    frames = [at for at in range(32, 32 + 20 * FRAME, FRAME) if b"skyloom:" in old[at : at + FRAME]]
    assert frames
    for at in frames:
        game.database.write_bytes(database)
        log.write_bytes(new[: at + FRAME_HEADER] + old[at + FRAME_HEADER :])
        assert game.launcher.run(*COMMANDS[0]).exit_status() == 0
    game.restart()
    expect_state(game.again(player), 0, lamp=5)


def test_the_first_start_on_a_backup_writes_no_journal_that_a_crash_could_leave(game):
    player = buy(game.start().guest())
    backup = back_up(game, "skyloom's")
    game.node.stop()
    backup.replace(game.database)
    (game.folder / "game.db-journal").symlink_to("no/such/folder")
    game.restart()
    expect_state(game.again(player), 0, lamp=1)
