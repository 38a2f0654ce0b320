"""Clients that give each other gold for as long as a test lasts, and go to the next node when theirs fails them."""

import contextlib
import random
import threading
import time

from harness import PATIENCE, Player, WebSocket, wait_until

PURSE = 1000
# As a client's heartbeat would, this gives up on a node that is silent.
SILENCE = 3
TRADE = """
function command.trade(player, args)
	player.state.trades = args.number
	return command.give(player, args)
end
"""


class Trader(threading.Thread):
    def __init__(self, market, place):
        super().__init__(daemon=True)
        self.market, self.place, self.random = market, place, random.Random(place)
        self.player = self.connect()
        self.player.enter("sys.guest")
        self.id, self.token = self.player.id, self.player.token
        self.player.call("lua", code=f"player.state.gold = {PURSE} player:save()")
        self.sent = self.acknowledged = 0
        self.longest_wait, self.faults = 0.0, []

    def connect(self):
        link = WebSocket(self.market.ports[self.place % len(self.market.ports)])
        if self.is_alive():
            link.socket.settimeout(SILENCE)
        return Player(link.upgrade())

    def come_back(self):
        self.place += 1
        self.player = self.connect()
        self.player.link.socket.settimeout(PATIENCE)
        reply = self.player.ask("sys.resume", token=self.token)
        if not reply["ok"]:
            if reply["error"]["code"] != "unavailable":
                self.faults.append(f"player {self.id} is refused: {reply}")
            raise ConnectionError
        self.check(self.player.ask("look"))

    def check(self, reply):
        if not reply["ok"]:
            raise ConnectionError
        stored = reply["result"].get("trades", 0)
        if not self.acknowledged <= stored <= self.sent:
            self.faults.append(f"player {self.id} is back at trade {stored}, after {self.acknowledged} was confirmed")

    def trade(self):
        self.sent += 1
        partner = self.random.choice([each.id for each in self.market.traders if each is not self])
        self.player.link.socket.settimeout(SILENCE)
        reply = self.player.ask("trade", to=partner, amount=self.random.randint(1, 3), number=self.sent)
        self.player.pushes.clear()
        if reply["ok"]:
            self.acknowledged = self.sent
        return reply["ok"]

    def run(self):
        traded_at = time.monotonic()
        while not self.market.closed.wait(0.02):
            try:
                if not self.player:
                    self.come_back()
                if self.trade():
                    self.longest_wait = max(self.longest_wait, time.monotonic() - traded_at)
                    traded_at = time.monotonic()
            except (OSError, AssertionError):
                if self.player:
                    self.player.drop()
                self.player = None


class Market:
    def __init__(self, site, count=12):
        self.site, self.ports = site, [node.port for node in site.nodes.values()]
        self.closed = threading.Event()
        self.traders = [Trader(self, place) for place in range(count)]

    def __enter__(self):
        for trader in self.traders:
            trader.start()
        self.wait_for_trades()
        return self

    def __exit__(self, *failure):
        self.closed.set()
        for trader in self.traders:
            trader.join()

    def wait_for_trades(self):
        """Returns once each has had a few more confirmed."""
        goals = [(trader, trader.sent + 5) for trader in self.traders]
        wait_until(lambda: all(trader.acknowledged >= goal for trader, goal in goals), "everyone to trade")

    def audit(self):
        """Once the market has closed. Everyone logs in again, which brings in the gifts that are on their way."""
        assert [fault for trader in self.traders for fault in trader.faults] == []
        assert max(trader.longest_wait for trader in self.traders) < 15
        living = [name for name, node in self.site.nodes.items() if node.running()]
        players = [self.site.on(living[each.place % len(living)]).again(each) for each in self.traders]
        for trader, player in zip(self.traders, players, strict=True):
            assert trader.acknowledged <= player.call("look")["trades"] <= trader.sent
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: sum(player.call("look")["gold"] for player in players) >= PURSE * len(players))
        for player in players:
            player.logout()
        assert sum(self.site.game.again(each).call("look")["gold"] for each in self.traders) == PURSE * len(players)
        assert self.site.game.sql("SELECT count(*) FROM skyloom_mail") == [(0,)]
