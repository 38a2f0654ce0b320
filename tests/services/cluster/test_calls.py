"""Calls between nodes, and membership."""

from harness import Nats, freeze, wait_until
from services.cluster.site import PRELUDE, SHORT_LEASE, with_clerks
from services.game import start_lua


def test_calls_reach_a_service_by_node_by_role_and_by_address(site):
    with_clerks(site, "a").start("b", "c", roles="battle, shop")
    assert site.run("a", 'return {cluster.call("b", ".clerk", "echo", 1, {x = "二"})}') == [1, {"x": "二"}]
    assert site.run("a", 'return cluster.call("a", ".clerk", "where")') == "a"
    by_role = 'return cluster.call({role = "battle"}, ".clerk", "where")'
    assert sorted(site.run("a", by_role) for _ in range(4)) == ["b", "b", "c", "c"]
    assert site.run("a", 'return skynet.call(cluster.query("c", ".clerk"), "lua", "where")') == "c"
    assert site.run("a", 'return cluster.call("b", ".clerk", "ask_back", "c", "where")') == "b"
    assert [node["name"] for node in site.run("c", 'return cluster.nodes "shop"')] == ["b", "c"]


def test_a_failure_says_whether_the_call_may_have_run(site):
    with_clerks(site, "a", cluster_timeout=3).start("b")
    for call, text, did_not_run in [
        ('"z", ".clerk", "echo"', 'did not run: the cluster has no node "z"', True),
        ('{role = "cook"}, ".clerk", "echo"', 'no node with the role "cook"', True),
        ('"b", ".nobody", "echo"', 'did not run: node "b" has no service ".nobody"', True),
        ('"b", ".clerk", "fail"', "the ledger is on fire", False),
        ('"b", ".clerk", "relay", "z", ".clerk"', 'may have run: it failed on node "b"', False),
        ('"b", ".clerk", "hang"', 'may have run: node "b" has not answered in 3 s', False),
        ('"b", 7', "name a service second", False),
    ]:
        failure = site.failure("a", f"cluster.call({call})")
        assert text in failure[0] and failure[1] == did_not_run, failure


def test_a_refusal_on_another_node_reaches_the_client(site):
    with_clerks(site, "a", "b")
    for node in "a", "b":
        call = f'cluster.call("{node}", ".clerk", "refuse", "sold_out", "the call did not run: sorry")'
        site.operator("a").expect_error("sold_out", "lua", code=PRELUDE + call)
        assert site.failure("a", call) == [{"code": "sold_out", "message": "the call did not run: sorry"}, False]


def test_a_node_that_stands_alone_is_a_cluster_of_one(site):
    with_clerks(site, "a", cluster=None, roles="battle")
    assert site.names_seen_by("a") == ["a"]
    assert site.run("a", 'return cluster.call({role = "battle"}, ".clerk", "where")') == "a"
    assert site.failure("a", 'cluster.call("b", ".clerk", "echo")')[1]
    assert not site.failure("a", 'cluster.call("a", ".clerk", "relay", "b", ".clerk")')[1]
    labels = site.run("a", 'return json.encode(skynet.call(".launcher", "lua", "LIST"))')
    assert "snlua chat" in labels and "skyloom.bus" not in labels and "skyloom.cluster" not in labels


def test_messages_keep_their_order_whatever_their_size_and_whichever_address_they_use(site):
    with Nats("max_payload: 4096") as narrow:
        with_clerks(site, "a", "b", cluster=narrow.start().url)
        code = """
            local address, large = cluster.query("b", ".clerk"), ("0123456789a"):rep(500000)
            for i = 1, 3000 do
                local item = i % 1000 == 0 and large or i
                if i % 2 == 0 then skynet.send(address, "lua", "note", item)
                else cluster.send("b", ".clerk", "note", item) end
            end
            local notes = cluster.call("b", ".clerk", "notes")
            for i = 1, 3000 do assert(notes[i] == (i % 1000 == 0 and large or i), i) end
            return #notes"""
        assert site.run("a", code) == 3000
        assert "out of reach" not in site.nodes["a"].log()


