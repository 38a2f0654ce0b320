"""SQLite on a disk that is full or cannot sync, and with files that others meddle with."""

import fcntl
import os
import resource
import subprocess

import pytest

from services.db.outside import outside_a_command
from services.game import dig, expect_gift, expect_state, lua

# A sync fails if the node's folder has one of these files.
FAILING_SYNC = """
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
int fsync(int file) {
    if (unlink("fail_once") != 0 && access("fail_always", F_OK) != 0) return syscall(SYS_fsync, file);
    errno = EIO;
    return -1;
}
int fdatasync(int file) { return fsync(file); }
"""


@pytest.fixture
def on_failing_disk(game):
    library = game.folder / "failing_sync.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-o", library, "-"], input=FAILING_SYNC, text=True, check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    game.start(database_timeout=3).node.env |= {"LD_PRELOAD": "./failing_sync.so", "ASAN_OPTIONS": sanitizer}
    game.restart()
    return game


def test_while_the_disk_is_full_play_goes_on_and_afterwards_everything_catches_up(game):
    alice, bob = game.start().guest(), game.guest()
    dig(alice, 5)
    pid, size = game.node.process.pid, (game.folder / "game.db-wal").stat().st_size
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    alice.expect_error("unconfirmed", "give", to=bob.id, amount=2)
    game.node.player().expect_error("unavailable", "sys.guest")
    assert "db.set failed" in outside_a_command(alice, 'return select(2, pcall(db.set, "k", 1))')
    assert dig(alice) == 4
    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    expect_gift(bob, 1, alice, 2)
    lua(alice, "player:save()")
    game.crash()
    expect_state(game.again(alice), 4)
    expect_state(game.again(bob), 2)


def test_a_save_is_confirmed_only_once_the_disk_has_synced(on_failing_disk):
    game, player = on_failing_disk, on_failing_disk.guest()
    dig(player, 3)
    fault = game.launcher.write("fail_always", "")
    player.expect_error("unconfirmed", "buy", item="lamp")
    fault.unlink()
    game.wait_for_save(player, "lamp")


def test_a_commit_whose_sync_fails_is_settled_so_that_a_crash_cannot_bring_it_back(on_failing_disk):
    game, player = on_failing_disk, on_failing_disk.guest()
    lua(player, 'db.execute "CREATE TABLE sales (n BIGINT)" player:save()')
    game.launcher.write("fail_once", "")
    assert outside_a_command(player, 'return db.execute "INSERT INTO sales VALUES (1)"') == 1
    game.launcher.write("fail_once", "")
    insert = 'db.execute, "INSERT INTO sales VALUES (2)"'
    assert "changed nothing" in outside_a_command(player, f"return select(2, pcall(db.transaction, {insert}))")
    game.launcher.write("fail_once", "")
    player.expect_error("unavailable", "lua", code=f"pcall({insert})")
    game.node.kill()
    assert game.sql("SELECT n FROM sales") == [(1,)]


def test_a_game_that_reads_its_database_file_loses_no_save_to_another_programs_visit(game):
    player = game.start().guest()
    lua(player, 'assert(io.open("game.db")):close() assert(io.open "game.db-shm"):close()')
    with (game.folder / "game.db-shm").open("r+") as index, pytest.raises(BlockingIOError):
        fcntl.lockf(index, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 128)  # whoever gets this lock empties the file
    assert game.sql("SELECT count(*) FROM skyloom_players") == [(1,)]
    dig(player, 3)
    player.call("buy", item="lamp")
    game.crash()
    expect_state(game.again(player), 0, lamp=1)


def test_the_log_shrinks_again_after_a_large_transaction(game):
    player, log = game.start(database_timeout=60).guest(), game.folder / "game.db-wal"
    for code in 'db.execute "CREATE TABLE ballast AS SELECT zeroblob(40 << 20)"', 'db.set("a", 1)', 'db.set("b", 1)':
        lua(player, code)
    assert log.stat().st_size <= 32 << 20


def test_no_save_is_confirmed_while_the_file_has_another_name(game):
    player = game.start().guest()
    dig(player, 3)
    moved = game.database.rename(game.folder / "old.db")
    player.expect_error("unconfirmed", "buy", item="lamp")
    moved.rename(game.database)
    lua(player, "player:save()")
    assert b"lamp" in game.stored(player)


@pytest.mark.parametrize("file", ["game.db", "game.db-wal"])
def test_no_save_is_confirmed_into_a_deleted_file(game, file):
    player = game.start(database_timeout=2).guest()
    dig(player, 6)
    player.call("buy", item="lamp")
    (game.folder / file).unlink()
    player.expect_error("unconfirmed", "buy", item="lamp")
    game.node.wait_for_log(f"{file} was deleted or moved while in use")
    game.node.process.terminate()
    assert game.node.exit_status() == 1
    if file == "game.db-wal":
        game.restart()
        expect_state(game.again(player), 3, lamp=1)
