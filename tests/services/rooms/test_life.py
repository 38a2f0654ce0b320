"""A room from its first player to its close: input, seats, crashes and rewards."""

import pytest

from harness import code_of, wait_until
from services.rooms.room_game import GAME, lua, next_frame, next_push, signal

REWARD_ALL = """function rules.on_close()
    for id in pairs(room.players) do room:post(id, "reward", 5) room:post(id, "reward", 5) end
end"""


def gold(player):
    return lua(player, "return player.state.gold")


def test_input_reaches_the_room_while_the_players_agent_is_busy(room_game):
    ada = room_game.seat(room_game.start().create())
    wait = 'while not require("skynet.datacenter").get "go" do skynet.sleep(1) end'
    ada.send(waiting := ada.request("lua", code=wait))
    assert ada.call("room.lua", code="return player.id") == ada.id
    signal(room_game.host, "go")
    assert ada.reply()["id"] == waiting["id"]


def test_bad_input_is_refused_and_the_room_goes_on(room_game):
    fields = """inputs = { steer = function(_, _, args) return args end },
        arguments = { steer = { x = { type = "number", min = -1, max = 1 } } }"""
    room = room_game.kind("track", fields).start().create("track")
    room_game.host.expect_error("not_in_room", "room.steer")
    room_game.node.player().expect_error("not_logged_in", "room.steer")
    ada = room_game.seat(room)
    ada.expect_error("unknown_command", "room.fly")
    ada.expect_error("bad_request", "room.steer", x=2)
    ada.expect_error("not_yet", "room.lua", code='rooms.refuse "not_yet"')
    ada.expect_error("internal", "room.lua", code='error "a bug"')
    room_game.node.wait_for_log("a bug")
    assert ada.call("room.steer", x=1, y=1) == {"x": 1}


def test_input_keeps_its_order_and_runs_once(room_game):
    room = room_game.start().create(data="room.order = {}")
    ada, bob = room_game.seat(room), room_game.seat(room)
    first = ada.request("room.lua", code='await "go" table.insert(room.order, 1)')
    ada.send(first, {"cmd": "room.lua", "args": {"code": "table.insert(room.order, 2)"}})
    bob.call("room.lua", code="table.insert(room.order, 0)")
    signal(bob, "go")
    assert ada.reply() == ada.send(first).reply()
    assert ada.call("room.lua", code="return room.order") == [0, 1, 2]


def test_input_is_within_the_gateways_limits(room_game):
    ada = room_game.seat(room_game.start(limits="{ requests_per_second = 1, request_burst = 20 }").create())
    ada.send(*[ada.request("room.lua", code="") for _ in range(100)])
    assert {code_of(ada.reply()) for _ in range(100)} == {"ok", "rate_limited"}


def test_a_seat_is_kept_through_a_lost_connection_and_a_second_login(room_game):
    room = room_game.start().create(capacity=1)
    ada = room_game.seat(room, 'player.mark = "mine"')
    ada.drop()
    wait_until(lambda: room_game.inside(room, f"return not room.players[{ada.id}].connected"))
    room_game.host.expect_error("room_full", "join", room=room["id"])
    room_game.inside(room, 'room:broadcast("news", 1)')
    resumed = room_game.resume(ada, seq=0)
    resumed.expect_push("news", 1, 1)
    assert next_frame(resumed) == ada.snapshot
    second = room_game.resume(resumed, session=None)
    assert next_frame(second) == ada.snapshot
    assert second.call("room.lua", code="return { player.mark, player.connected }") == ["mine", True]
    second.logout()
    room_game.expect_hooks(f"join {ada.id}", f"disconnect {ada.id}", f"reconnect {ada.id}", f"leave {ada.id} logout")


def test_a_seat_ends_with_the_grace_time_and_an_empty_room_closes(room_game):
    room = (
        room_game.kind("brief", "empty_seconds = 0.05")
        .start(grace=0.05)
        .create("brief", data="rules.empty_seconds = 99")
    )
    ada = room_game.seat(room, "rules.empty_seconds = 0.05")
    ada.drop()
    room_game.expect_hooks(f"join {ada.id}", f"disconnect {ada.id}", f"leave {ada.id} logout", "close empty 0")
    room_game.host.expect_error("no_such_room", "join", room=room["code"])


