"""Draining, and reloads that go through the cluster."""

import re

from harness import listens, wait_until
from services.cluster.traders import Market
from services.game import dig, expect_state
from services.rooms.room_game import RoomGame, lua, next_push
from services.trades import add_trades


def control(launcher, name, *arguments):
    return launcher.run(*arguments, "--control", launcher.folder / f"{name}.socket")


def test_a_rolling_restart_under_load_loses_no_state_and_no_account(site, skyloom):
    add_trades(site.game)
    for name in "abc":
        site.start(name, control=f"{name}.socket")
    digger = site.on("a").register("digger")
    with Market(site) as market:
        for round, name in enumerate("abc", 1):
            digger = site.on(name).login("digger")
            assert dig(digger) == round
            assert digger.call("say", text="bye") == {"lines": round}
            assert control(skyloom, name, "drain").exit_status() == 0
            assert site.nodes[name].exit_status() == 0
            assert not re.search(r"failed(?!.*a planned error)", site.nodes[name].log())
            market.wait_for_trades()
            site.restart(name)
    market.audit()
    expect_state(site.on("a").login("digger"), 3)


def test_a_draining_node_can_be_the_first_to_ask_for_a_singleton(site, skyloom):
    site.game.edit('chat("join", player.id)', "").edit('"leave", player.id', '"say", player.id, "bye"')
    site.start("a", control="a.socket", cluster_timeout=None).start("b").on("a").guest()
    assert control(skyloom, "a", "drain").exit_status() == 0
    assert site.operator("b").call("say", text="next") == {"lines": 2}


def test_a_drain_sends_idle_players_away_and_lets_a_match_end(room_games, skyloom):
    a, b = room_games.start("a", control="a.socket") + room_games.start("b")
    room = a.create()
    near, far, idle = a.seat(room), b.seat(room), a.node.guest()
    drain = control(skyloom, "a", "drain")
    idle.until_closed()
    wait_until(lambda: not listens(a.node.port), "the listener to close")
    assert [node["draining"] for node in lua(far, 'return require("skyloom.cluster").nodes()')] == [True, False]
    assert all(b.create()["id"].endswith(".b") for _ in range(5))

    assert far.call("room.lua", code="return room.count") == 2
    near.send({"cmd": "room.lua", "args": {"code": 'room:close "won"'}})
    assert next_push(near, "sys.left")["message"] == next_push(far, "sys.left")["message"] == "won"
    assert (drain.exit_status(), drain.log(), a.node.exit_status()) == (0, "drained\n", 0)


def test_a_drain_does_not_wait_for_a_room_on_another_node_and_the_seat_there_is_kept(room_games, skyloom):
    [b] = room_games.start("b")
    room = b.create()
    [a] = room_games.start("a", control="a.socket")
    player = a.seat(room)
    drain = control(skyloom, "a", "drain")
    player.until_closed()
    assert next_push(b.resume(player), "sys.state")["room"]["id"] == room["id"]
    b.expect_hooks(f"join {player.id}", f"disconnect {player.id}", f"reconnect {player.id}")
    assert (drain.exit_status(), drain.log()) == (0, "drained\n")


def test_a_drain_ends_a_match_at_its_deadline_with_or_without_a_cluster(skyloom):
    room_game = RoomGame(skyloom).start(control="a.socket")
    player = room_game.seat(room_game.create())
    control(skyloom, "a", "drain", "--timeout", "soon").expect_refusal("--timeout takes seconds")
    drain = control(skyloom, "a", "drain", "--timeout", "0.5")
    assert next_push(player, "sys.left")["message"] == "shutdown"
    assert drain.exit_status() == room_game.node.exit_status() == 0
    assert "at the deadline, with 1 players logged in and 1 seats taken" in drain.log()


def test_a_reload_goes_from_node_to_node_and_stops_at_the_first_failure(site, skyloom):
    players = [site.start(name, control=f"{name}.socket").on(name).guest() for name in "abc"]
    site.game.edit("GOLD_PER_DIG = 1", "GOLD_PER_DIG = 10")
    assert control(skyloom, "c", "reload", "--cluster").exit_status() == 0
    assert [dig(player) for player in players] == [10, 10, 10]

    site.game.edit("GOLD_PER_DIG = 10", 'GOLD_PER_DIG = 100 assert(skynet.getenv "node" ~= "b", "not here")')
    rollout = control(skyloom, "c", "reload", "--cluster")
    rollout.expect_refusal("b: reload failed")
    assert "a: reloaded" in rollout.log() and "c: not tried" in rollout.log()
    assert [dig(player) for player in players] == [110, 20, 20]
