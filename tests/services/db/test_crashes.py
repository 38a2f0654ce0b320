"""Players trade while the server is killed, and PostgreSQL under it. SKYLOOM_CRASHES sets how often."""

import contextlib
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE
from services.game import on_both_engines
from services.players.sabotage import sabotage
from services.trades import Book, add_trades, audit

CRASHES = int(os.environ.get("SKYLOOM_CRASHES", "6"))
PLAYERS = 6
FAULTS = [
    "writes_are_not_undone",
    "every_command_is_written_behind",
    "rows_are_committed_apart_from_the_state",
    "letters_are_stored_ahead_of_the_state",
    "letters_are_not_consumed_with_the_state",
    "keys_are_not_locked",
    "changes_are_dropped",
]


class Market:
    def __init__(self, game):
        self.game, self.dice = add_trades(game).start(), random.Random(1)
        self.players = [game.guest(tcp=index % 2 == 0) for index in range(PLAYERS)]
        self.books = {player.id: Book(random.Random(player.id)) for player in self.players}

    def trade(self, player, dealt):
        with contextlib.suppress(ConnectionError):
            while True:
                outcome = self.books[player.id].trade(player, list(self.books))
                if outcome == "ok":
                    dealt.release()
                elif outcome != "planned":
                    assert self.game.postgres and outcome in ("unconfirmed", "unavailable", "internal"), outcome
                    time.sleep(0.01)

    def crash(self, number):
        """One player is away, so that letters wait for it."""
        present, dealt = list(self.players), threading.Semaphore(0)
        present.pop(number % PLAYERS).logout()

        def wait_for_deals():
            while dealt.acquire(blocking=False):
                pass
            for _ in range(self.dice.randint(15, 60)):
                if any(each.done() for each in trades):
                    return  # its result says why
                if not dealt.acquire(timeout=PATIENCE):
                    raise TimeoutError("the trading has stopped")

        with ThreadPoolExecutor(PLAYERS) as pool:
            trades = [pool.submit(self.trade, player, dealt) for player in present]
            for each in trades:
                each.add_done_callback(lambda _: dealt.release())
            try:
                wait_for_deals()
                if self.game.postgres and number % 3 == 0:
                    self.game.postgres.restart(crash=number % 2 == 0)
                    wait_for_deals()
                stopped_early = any(each.done() for each in trades)
            finally:
                self.game.node.kill()
        for each in trades:
            each.result()
        assert not stopped_early, "a connection has ended before the kill"
        self.game.restart()
        self.players = [self.game.again(player) for player in self.players]

    def run(self, crashes):
        for number in range(crashes):
            self.crash(number)
            audit(self.game, self.players, self.books.values())


@on_both_engines
@pytest.mark.timeout(300 + 10 * CRASHES)
def test_crashes_among_trades_lose_no_acknowledged_command_and_the_gold_adds_up(game):
    Market(game).run(CRASHES)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_audit_fails_when_a_safeguard_is_taken_out(game, fault):
    market = Market(game.add(sabotage(fault)))
    with pytest.raises(AssertionError, match="audit: "):
        market.run(100)
