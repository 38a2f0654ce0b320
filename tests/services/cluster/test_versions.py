"""Nodes of versions of Skyloom that cannot work together."""

import contextlib

import pytest

from services.cluster.site import SHORT_LEASE
from services.game import connect

# From its next renewal on, the node's record is that of another version.
DISGUISE = """
local code = ([[require("skyloom.internal.cluster.members").own.protocol = %s
    require("skyloom.internal.cluster.membership").announce()]]):format(args.protocol)
assert(skynet.call("skyloom.cluster", "debug", "RUN", code, "disguise"))"""


@pytest.mark.parametrize("protocol", ["nil", "1000"])
def test_a_node_refuses_to_start_beside_a_living_one_and_leaves_the_database_alone(site, postgres, protocol):
    site.start("old").run("old", DISGUISE, protocol=protocol)
    database = postgres.new_database()
    with pytest.raises(AssertionError, match="the node ended"):
        site.start("new", database=database)
    site.game.launcher.nodes[-1].expect_refusal('the node "old" runs a version of Skyloom that cannot share a cluster')
    with contextlib.closing(connect(database)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT tablename FROM pg_tables WHERE tablename LIKE 'skyloom%'")
        assert cursor.fetchall() == []


def test_a_dead_ones_lease_is_waited_out(site):
    site.start("old", cluster_lease=SHORT_LEASE).run("old", DISGUISE, protocol="nil")
    site.nodes["old"].kill()
    assert site.start("new").operator("new").call("say", text="hello") == {"lines": 1}
    assert site.names_seen_by("new") == ["new"] and "node=old" not in site.nodes["new"].log()


def test_one_that_comes_later_is_no_member_and_its_singleton_moves_when_it_dies(site):
    site.start("old", cluster_lease=SHORT_LEASE * 2).operator("old")
    site.start("new").operator("new")
    site.run("old", DISGUISE, protocol="nil")
    site.nodes["new"].wait_for_log("a node of another version of Skyloom is ignored node=old")
    assert site.names_seen_by("new") == ["new"]
    site.nodes["old"].kill()
    site.nodes["new"].wait_for_log("a singleton has started on this node service=chat")
