"""The client library against two nodes, of which one freezes."""

import re

from clients.typescript.package import run
from harness import Nats
from services.cluster.site import SHORT_LEASE, Site
from services.game import Game


def test_in_node(skyloom, postgres, project):
    with Nats() as nats:
        site = Site(Game(skyloom, postgres=postgres), nats.start())
        site.start("b").operator("b")  # so the chat runs on the node that stays
        a, b = site.start("a", cluster_lease=SHORT_LEASE * 2).nodes["a"], site.nodes["b"]
        places = {"A": f"ws://127.0.0.1:{a.port}", "B": f"ws://127.0.0.1:{b.port}", "A_PID": str(a.process.pid)}
        assert re.search(r"pass [1-9]", run("node", "cluster.mjs", cwd=project, env=places))
