"""Players trade while the server is killed, and PostgreSQL under it. SKYLOOM_CRASHES sets how often."""

import contextlib
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE, code_of
from services.game import PRICES, lua, on_both_engines

CRASHES = int(os.environ.get("SKYLOOM_CRASHES", "6"))
PLAYERS, GOLD = 6, 1_000_000

# Each goes into the agent's file, and takes out one safeguard.
SABOTAGE = {
    "save_does_not_wait": """
        local Record = require "skyloom.internal.players.record"
        local commit = Record.commit
        function Record:commit()
            skynet.timeout(5, function() commit(self) end)
            return true
        end""",
    "letters_are_stored_ahead_of_the_state": """
        local posted = 0
        require("skyloom.internal.players.slot").post = function(slot, letter)
            posted = posted + 1
            local gift = require("skyloom.internal.wire.values").decode(letter[3])
            require("skyloom.mail").post(letter[1], letter[2], gift, ("%d %d"):format(skynet.hpc(), posted))
        end""",
    "letters_are_not_removed_with_the_state": 'require("skyloom.internal.players.record").consume = function() end',
}


class Market:
    def __init__(self, game):
        self.game, self.dice = game.start(), random.Random(1)
        self.players = [game.guest(tcp=index % 2 == 0) for index in range(PLAYERS)]
        for player in self.players:
            lua(player, "player.state.gold = args.gold player:save()", gold=GOLD)
        self.ids = [player.id for player in self.players]
        self.acknowledged = {player: Counter() for player in self.ids}

    def trade(self, player, dice, dealt):
        with contextlib.suppress(ConnectionError):
            while True:
                if dice.random() < 0.6:
                    reply = player.ask("give", to=dice.choice(self.ids), amount=dice.randint(1, 9))
                elif (reply := player.ask("buy", item=dice.choice(list(PRICES))))["ok"]:
                    self.acknowledged[player.id] = Counter(reply["result"]["items"])
                if reply["ok"]:
                    dealt.release()
                else:  # `internal` is from agent.exists
                    assert self.game.postgres and code_of(reply) in ("unconfirmed", "internal"), reply
                    time.sleep(0.01)

    def crash(self, number):
        """One player is away, so that letters wait for it."""
        present, dealt = list(self.players), threading.Semaphore(0)
        present.pop(number % PLAYERS).logout()

        def wait_for_deals():
            while dealt.acquire(blocking=False):
                pass
            for _ in range(self.dice.randint(15, 60)):
                if not dealt.acquire(timeout=PATIENCE):
                    raise TimeoutError("the trading has stopped")

        with ThreadPoolExecutor(PLAYERS) as pool:
            trades = [pool.submit(self.trade, player, random.Random(self.dice.random()), dealt) for player in present]
            try:
                wait_for_deals()
                if self.game.postgres and number % 3 == 0:
                    self.game.postgres.restart(crash=number % 2 == 0)
                    wait_for_deals()
            finally:
                self.game.node.kill()
        for each in trades:
            each.result()
        self.game.restart()
        self.players = [self.game.again(player) for player in self.players]

    def audit(self):
        states = [player.call("look") for player in self.players]
        for player, state in zip(self.ids, states, strict=True):
            assert Counter(state["items"]) >= self.acknowledged[player], "audit: an acknowledged purchase is gone"
        spent = sum(PRICES[item] * count for state in states for item, count in state["items"].items())
        assert spent + sum(state["gold"] for state in states) == GOLD * PLAYERS, "audit: the gold does not add up"

    def run(self, crashes):
        for number in range(crashes):
            self.crash(number)
            self.audit()


@on_both_engines
@pytest.mark.timeout(300 + 10 * CRASHES)
def test_crashes_among_trades_lose_no_acknowledged_save_and_the_gold_adds_up(game):
    Market(game).run(CRASHES)


@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_audit_fails_when_a_safeguard_is_taken_out(game, fault):
    market = Market(game)
    game.add(SABOTAGE[fault]).restart()
    market.players = [game.again(player) for player in market.players]
    with pytest.raises(AssertionError, match="audit: "):
        market.run(100)
