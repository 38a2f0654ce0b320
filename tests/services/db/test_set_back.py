"""A database that goes back in time gives out nothing twice, and no gold is made or lost by half an exchange."""

import shutil
import subprocess

import pytest

from harness import Postgres, code_of, wait_until
from harness.postgres import programs
from services.db.standby import Standby
from services.game import PASSWORD, Game, dig, expect_gift, expect_state, lua, on_both_engines, start_lua


@pytest.fixture(scope="module")
def own_postgres():
    with Postgres() as server:
        yield server.start()


@pytest.fixture
def on_primary(skyloom, own_postgres):
    return Game(skyloom, postgres=own_postgres)


def expect_new(player, earlier):
    assert max(each.id for each in earlier) < player.id < 2**53
    expect_state(player, 0)


def expect_ended_at_a_save(game, player):
    """Returns its next login."""
    start_lua(player, "player.state.gold = player.state.gold + 100 player:save()")
    assert not any(reply.get("ok") for reply in player.until_closed())
    again = game.node.player()
    wait_until(lambda: again.ask("sys.resume", token=player.token)["ok"], "a new login")
    return again


def test_after_a_failover_no_new_player_gets_the_id_of_one_that_the_standby_missed(on_primary):
    game = on_primary.start()
    old = game.guest()
    standby = Standby(game.postgres)
    missed = [game.guest() for _ in range(40)]
    for player in old, *missed:
        lua(player, "player.state.gold = 7 player:save()")
    standby.take_over()
    for _ in missed:
        expect_new(game.guest(), missed)
    lua(old, "player.state.gold = player.state.gold + 1 player:save()")
    assert code_of(missed[0].ask("sys.link", name="ghost", password=PASSWORD)) == "unavailable"
    game.crash()
    expect_state(game.again(old), 8)
    game.node.player().expect_error("bad_token", "sys.resume", token=missed[-1].token)
    assert game.sql("SELECT * FROM skyloom_credentials") == []


def test_nor_does_one_on_a_node_that_has_never_seen_those_after_two_failovers(on_primary):
    game = on_primary.start()
    standby = Standby(game.postgres)
    shutil.copytree(standby.data, game.postgres.folder / "second")
    subprocess.run(["chown", "-R", standby.user(), game.postgres.folder / "second"], check=True)
    missed = [game.guest() for _ in range(40)]
    for _ in range(2):
        game.node.kill()
        standby.take_over()
        game.restart()
        missed.append(game.guest())
        expect_new(missed[-1], missed[:-1])
        standby.data = game.postgres.folder / "second"


def test_a_load_that_the_standby_missed_cannot_save_over_a_later_one(on_primary):
    game = on_primary.start()
    player = game.guest()
    player.logout()
    standby = Standby(game.postgres)
    stale = game.again(player)
    standby.take_over()
    current = game.start().again(player)
    start_lua(stale, "player.state.gold = 100 player:save()")
    assert not any(reply.get("ok") for reply in stale.until_closed())
    lua(current, "player.state.gold = 5 player:save()")
    game.crash()
    expect_state(game.again(player), 5)


def test_a_gift_that_the_standby_missed_goes_back_for_both_players(on_primary):
    game = on_primary.start()
    alice, bob = game.guest(), game.guest()
    lua(alice, "player.state.gold = 5 player:save()")
    standby = Standby(game.postgres)
    alice.call("give", to=bob.id, amount=5)
    expect_gift(bob, 1, alice, 5)
    lua(bob, "player:save()")
    standby.take_over()
    expect_state(expect_ended_at_a_save(game, bob), 0)
    expect_state(expect_ended_at_a_save(game, alice), 5)


def test_a_letter_that_is_being_opened_at_a_failover_neither_counts_nor_removes_another(on_primary):
    on_primary.add('function mail.slow(player) chat("signal", "open") chat("await", "go") player.state.gold = 9 end')
    game = on_primary.start()
    alice, bob, away = game.guest(), game.guest(), game.guest()
    away.logout()
    standby = Standby(game.postgres)
    lua(alice, 'require("skyloom.mail").post(args.to, "slow", 1, "first") chat("await", "open")', to=bob.id)
    standby.take_over()
    lua(alice, 'require("skyloom.mail").post(args.to, "gift", { amount = 4 }, "second")', to=away.id)
    lua(alice, 'chat("signal", "go")')
    game.node.wait_for_log(f"cannot save player {bob.id}: .*set back")
    expect_state(game.again(away), 4)
    game.crash()
    expect_state(game.again(bob), 0)


@on_both_engines
@pytest.mark.parametrize("place", ["beside", "over"])
def test_a_restored_backup_gives_out_no_id_again(game, place):
    old = game.start().guest()
    dig(old, 2)
    old.logout()
    assert game.launcher.run("db", "backup", "monday", "--database", str(game.database)).exit_status() == 0
    missed = [game.guest() for _ in range(3)]
    game.node.stop()
    backup = game.folder / "monday"
    if game.postgres:
        game.database = game.database if place == "over" else game.postgres.new_database()
        subprocess.run([programs() / "pg_restore", "--clean", "--if-exists", "-d", game.database, backup], check=True)
    elif place == "over":
        shutil.copyfile(backup, game.database)
    else:
        backup.replace(game.database)
    expect_new(game.start().guest(), missed)
    expect_state(game.again(old), 2)


def test_nor_does_a_copy_of_the_file_that_is_moved_into_its_place(game):
    game.start().node.stop()
    copy = shutil.copy(game.database, game.folder / "monday")
    missed = game.start().guest()
    game.node.stop()
    copy.replace(game.database)
    expect_new(game.start().guest(), [missed])


@on_both_engines
def test_a_node_notices_a_database_that_has_forgotten_players_while_it_ran(game):
    missed = [game.start().guest(), game.guest()]
    game.sql("DELETE FROM skyloom_players")
    game.sql("SELECT setval('skyloom_players_id_seq', 1, false)" if game.postgres else "DELETE FROM sqlite_sequence")
    expect_new(game.guest(), missed)


@on_both_engines
def test_ids_go_on_in_order_through_stops_and_crashes_of_the_node(game):
    ids = [game.start().guest().id]
    game.node.stop()
    game.restart()
    ids.append(game.guest().id)
    game.crash()
    assert [*ids, game.guest().id] == [1, 2, 3]
