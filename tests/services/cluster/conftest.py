import pytest

from harness import Nats

pytest.register_assert_rewrite("services.cluster.site", "services.cluster.traders")


@pytest.fixture
def nats():
    with Nats() as server:
        yield server.start()


@pytest.fixture
def start(skyloom):
    """Starts a node that only logs "ready"."""
    skyloom.write("idle.lua", 'local skynet = require "skynet" skynet.start(function() skynet.error "ready" end)')
    return lambda url, **keys: skyloom.start("idle", **{"cluster": url, "node": f"n{len(skyloom.nodes)}"} | keys)


@pytest.fixture
def site(skyloom, postgres, nats):
    """The first game on PostgreSQL and NATS, with no node started yet."""
    from services.cluster.site import Site
    from services.game import Game

    return Site(Game(skyloom, postgres=postgres), nats)


@pytest.fixture
def room_games(skyloom, postgres, nats):
    """The same for the rooms' test game."""
    from services.cluster.site import RoomGames

    return RoomGames(skyloom, nats, postgres.new_database())
