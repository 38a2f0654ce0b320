"""Nodes that run one game as a cluster."""

from harness import Nats, Node, Player, wait_until
from services.game import Game, lua
from services.rooms.room_game import RoomGame

# No node loses this one by being slow. The tests of faults set a short one.
LONG_LEASE = 120
SHORT_LEASE = 2
PRELUDE = 'local cluster = require "skyloom.cluster" '


class Site:
    def __init__(self, game: Game, nats: Nats):
        self.game, self.nats = game, nats
        self.nodes: dict[str, Node] = {}
        self.keys = {"cluster": nats.url, "singletons": "chat", "cluster_lease": LONG_LEASE, "cluster_timeout": 60}
        self._operators: dict[int, Player] = {}
        sources = [game.folder, *(folder for folder in game.launcher.sources if folder.name == "support")]
        self.keys["luaservice"] = ";".join(f"{source}/?.lua" for source in sources)

    def start(self, *names, **keys):
        for name in names:
            self.nodes[name] = self.game.start(**self.keys | {"node": name} | keys).node
        return self

    def restart(self, name):
        node = self.nodes[name].restart()
        node.wait_for_port().wait_for_port(node.port2)

    def on(self, name):
        """The game, with its clients going to that node."""
        self.game.node = self.nodes[name]
        return self.game

    def operator(self, name):
        node = self.nodes[name]
        if node.process.pid not in self._operators:
            self._operators[node.process.pid] = self.on(name).guest()
        return self._operators[node.process.pid]

    def run(self, name, code, **args):
        """Runs Lua in an agent of that node."""
        return lua(self.operator(name), PRELUDE + code, **args)

    def failure(self, name, call):
        """What `call` raises, and whether `did_not_run` holds for that."""
        code = f"local ok, why = pcall(function() {call} end) assert(not ok) return {{why, cluster.did_not_run(why)}}"
        return self.run(name, code)

    def names_seen_by(self, name):
        return [node["name"] for node in self.run(name, "return cluster.nodes()")]

    def wait_until_whole(self, *names):
        wait_until(lambda: all(self.names_seen_by(name) == sorted(names) for name in names), f"a cluster of {names}")


class RoomGames:
    """The rooms' test game on several nodes. Each `RoomGame` is that game with its clients going to one node."""

    def __init__(self, launcher, nats, database):
        self.launcher, self.all = launcher, {}
        self.keys = {"cluster": nats.url, "database": database, "cluster_lease": LONG_LEASE, "cluster_timeout": 60}

    def start(self, *names, **keys):
        for name in names:
            self.all[name] = RoomGame(self.launcher).kind("pair", "capacity = 2").start(node=name, **self.keys | keys)
        return [self.all[name] for name in names]


def with_clerks(site: Site, *names, **keys):
    """Each node that starts from now on has a support/clerk.lua named ".clerk"."""
    site.game.edit("gateway.open", 'skynet.newservice("clerk", ".clerk")\ngateway.open', "main.lua")
    return site.start(*names, **keys)
