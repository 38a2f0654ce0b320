"""What binary frames cost, and what comes with either format. The client library's tests check what they mean."""

import json

import pytest

from harness import wait_until
from services.rooms.room_game import next_binary, next_frame, next_push

CIRCLES = """for n = 1, 100 do room:spawn { name = "mover " .. n, hp = 100, x = 0, y = 0, angle = n / 10 } end
    function rules.on_tick(_, dt)
        for id, each in ipairs(room.entities) do
            each.angle = each.angle + id / 100 * dt
            each.x, each.y = each.x + math.cos(each.angle) * 100 * dt, each.y + math.sin(each.angle) * 100 * dt
        end
    end"""


def test_a_steady_motion_takes_under_three_bytes_an_entity(room_game):
    rules = "tick_rate = 20, decimals = { x = 1, y = 1, angle = 2 }"
    room = room_game.kind("field", rules).start().create("field", data=CIRCLES)
    ada = room_game.seat_for_binary(room)
    sizes = [len(next_binary(ada)) for _ in range(8)]
    assert sizes[0] > 1000 and max(sizes[3:]) < 300


def test_a_change_in_a_large_table_sends_that_change_and_then_an_empty_frame(room_game):
    setup = "room.state.map = {} for n = 1, 20000 do room.state.map[n] = { height = n } end"
    room = room_game.start().create(data=setup)
    ada = room_game.seat_for_binary(room)
    assert len(next_binary(ada)) > 80_000 and len(next_binary(ada)) <= 7
    for code in "map[777].height = 1", "map[#map] = nil", "map[#map + 1] = { height = 0 }", "map[5] = { height = 6 }":
        room_game.inside(room, "local map = room.state.map " + code)
        assert 7 < len(next_binary(ada)) < 24 and len(next_binary(ada)) <= 7


def test_a_name_comes_once_and_only_to_a_client_that_sees_it(room_game):
    room = room_game.start().create()
    ada = room_game.seat_for_binary(room)

    def size_after(code):
        room_game.inside(room, code)
        return len(next_binary(ada)) + len(next_binary(ada))

    next_binary(ada), next_binary(ada)
    bob = room_game.seat_for_binary(room)
    name = "a_long_name_that_takes_forty_bytes_to_say"
    assert size_after(f"room:spawn {{ owner = {bob.id}, secret = {{ {name} = 1 }} }}") < 30
    assert size_after(f"room:spawn {{ {name} = 1 }}") > 40
    assert size_after(f"room:spawn {{ {name} = 2 }}") < 20


@pytest.mark.parametrize(
    ("setup", "reveal"),
    [("owner = 99, x = 0, y = 0", "owner, it.secret = next(room.players), 0"), ("x = 0, y = 0", "x = 0")],
    ids=["a private value", "a place out of view"],
)
def test_an_entity_that_comes_whole_does_not_show_what_it_held_before(room_game, setup, reveal):
    room_game.kind("field", 'view = 10, private = { "secret" }, decimals = { x = 1, secret = 0 }').start()
    sizes = []
    for hidden in 11, 2**40:
        room = room_game.create("field", data=f"room:spawn {{ {setup}, secret = 0 }}")
        ada = room_game.seat_for_binary(room)
        next_binary(ada), next_binary(ada)
        hide = f"secret = {hidden}" if "owner" in setup else f"x = {hidden}"
        tick = room_game.inside(room, f"room.entities[1].{hide} return room.tick")
        wait_until(lambda room=room, tick=tick: room_game.inside(room, "return room.tick") > tick)
        room_game.inside(
            room, f"select(2, next(room.players)).focus = {{ x = 0, y = 0 }} local it = room.entities[1] it.{reveal}"
        )
        sizes.append(len(next_binary(ada)))
    assert abs(sizes[0] - sizes[1]) <= 3


def test_a_tick_that_waits_for_an_input_gets_it(room_game):
    setup = """function rules.on_tick()
        if room.tick > 5 and not room.state.ready then room.is_waiting = true skynet.wait(room) end
    end"""
    room = room_game.start().create()
    ada = room_game.seat(room)
    room_game.inside(room, setup)
    wait_until(lambda: room_game.inside(room, "return room.is_waiting"))
    ada.send({"cmd": "room.lua", "args": {"code": "room.state.ready = true skynet.wakeup(room)"}})
    assert next_frame(ada) == {"change": {"0": {"ready": True}}}


