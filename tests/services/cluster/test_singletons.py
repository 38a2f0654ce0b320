"""Services of which the cluster runs one."""

import contextlib

import pytest

from harness import wait_until
from services.cluster.site import SHORT_LEASE, with_clerks
from services.game import connect, start_lua
from services.relay import Relay

LABELS = 'return json.encode(skynet.call(".launcher", "lua", "LIST"))'
ASK = 'return skynet.call(skynet.uniqueservice "clerk", "lua", %s)'


def test_a_dead_node_fails_its_calls_and_its_singleton_starts_elsewhere(site):
    with_clerks(site, "a", cluster_lease=SHORT_LEASE, singletons="clerk")
    site.start("b", singletons="clerk")
    where = 'return skynet.call(skynet.%s "clerk", "lua", "where")'
    waiter = site.operator("b")
    start_lua(waiter, where % "queryservice")
    assert site.run("a", where % "uniqueservice") == "a"
    assert waiter.reply()["result"] == "a"

    site.nodes["a"].kill()
    assert site.failure("b", 'cluster.call("a", ".clerk", "where")')[0].count('node "a"') == 1
    assert site.run("b", where % "uniqueservice") == "b"
    assert site.run("b", 'return cluster.call("b", ".clerk", "events")').endswith("up:a down:a")

    site.run("b", 'skynet.call(skynet.uniqueservice "clerk", "lua", "quit")')
    site.nodes["b"].wait_for_log("a singleton has ended")
    assert site.run("b", where % "uniqueservice") == "b"


@pytest.mark.parametrize("has_written", [True, False])
def test_a_singleton_that_has_outlived_its_lease_cannot_write(site, has_written):
    site.start("a", cluster_lease=SHORT_LEASE, singletons="clerk", thread=1)
    if has_written:
        site.run("a", ASK % '"store", "early"')
    site.run("a", f'skynet.send(skynet.uniqueservice "clerk", "lua", "stall_and_write", {SHORT_LEASE})')
    site.nodes["a"].wait_for_log("the late write: false .*has lost its lease" if has_written else "has lost its lease")
    assert site.run("a", 'return db.get "late"') is None


def test_a_node_that_is_cut_off_stops_its_singleton_and_rejoins(site):
    with Relay(site.nats.port) as relay:
        site.start("a", cluster=f"nats://127.0.0.1:{relay.port}", cluster_lease=SHORT_LEASE).operator("a")
        site.start("b")
        relay.fault = "silence"
        site.nodes["b"].wait_for_log("a singleton has started on this node service=chat")
        assert "snlua chat" not in site.run("a", LABELS)
        assert site.failure("a", 'chat("join", 1)')[0].endswith("did not run: this node is cut off from the cluster")
        relay.fault = None
        site.wait_until_whole("a", "b")
        assert site.operator("a").call("say", text="back") == {"lines": 1}


def test_a_singleton_that_cannot_start_says_why(site):
    site.game.launcher.write("broken.lua", 'error "no ledger"')
    site.start("a", singletons="broken")
    assert "no ledger" in site.failure("a", 'skynet.uniqueservice "broken"')[0]


def test_a_singletons_arguments_have_a_limit(site):
    site.start("a", singletons="clerk")
    assert "over 1024 bytes" in site.failure("a", 'skynet.uniqueservice("clerk", ("x"):rep(1025))')[0]


def test_a_write_that_is_held_up_until_a_successor_has_written_is_refused(site):
    site.keys |= {"singletons": "chat, clerk", "database_timeout": 120}
    with Relay(site.nats.port) as relay, contextlib.closing(connect(site.game.database)) as outsider:
        site.start("b").operator("b")
        site.start("a", cluster=f"nats://127.0.0.1:{relay.port}", cluster_lease=SHORT_LEASE * 2)
        site.run("a", ASK % '"store", "first"')
        outsider.cursor().execute("SELECT pg_advisory_xact_lock(7)")
        site.run("a", 'skynet.fork(db.query, "SELECT 1 FROM pg_advisory_xact_lock(7)")')
        wait_until(
            lambda: site.game.sql("SELECT 1 FROM pg_locks WHERE objid = 7 AND NOT granted"), "a's queue to stall"
        )
        site.run("a", ASK % '"store_unawaited", "stale"')

        relay.fault = "silence"
        site.nodes["b"].wait_for_log("a singleton has started on this node service=clerk")
        site.run("b", ASK % '"store", "second"')
        outsider.commit()
        assert site.run("a", 'return db.get "stored"') == "second"
        site.nodes["a"].wait_for_log('the singleton "clerk" has started elsewhere since')


def test_a_transaction_of_a_frozen_singleton_neither_commits_nor_keeps_its_successor_out(site):
    site.keys |= {"singletons": "chat, clerk", "database_timeout": 2}
    site.start("b").operator("b")
    site.start("a", cluster_lease=SHORT_LEASE)
    site.run("a", ASK % '"store_slowly", "stale"')
    site.nodes["a"].freeze()
    site.nodes["b"].wait_for_log("a singleton has started on this node service=clerk")
    store = 'return (pcall(skynet.call, skynet.uniqueservice "clerk", "lua", "store", "second"))'
    wait_until(lambda: site.run("b", store), "the successor to write")
    site.game.launcher.write("commit", "")
    site.nodes["a"].thaw()
    site.wait_until_whole("a", "b")
    assert site.run("b", 'return db.get "stored"') == "second"


def test_a_singletons_migration_waits_for_each_step_of_another(site):
    migrate = 'require("skyloom.db").migrate("ledger", { "CREATE TABLE ledger (gold INTEGER)" })'
    site.game.launcher.write("ledger.lua", f'require("skynet").start(function() {migrate} end)')
    site.start("a", singletons="ledger", database_timeout=1)
    site.run(
        "a",
        """local started, failure
        local function slow()
            skynet.fork(function() started, failure = pcall(skynet.uniqueservice, "ledger") end)
            skynet.sleep(150)
        end
        db.migrate("slow", { slow, function() skynet.sleep(150) end })
        while started == nil do skynet.sleep(1) end
        assert(started, failure)""",
    )
    assert site.game.sql("SELECT epoch FROM skyloom_singletons WHERE name = 'ledger'") == [(1,)]


def test_a_plain_copy_of_a_singletons_code_does_not_shut_it_out(site):
    site.start("a", singletons="clerk")
    for service in 'uniqueservice "clerk"', 'newservice "clerk"', 'uniqueservice "clerk"':
        site.run("a", f'skynet.call(skynet.{service}, "lua", "store", args.by)', by=service)
        assert site.run("a", 'return db.get "stored"') == service


def test_a_singleton_that_is_still_starting_ends_with_the_lease(site):
    site.game.launcher.write("slow.lua", 'local skynet = require "skynet" skynet.start(skynet.wait)')
    site.start("a", cluster_lease=SHORT_LEASE, singletons="slow")
    site.run("a", 'skynet.fork(skynet.uniqueservice, "slow")')
    wait_until(lambda: "snlua slow" in site.run("a", LABELS), "it to be launched")
    site.nats.stop()
    wait_until(lambda: "snlua slow" not in site.run("a", LABELS), "it to be killed")