def test_a_flood_waits_for_a_stalled_node_without_making_it_a_slow_consumer_and_has_a_limit(site):
    with Nats('max_pending: 4MB\nwrite_deadline: "60s"') as strict:
        with_clerks(site, "a", "b", cluster=strict.start().url, cluster_unsent_bytes=17 << 20).operator("a")
        site.nodes["b"].freeze()
        site.run("a", 'for i = 1, 16 do cluster.send("b", ".clerk", "note", ("x"):rep(1 << 20)) end')
        failure = site.failure("a", 'cluster.call("b", ".clerk", "echo", ("x"):rep(1 << 20))')
        assert f'over {17 << 20} bytes would wait for node "b"' in failure[0] and failure[1]
        site.nodes["b"].thaw()
        assert site.run("a", 'return #cluster.call("b", ".clerk", "notes")') == 16
        assert "Slow Consumer" not in strict.log()


def test_messages_that_a_restart_of_nats_loses_are_sent_again_once_and_in_order(site):
    with_clerks(site, "a", "b", cluster_lease=20)
    sender = site.operator("a")
    freeze(site.nats.pid)
    site.run("a", 'for i = 1, 500 do cluster.send("b", ".clerk", "note", i) end')
    site.nats.stop(crash=True)
    start_lua(sender, PRELUDE + 'return cluster.call("b", ".clerk", "notes")')
    site.nats.start()
    assert sender.reply()["result"] == list(range(1, 501))


def test_an_address_ends_with_its_service_and_does_not_outlast_a_restart(site):
    with_clerks(site, "a", "b")
    site.run("a", 'player.old = cluster.query("b", ".clerk")')
    site.restart("b")
    assert site.run("a", 'return cluster.call("b", ".clerk", "where")') == "b"
    assert site.failure("a", 'skynet.call(player.old, "lua", "where")')[1]
    assert site.run("a", 'return cluster.call("a", ".clerk", "events")') == "up:b down:b up:b"

    code = """
        local address = cluster.query("b", ".clerk")
        skynet.send(address, "lua", "quit")
        return (pcall(skynet.call, address, "debug", "LINK"))"""
    assert site.run("a", code) is False


def test_a_name_leads_to_whichever_service_has_it_at_the_time(site):
    with_clerks(site, "a", "b")
    start, count = 'skynet.newservice("clerk", ".match")', 'return #cluster.call("b", ".match", "notes")'
    site.run("b", start)
    assert site.run("a", f'cluster.send("b", ".match", "note", 1) {count}') == 1
    site.run("b", 'skynet.call(".match", "lua", "quit")')
    wait_until(lambda: not site.run("b", 'return skynet.localname ".match"'), "the name to end")
    assert 'did not run: node "b" has no service ".match"' in site.failure("a", count)[0]
    site.run("b", start)
    assert site.run("a", count) == 0
    site.nodes["b"].stop()
    site.wait_until_whole("a")
    assert 'did not run: the cluster has no node "b"' in site.failure("a", count)[0]


def test_the_names_that_a_node_calls_take_no_addresses(site):
    # Addresses for other nodes' services are handed out in turn.
    code = """
        local before = cluster.query("b", ".clerk")
        for i = 1, 100 do
            pcall(cluster.call, "b", ".match" .. i)
            cluster.send("node" .. i, ".clerk")
        end
        return cluster.query("a", ".clerk") - before"""
    assert 0 < with_clerks(site, "a", "b").run("a", code) < 10


def test_a_name_that_is_in_use_is_refused_until_its_lease_has_ended(site):
    site.start("a", cluster_lease=SHORT_LEASE * 2)
    site.game.refuse_to_start('the cluster has a node named "a" already', **site.keys, node="a")
    site.start("twin", node="a", cluster_name="another")
    site.nodes["a"].kill()
    site.restart("a")
    wait_until(lambda: site.names_seen_by("a") == ["a"])