def test_a_player_is_told_why_it_has_left(room_game):
    room = room_game.start().create()
    ada, bob, eve = (room_game.seat(room) for _ in range(3))
    assert [room_game.rooms(f"leave({ada.id})") for _ in range(2)] == [True, False]
    assert next_push(ada, "sys.left") == {"room": room["id"], "reason": "left"}
    bob.call("room.lua", code='room:kick(player.id, "no swearing") room:broadcast("news", 1)')
    assert bob.push()["data"] == {"room": room["id"], "reason": "kicked", "message": "no swearing"}
    bob.expect_error("not_in_room", "room.lua")
    assert not bob.pushes and next_push(eve, "news") == 1
    eve.call("room.lua", code='room.state.winner = "eve" room:close "won"')
    assert next_frame(eve) == {"change": {"0": {"winner": "eve"}}}
    assert next_push(eve, "sys.left") == {"room": room["id"], "reason": "closed", "message": "won"}
    joins = [f"join {each.id}" for each in (ada, bob, eve)]
    room_game.expect_hooks(
        *joins, f"leave {ada.id} left", f"leave {bob.id} kicked", "close won 1", f"leave {eve.id} closed"
    )


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        ('function rules.on_tick() error "a bug" end', "a bug"),
        ("room:spawn { bag = { 0 / 0 } }", r"room\.entities\[1\]\.bag\[1\] is NaN"),
        ("room.state.hook = print", r"room\.state\.hook is a function"),
        ("room.state = nil", "must stay tables"),
        ("skynet.fork(skynet.exit)", "its service has ended"),
    ],
)
def test_a_room_that_crashes_tells_its_players_and_harms_no_other(room_game, fault, logged):
    doomed, other = room_game.start().create(), room_game.create()
    ada, bob = room_game.seat(doomed), room_game.seat(other)
    ada.call("room.lua", code=fault)
    assert next_push(ada, "sys.left") == {"room": doomed["id"], "reason": "crashed"}
    room_game.node.wait_for_log(f"the room has crashed.*{logged}")
    ada.expect_error("not_in_room", "room.lua")
    assert [each["id"] for each in room_game.rooms("list()")] == [other["id"]]
    ada.call("join", room=other["id"])
    assert bob.call("room.lua", code="return room.count") == 2


@pytest.mark.parametrize("ending", ["room:close()", 'function rules.on_tick() error "a bug" end'])
def test_rewards_are_paid_once_however_the_room_ends(room_game, ending):
    room = room_game.start().create(data=REWARD_ALL)
    ada, bob = room_game.seat(room), room_game.node.guest()
    bob.logout()
    ada.call("room.lua", code=f'room:post({bob.id}, "reward", 1) room:post(999, "reward", 1) {ending}')
    wait_until(lambda: gold(ada) == 10)
    room_game.node.wait_for_log("nobody has that id")
    room_game.node.restart().wait_for_port()
    assert [gold(room_game.resume(each)) for each in (ada, bob)] == [10, 1]


def test_at_shutdown_a_room_closes_and_pays_before_its_players_go(room_game):
    room = room_game.start().create(data=REWARD_ALL)
    ada = room_game.seat(room)
    room_game.node.stop()
    assert next_push(ada, "sys.left") == {"room": room["id"], "reason": "closed", "message": "shutdown"}
    room_game.node.restart().wait_for_port()
    assert gold(room_game.resume(ada)) == 10


def test_input_that_its_room_ends_ahead_of_is_not_in_a_room(room_game):
    ada = room_game.seat(room_game.start().create())
    ada.send(last := ada.request("room.lua", code="skynet.exit()"), late := ada.request("room.lua", code="return 1"))
    codes = {reply["id"]: code_of(reply) for reply in (ada.reply(), ada.reply())}
    assert codes == {last["id"]: "internal", late["id"]: "not_in_room"}


def test_an_overrun_is_reported(room_game):
    room = room_game.start().create(data="function rules.on_tick() if room.tick > 0 then skynet.sleep(5) end end")
    room_game.node.wait_for_log(f"the tick overran.*room={room['id']}")
    stats = room_game.rooms(f"stats('{room['id']}')")
    assert stats["overruns"] >= 1 and stats["worst_late"] > 0.03


def test_handler_timeout_ends_a_runaway_input_and_crashes_a_runaway_tick(room_game):
    room = room_game.start(handler_timeout=1).create()
    ada = room_game.seat(room)
    # ThreadSanitizer holds a signal back until the C library is called, as pcall does.
    ada.expect_error("internal", "room.lua", code="while true do pcall(type, 1) end")
    ada.call("room.lua", code="function rules.on_tick() while true do pcall(type, 1) end end")
    assert next_push(ada, "sys.left") == {"room": room["id"], "reason": "crashed"}
    room_game.expect_hooks(f"join {ada.id}", "close crashed 1", f"leave {ada.id} crashed")


def test_a_runaway_input_is_ended_by_default(room_game):
    ada = room_game.seat(room_game.start().create())
    ada.expect_error("internal", "room.lua", code="while true do pcall(type, 1) end")
    assert ada.call("room.lua", code="return 1") == 1


def test_queued_inputs_do_not_add_up_to_an_interrupt(room_game):
    room = room_game.start(handler_timeout=1).create()
    ada = room_game.seat(room)
    work = "local done_at = skynet.hpc() + 1e8 repeat pcall(type, 1) until skynet.hpc() > done_at"
    for code in ["skynet.sleep(50)"] + [work] * 20:
        ada.send({"cmd": "room.lua", "args": {"code": code + " room.done = (room.done or 0) + 1"}})
    assert ada.call("room.lua", code="return room.done") == 21


@pytest.mark.parametrize("file", sorted(file.name for file in GAME.glob("tests/*_test.lua")))
def test_on_the_virtual_clock(room_game, file):
    node = room_game.launcher.run("test", f"tests/{file}", "--set", "port=8080", "--set", "port2=8081")
    assert node.exit_status() == 0 and " passed, 0 failed" in node.log(), node.log()
