"""What an operator does to a cluster: a kick from another node's dashboard, and a failover of the database."""

from harness import AdminPort, Postgres, wait_until
from services.cluster.site import Site
from services.db.standby import Standby
from services.game import Game

STORE = 'return (pcall(skynet.call, skynet.uniqueservice "clerk", "lua", "store", "something"))'


def test_a_kick_from_the_dashboard_tells_whether_another_node_had_the_player(site):
    admin = AdminPort(site.game.launcher.free_port())
    site.start("a", admin=f"127.0.0.1:{admin.port}").start("b").wait_until_whole("a", "b")
    player = site.on("b").guest()
    wait_until(lambda: "result" in admin.answer("kick", player=player.id), "the node to hear of the login")
    assert player.until_closed()[-1]["data"]["reason"] == "kicked"
    assert "is not logged in" in admin.answer("kick", player=player.id)["error"]


def test_a_singleton_does_not_get_the_epoch_of_a_start_that_the_standby_missed(skyloom, nats):
    def epoch_of_a_start(name):
        site.start(name, singletons="chat,clerk")
        wait_until(lambda: site.run(name, STORE), "the singleton to write")
        site.nodes[name].stop()
        return site.game.sql("SELECT epoch FROM skyloom_singletons WHERE name = 'clerk'")[0][0]

    with Postgres() as postgres:
        site = Site(Game(skyloom, postgres=postgres.start()), nats)
        epoch_of_a_start("a")
        standby = Standby(postgres)
        missed = epoch_of_a_start("b")
        standby.take_over()
        assert epoch_of_a_start("c") > missed
