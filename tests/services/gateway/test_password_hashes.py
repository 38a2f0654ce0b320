"""What a password's hash costs, and what becomes of one that an earlier release made more cheaply."""

import hashlib
import os
from pathlib import Path

import pytest

from harness import wait_until
from services.game import PASSWORD, on_both_engines

NEW_PASSWORD = "Another-horse-8-battery"


def hash_of(password, p, salt="00" * 16):
    key = hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**15, r=8, p=p, maxmem=2**26, dklen=32)
    return f"scrypt 32768 8 {p} {salt} {key.hex()}"


def secret(game):
    return game.sql("SELECT secret FROM skyloom_credentials")[0][0]


def expect_strong_hash(game, password):
    assert secret(game) == hash_of(password, 3, secret(game).split()[4])


def with_cheap_hash(game):
    """Gives a player who is logged in."""
    player = game.start().guest()
    game.sql("INSERT INTO skyloom_credentials VALUES ('password', 'alice', ?, ?)", player.id, hash_of(PASSWORD, 1))
    return player


def hashing_threads(node):
    tasks = Path(f"/proc/{node.process.pid}/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text().startswith("passwords")]


def test_a_new_hash_has_owasps_least_cost(game):
    game.start().register("alice")
    expect_strong_hash(game, PASSWORD)


@on_both_engines
def test_a_cheap_hash_is_replaced_at_a_login_and_the_tokens_stay(game):
    first = with_cheap_hash(game)
    game.node.player().expect_error("bad_credentials", "sys.login", name="alice", password="a guess")
    assert secret(game) == hash_of(PASSWORD, 1)
    game.login("alice")
    wait_until(lambda: secret(game).split()[3] == "3", "the new hash")
    expect_strong_hash(game, PASSWORD)
    assert game.again(first).id == first.id


def replace_secret_at_the_next_token(game, new):
    """So it changes after a login has read it, and before that login hashes the password again."""
    update = f"UPDATE skyloom_credentials SET secret = '{new}'"
    game.sql(f"CREATE TRIGGER race AFTER INSERT ON skyloom_tokens BEGIN {update}; END")


def test_a_login_does_not_bring_back_a_password_that_was_changed_meanwhile(game):
    with_cheap_hash(game)
    replace_secret_at_the_next_token(game, hash_of(NEW_PASSWORD, 3))
    game.login("alice")
    game.node.stop()
    expect_strong_hash(game, NEW_PASSWORD)


def test_a_change_of_password_holds_although_a_login_hashed_the_old_one_again_meanwhile(game):
    player, again = with_cheap_hash(game), hash_of(PASSWORD, 3)
    # The change finds that the secret which it has checked is gone.
    game.sql(
        "CREATE TRIGGER race BEFORE UPDATE ON skyloom_credentials WHEN old.secret LIKE 'scrypt 32768 8 1 %' "
        f"BEGIN UPDATE skyloom_credentials SET secret = '{again}'; SELECT raise(IGNORE); END"
    )
    player.call("sys.change_password", password=PASSWORD, new_password=NEW_PASSWORD)
    expect_strong_hash(game, NEW_PASSWORD)


def test_a_wrong_guess_at_a_cheap_hash_is_as_much_work_as_one_at_an_unknown_name(game):
    with_cheap_hash(game)

    def work(name):
        def spent():
            return sum(int((task / "schedstat").read_text().split()[0]) for task in hashing_threads(game.node))

        before = spent()
        game.node.player().expect_error("bad_credentials", "sys.login", name=name, password="a guess")
        return spent() - before

    known, unknown = (min(each) for each in zip(*[(work("alice"), work("nobody")) for _ in range(3)], strict=True))
    assert 0.6 < known / unknown < 1.7


@pytest.mark.parametrize("cores", [1, 8])
def test_half_of_the_cores_that_the_node_may_use_hash(game, cores):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    game.start()
    for task in Path(f"/proc/{game.node.process.pid}/task").iterdir():
        os.sched_setaffinity(int(task.name), allowed)
    game.register("alice")
    assert len(hashing_threads(game.node)) == max(len(allowed) // 2, 1)
