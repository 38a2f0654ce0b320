"""What must not cost a lease."""

import pytest

from harness import wait_until
from services.cluster.site import with_clerks
from services.cluster.wire import Interposer, SlowLink

NOT_YET = {
    "duplicate": {"stream": "skyloom_default", "seq": 0, "duplicate": True},
    "10158": {"error": {"code": 409, "err_code": 10158, "description": "duplicate message id is in process"}},
    "10164": {"error": {"code": 400, "err_code": 10164, "description": "wrong last sequence"}},
}
TEN_MEGABITS = 1_250_000


def wait_for_renewals(interposer, count=2):
    wanted = interposer.writes + count
    wait_until(lambda: interposer.writes >= wanted, "renewals")


@pytest.mark.parametrize("answer", NOT_YET.values(), ids=NOT_YET)
def test_a_write_that_jetstream_has_yet_to_decide_is_asked_for_again(site, answer):
    with Interposer(site.nats.port) as interposer:
        interposer.answer = lambda _: interposer.answered < 3 and answer
        site.start("a", cluster=f"nats://127.0.0.1:{interposer.port}")
        interposer.answered = 0
        wait_until(lambda: interposer.answered == 3, "three such answers")
        wait_for_renewals(interposer, 1)
        assert "lost its lease" not in site.nodes["a"].log() and "out of reach" not in site.nodes["a"].log()


def test_the_id_of_a_write_that_an_election_has_lost_does_not_block_the_next(site):
    with Interposer(site.nats.port) as interposer:
        site.start("a", cluster=f"nats://127.0.0.1:{interposer.port}", cluster_lease=8)
        interposer.answer = lambda headers: "Nats-Msg-Id" in headers and NOT_YET["duplicate"]
        wait_for_renewals(interposer)
        assert interposer.answered and "lost its lease" not in site.nodes["a"].log()


def test_a_replaced_leader_that_refuses_a_renewal_does_not_end_the_lease(site):
    stale = {"error": {"code": 400, "err_code": 10071, "description": "wrong last sequence: 1"}}
    with Interposer(site.nats.port) as interposer:
        site.start("a", cluster=f"nats://127.0.0.1:{interposer.port}")
        interposer.answer = lambda _: interposer.answered < 2 and stale
        wait_until(lambda: interposer.answered == 2, "two such answers")
        wait_for_renewals(interposer, 1)
        assert "lost its lease" not in site.nodes["a"].log()


def test_a_large_call_over_a_slow_link_costs_no_lease(site):
    with SlowLink(site.nats.port, TEN_MEGABITS) as link:
        site.keys["cluster_lease"] = None
        with_clerks(site, "b").start("a", cluster=f"nats://127.0.0.1:{link.port}")
        assert site.run("a", 'return #cluster.call("b", ".clerk", "echo", ("x"):rep(5000000))') == 5_000_000
        assert not any("lost its lease" in node.log() for node in site.nodes.values())