def test_a_numbered_input_runs_in_no_other_room_and_its_first_refusal_is_logged(room_game):
    room_game.start()
    ada = room_game.seat(room_game.create("stepped"))
    ada.call("join", room=room_game.create("stepped")["id"])
    assert ada.send(ada.request("room.step", n=1) | {"input": 1}).reply()["error"]["code"] == "not_in_room"
    while "room" not in next_frame(ada):
        pass
    for cmd in "room.step", "room.stop":
        assert ada.send(ada.request(cmd, n="one") | {"input": 2}).reply()["error"]["code"] == "bad_request"
    room_game.node.wait_for_log("a predicted input is refused.*must be an integer")


def test_a_login_names_a_format_that_exists(room_game):
    reply = room_game.start().node.player().expect_error("bad_request", "sys.guest", frames="protobuf")
    assert '"frames" must be "json" or "binary"' in str(reply)


def test_a_frame_tells_the_last_input_that_was_applied(room_game):
    room = room_game.start().create("stepped")
    ada, bob = room_game.seat(room), room_game.seat(room)
    ada.send(*({"cmd": "room.step", "args": {"n": n}, "input": 40 + n} for n in (1, 2)))
    assert [next_frame(ada), next_frame(ada)] == [{"input": 41}, {"input": 42}]
    room_game.inside(room, "room.state.n = 1")
    assert next_frame(bob) == {"change": {"0": {"n": 1}}}
    assert next_frame(room_game.resume(ada))["input"] == 42


@pytest.mark.parametrize("field", [{"input": 0}, {"input": 1.5}, {"input": "1"}, {"input": 2**49}, {"seen": "now"}])
def test_a_bad_number_beside_an_input_is_refused(room_game, field):
    ada = room_game.seat(room_game.start().create("stepped"))
    reply = ada.send(ada.request("room.step", n=1) | field).reply()
    assert reply["error"]["code"] == "bad_request" and f'"{next(iter(field))}" must be' in reply["error"]["message"]


def test_an_input_says_which_tick_its_client_was_drawing(room_game):
    room = room_game.kind("slow", "tick_rate = 1, rewind_seconds = 10").start().create("slow")
    ada = room_game.seat(room)
    assert (
        ada.send(ada.request("room.lua", code="return room:rewind(player).tick") | {"seen": 0.25}).reply()["result"]
        == 0.25
    )


def test_a_stream_of_inputs_stays_in_order_with_calls_and_pushes(room_game):
    room = room_game.start().create(data="room.list = {} function rules.on_tick() end")
    players = [room_game.seat(room) for _ in range(3)]
    for turn in range(3):
        for n in range(20):
            for player in players:
                player.send({"cmd": "room.lua", "args": {"code": f"player.list = (player.list or '') .. '{n} '"}})
        wait_until(
            lambda turn=turn: len(players[0].call("room.lua", code="return player.list").split()) == 20 * (turn + 1)
        )
    for player in players:
        player.send({"cmd": "room.lua", "args": {"code": "player:push('list', player.list)"}})
        assert next_push(player, "list").split() == [str(n) for n in range(20)] * 3


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("budget = 0", '"budget" must be above 0'),
        ("rewind_seconds = 500", '"rewind_seconds" must be from 0 to 10, not 500'),
        ('tick_input = "lau"', '"tick_input" is "lau", which is not among its "inputs"'),
    ],
)
def test_a_bad_setting_is_named(room_game, fields, complaint):
    room_game.kind("odd", fields).start()
    assert complaint in room_game.rooms('create and select(2, pcall(rooms.create, "odd"))')


def test_after_any_changes_a_bots_mirror_equals_a_json_snapshot(room_game):
    script = """return function(bot)
        local function lua(code, ...) return bot:call("lua", { code = code:format(...) }) end
        bot:call "sys.guest"
        bot:mirror()
        local id = lua('return rooms.create("chaos", { data = { seed = %d } }).id', bot.number)
        bot:call("join", { room = id, data = true })
        repeat bot:wait "sys.state" until bot.room.tick > 100
        lua('rooms.call("%s", "set_still", true)', id)
        while not bot.room.state.is_still do bot:wait "sys.state" end
        local parts = { ["0"] = bot.room.state }
        for key, entity in pairs(bot.room.entities) do parts[tostring(key)], entity.id = entity, nil end
        local file <close> = assert(io.open(bot.number .. ".json", "w"))
        file:write(require("skyloom.json").encode { id = id, parts = parts })
    end"""
    launcher = room_game.start().launcher
    launcher.write("bot.lua", script)
    url = f"ws://127.0.0.1:{room_game.node.port}"
    bots = launcher.run("bots", "bot.lua", "--url", url, "--count", "3", "--timeout", "60", "--duration", "600")
    assert bots.exit_status() == 0, bots.log()
    for number in 1, 2, 3:
        mirror = json.loads((launcher.folder / f"{number}.json").read_text())
        assert len(mirror["parts"]) > 1
        assert room_game.seat(mirror, data=True).snapshot["whole"] == mirror["parts"]
