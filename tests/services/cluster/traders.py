"""Clients that trade for as long as a test lasts, and go to the next node when theirs fails them."""

import random
import threading
import time

from harness import PATIENCE, Player, WebSocket, wait_until
from services.trades import Book, audit

# As a client's heartbeat would, this gives up on a node that is silent.
SILENCE = 3


class Trader(threading.Thread):
    def __init__(self, market, place):
        super().__init__(daemon=True)
        self.market, self.place, self.book = market, place, Book(random.Random(place))
        self.player = self.connect()
        self.player.enter("sys.guest")
        self.id, self.token = self.player.id, self.player.token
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
        reply = self.player.ask("look")
        if not reply["ok"]:
            raise ConnectionError
        self.book.check(self.player, reply)

    def trade(self):
        self.player.link.socket.settimeout(SILENCE)
        return self.book.trade(self.player, [each.id for each in self.market.traders if each is not self]) == "ok"

    def run(self):
        traded_at = time.monotonic()
        while not self.market.closed.wait(0.02):
            try:
                if not self.player:
                    self.come_back()
                if self.trade():
                    self.longest_wait = max(self.longest_wait, time.monotonic() - traded_at)
                    traded_at = time.monotonic()
            except (OSError, AssertionError) as failure:
                if str(failure).startswith("audit: "):
                    self.faults.append(str(failure))
                    return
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
        goals = [(trader, trader.book.acknowledged + 5) for trader in self.traders]
        wait_until(lambda: all(each.faults or each.book.acknowledged >= goal for each, goal in goals), "all to trade")
        assert [fault for trader in self.traders for fault in trader.faults] == []

    def audit(self):
        """Once the market has closed. Everyone logs in again, which brings in the gifts that are on their way."""
        assert [fault for trader in self.traders for fault in trader.faults] == []
        assert max(trader.longest_wait for trader in self.traders) < 15
        living = [name for name, node in self.site.nodes.items() if node.running()]
        players = [self.site.on(living[each.place % len(living)]).again(each) for each in self.traders]
        wait_until(lambda: self.site.game.sql("SELECT count(*) FROM skyloom_mail") == [(0,)], "the last gifts")
        for player in players:
            player.logout()
        players = [self.site.game.again(each) for each in self.traders]
        audit(self.site.game, players, [trader.book for trader in self.traders])
