"""Three NATS servers, each with a copy of the leases."""

import contextlib
import os
import signal

import pytest

from harness import Nats, wait_until
from harness.processes import freeze
from services.cluster.site import SHORT_LEASE, with_clerks
from services.cluster.wire import stream_info

# Runs in the cluster service. It counts how many simultaneous writes that name one revision succeed.
RACE = """
local skynet, leases = require "skynet", require "skyloom.internal.cluster.leases"
local key, revision = leases.key("singleton", "prize"), 0
for _ = 1, 50 do
    local rivals, winners, expected = 8, 0, revision
    for _ = 1, rivals do
        skynet.fork(function()
            local won = leases.swap(key, {}, expected)
            if won then winners, revision = winners + 1, won end
            rivals = rivals - 1
        end)
    end
    while rivals > 0 do skynet.sleep(1) end
    print(winners)
end"""


@pytest.fixture
def start_server(site):
    """The ports are those on which servers meet."""
    site.keys["cluster_lease"] = None
    with contextlib.ExitStack() as stack:

        def start(number, port, peers):
            routes = ", ".join(f'"nats://127.0.0.1:{peer}"' for peer in peers)
            cluster = f'cluster {{ name: all, listen: "127.0.0.1:{port}", routes: [{routes}] }}'
            return stack.enter_context(Nats(f"server_name: s{number}\n{cluster}")).start()

        yield start


@pytest.fixture
def servers(skyloom, site, start_server):
    """They have yet to choose a leader, which the first node must wait for."""
    ports = [skyloom.free_port() for _ in range(3)]
    servers = [start_server(number, port, ports) for number, port in enumerate(ports)]
    site.keys["cluster"] = ",".join(server.url for server in servers)
    return servers


def wait_for_three_copies(server):
    """Gives the number of the server that leads."""

    def look():
        cluster = (stream_info(server) or {}).get("cluster", {})
        return [copy["current"] for copy in cluster.get("replicas", [])] == [True, True] and cluster.get("leader")

    return int(wait_until(look, "three copies of the leases")[1:])


def test_of_writes_that_expect_one_revision_one_passes(site, servers):
    site.start("a", cluster_lease=20)
    code = 'return {skynet.call("skyloom.cluster", "debug", "RUN", args.race, "race")}'
    assert site.run("a", code, race=RACE) == [True, "\n".join("1" * 50)]


def test_the_nodes_outlast_the_server_that_leads(site, servers):
    with_clerks(site, "b", cluster_lease=20).start("a", cluster_lease=SHORT_LEASE * 2)
    next(each for each in servers if "new stream leader" in each.log()).stop(crash=True)
    site.nodes["a"].kill()
    site.nodes["b"].wait_for_log("a node has lost its lease node=a|this node has lost its lease")
    site.start("c", cluster_lease=20).wait_until_whole("b", "c")
    assert site.run("c", 'return cluster.call("b", ".clerk", "where")') == "b"


def test_nodes_with_one_url_keep_their_leases_when_that_server_leads_and_freezes(site, servers):
    with_clerks(site, "a", cluster=servers[0].url)
    assert stream_info(servers[0])["config"]["num_replicas"] == 3
    leader = servers[wait_for_three_copies(servers[0])]
    site.start("b", cluster=leader.url).operator("b")
    freeze(leader.pid)
    other = next(each for each in servers if each is not leader)
    frozen_at = wait_until(lambda: stream_info(other), "a new leader")["state"]["last_seq"]
    wait_until(lambda: (info := stream_info(other)) and info["state"]["last_seq"] >= frozen_at + 4, "renewals")
    assert site.run("b", 'return cluster.call("a", ".clerk", "where")') == "a"
    os.kill(leader.pid, signal.SIGCONT)
    assert not any("lost its lease" in node.log() for node in site.nodes.values())


def test_a_stream_with_one_copy_gets_three_under_a_running_node(site, servers):
    with_clerks(site, "a", cluster_replicas=1)
    assert stream_info(servers[0])["config"]["num_replicas"] == 1
    site.start("b", cluster=servers[0].url)
    wait_for_three_copies(servers[0])
    assert site.run("b", 'return cluster.call("a", ".clerk", "where")') == "a"
    assert not any("lost its lease" in node.log() for node in site.nodes.values())


def test_a_third_server_that_comes_late_gets_its_copy(site, start_server, skyloom):
    ports = [skyloom.free_port() for _ in range(3)]
    first, _ = (start_server(number, ports[number], ports[:2]) for number in range(2))
    site.start("a", cluster=first.url)
    site.nodes["a"].wait_for_log("keeps 1 of 3 copies of the leases")
    start_server(2, ports[2], ports)
    wait_for_three_copies(first)
