"""Three nodes with trading players, and one fault each time. SKYLOOM_CRASHES sets how often a node is killed."""

import os
import socket

import pytest

from services.cluster.site import SHORT_LEASE
from services.cluster.traders import Market
from services.game import start_lua
from services.relay import Relay
from services.trades import add_trades

CRASHES = int(os.environ.get("SKYLOOM_CRASHES", "1"))


@pytest.fixture
def site(site):
    add_trades(site.game)
    site.keys |= {"cluster_lease": SHORT_LEASE, "cluster_timeout": None}
    return site


@pytest.mark.timeout(300 + 30 * CRASHES)
def test_a_node_is_killed(site):
    with Market(site.start("a", "b", "c")) as market:
        for number in range(CRASHES):
            # Traders stay where they have fled to, so every other kill is of the fullest node.
            places = [trader.place % 3 for trader in market.traders]
            name = "abc"[max(range(3), key=places.count) if number % 2 else number // 2 % 3]
            site.nodes[name].kill()
            market.wait_for_trades()
            site.restart(name)
            market.wait_for_trades()
    market.audit()


def test_a_node_is_frozen_past_its_lease_and_thaws(site):
    with Market(site.start("a", "b", "c")) as market:
        stale = site.on("a").guest()
        site.nodes["a"].freeze()
        gift = f'player:post({market.traders[0].id}, "gift", {{ amount = 7 }})'
        start_lua(stale, f"player.state.gold = 7 {gift}")
        moved = site.on("b").again(stale)
        market.wait_for_trades()
        site.nodes["a"].thaw()
        assert not any(message.get("ok") for message in stale.until_closed())
        site.wait_until_whole("a", "b", "c")
        market.wait_for_trades()
    moved.logout()
    assert site.on("a").again(stale).call("look")["gold"] == 0
    market.audit()


def test_a_node_is_cut_off_from_nats(site):
    with Relay(site.nats.port) as relay:
        with Market(site.start("a", cluster=f"nats://127.0.0.1:{relay.port}").start("b", "c")) as market:
            relay.fault = "silence"
            site.nodes["b"].wait_for_log("a node has lost its lease node=a")
            market.wait_for_trades()
            market.traders[0].player.link.socket.shutdown(socket.SHUT_RDWR)  # one moves while its node cannot be asked
            market.wait_for_trades()
            relay.fault = None
            site.wait_until_whole("a", "b", "c")
            market.wait_for_trades()
        market.audit()


def test_nats_restarts(site):
    with Market(site.start("a", "b", "c")) as market:
        site.nats.stop(crash=True)
        for node in site.nodes.values():
            node.wait_for_log("this node has lost its lease")
        market.wait_for_trades()
        site.nats.start()
        site.wait_until_whole("a", "b", "c")
        market.wait_for_trades()
    market.audit()
    assert site.operator("c").call("say", text="back") == {"lines": 1}


def test_postgresql_restarts(site, postgres):
    with Market(site.start("a", "b", "c")) as market:
        postgres.restart(crash=True)
        market.wait_for_trades()
    market.audit()
