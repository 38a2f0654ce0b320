"""Opening rooms, finding them, and getting in."""

import re

from harness import code_of, wait_until
from services.rooms.room_game import lua, next_frame, next_push, signal


def test_a_code_leads_to_its_room_however_a_person_types_it(room_game):
    room = room_game.start().create(hidden=True, tags={"mode": "duel"})
    assert re.fullmatch("[A-HJ-NP-Z2-9]{6}", room["code"])
    ada = room_game.node.guest()
    joined = ada.call("join", room=f" {room['code'][:3].lower()}-{room['code'][3:]}")
    assert joined == room | {"count": 1} == room_game.rooms(f"of({ada.id})")
    assert (joined["capacity"], joined["tags"], joined["locked"]) == (3, {"mode": "duel"}, False)
    assert room_game.rooms("list()") == []
    assert ada.call("join", room=room["id"]) == joined
    room_game.expect_hooks(f"join {ada.id}")


def test_guessing_codes_is_throttled_but_an_id_still_works(room_game):
    room = room_game.start().create()
    ada = room_game.node.guest()
    assert [code_of(ada.ask("join", room="0")) for _ in range(21)] == ["no_such_room"] * 20 + ["rate_limited"]
    ada.expect_error("rate_limited", "join", room=room["code"])
    ada.call("join", room=room["id"])
    room_game.node.guest().call("join", room=room["code"])


def test_a_list_is_filtered_and_has_the_fullest_first(room_game):
    room_game.kind("cellar", "").start()
    duel, party, busy = (room_game.create(tags={"mode": mode}) for mode in ("duel", "party", "party"))
    cellar = room_game.create("cellar")
    players = [room_game.seat(busy), room_game.seat(busy)]

    def listed(**wanted):
        return [each["id"] for each in room_game.rooms("list(args.filter)", filter=wanted)]

    assert listed() == [busy["id"], duel["id"], party["id"], cellar["id"]]
    assert listed(limit=1) == [busy["id"]]
    assert listed(kind="cellar") == [cellar["id"]]
    assert listed(kind="attic") == []
    assert listed(tags={"mode": "party"}) == [busy["id"], party["id"]]
    assert listed(kind="hall", free=2) == [duel["id"], party["id"]]
    players[0].call("room.lua", code='room.locked, room.tags.mode = true, "over"')
    wait_until(lambda: listed(tags={"mode": "over"}) == [busy["id"]])
    assert busy["id"] not in listed(free=1)


def test_a_room_that_is_full_locked_or_reserved_turns_players_away(room_game):
    small, locked = room_game.start().create(capacity=1), room_game.create(data="room.locked = true")
    ada, bob = room_game.seat(small), room_game.node.guest()
    reserved = room_game.create(reserved=[ada.id])
    for room, code in (small, "room_full"), (locked, "room_locked"), (reserved, "room_locked"):
        bob.expect_error(code, "join", room=room["id"])
    ada.logout()
    room_game.host.expect_error("not_logged_in", "lua", code=f"rooms.join({ada.id}, '{reserved['id']}')")
    assert bob.call("join", room=small["id"])["count"] == 1


def test_a_refused_player_keeps_the_seat_that_it_had(room_game):
    first, second = room_game.start().create(), room_game.create()
    ada = room_game.seat(first)
    ada.expect_error("too_young", "join", room=second["id"], data='rooms.refuse("too_young")')
    ada.expect_error("internal", "join", room=second["id"], data='error("a bug")')
    assert ada.call("room.lua", code="return room.id") == first["id"]
    assert room_game.inside(second, "return { room.count, next(room.players) }") == [0]
    assert room_game.rooms(f"find('{second['id']}')")["count"] == 0
    room_game.expect_hooks(*[f"join {ada.id}"] * 3)


def test_joining_another_room_leaves_the_first(room_game):
    first, second = room_game.start().create(), room_game.create()
    ada = room_game.seat(first)
    ada.call("join", room=second["id"])
    assert ada.call("room.lua", code="return room.id") == second["id"]
    assert next_push(ada, "sys.left") == {"room": first["id"], "reason": "moved"}
    room_game.expect_hooks(f"join {ada.id}", f"join {ada.id}", f"leave {ada.id} moved")


def test_a_player_sent_to_many_rooms_at_once_ends_up_in_one(room_game):
    ids = [room_game.start().create()["id"], room_game.create()["id"], room_game.create()["id"]]
    ada = room_game.node.guest()
    race = """local left = 60
        for turn = 1, left do
            skynet.fork(function() pcall(rooms.join, player.id, args.ids[turn % 3 + 1]) left = left - 1 end)
        end
        while left > 0 do skynet.sleep(1) end"""
    lua(ada, race, ids=ids)
    wait_until(lambda: [each["count"] for each in room_game.rooms("list()")] == [1, 0, 0])
    assert ada.call("room.lua", code="return room.id") == room_game.rooms("list()")[0]["id"]
    wait_until(lambda: sum(1 if hook.startswith("join") else -1 for hook in room_game.hooks()) == 1)


def test_a_crowd_fills_rooms_and_opens_no_spare_one(room_game):
    room_game.start()
    crowd = [room_game.node.guest() for _ in range(10)]
    join = 'return rooms.join_any(player.id, "hall", nil, { mode = "ffa" })'
    for player in crowd:
        player.send(player.request("lua", code=join))
    ids = [player.reply()["result"]["id"] for player in crowd]
    assert [each["count"] for each in room_game.rooms("list()")] == [3, 3, 3, 1]
    assert lua(crowd[0], join)["id"] == ids[0]
    assert lua(crowd[0], join.replace("ffa", "duel"))["id"] not in ids


def test_join_any_passes_over_a_room_that_has_just_been_locked(room_game):
    room = room_game.kind("slow", "tick_rate = 1").start().create("slow")
    room_game.seat(room).call("room.lua", code="room.locked = true")
    assert lua(room_game.host, 'return rooms.join_any(player.id, "slow")')["id"] != room["id"]


def test_a_join_that_waits_holds_its_seat_and_stops_no_tick(room_game):
    room = room_game.start().create(capacity=2)
    ada, bob = room_game.seat(room), room_game.node.guest()
    bob.send(bob.request("join", room=room["id"], data='await "door"'))
    room_game.expect_hooks(f"join {ada.id}", f"join {bob.id}")
    room_game.host.expect_error("room_full", "join", room=room["id"])
    ada.call("room.lua", code="room.state.n = 1")
    assert next_frame(ada) == {"change": {"0": {"n": 1}}}
    ada.call("room.lua", code=f"room:kick({bob.id})")
    signal(ada, "door")
    assert code_of(bob.reply()) == "no_such_room"
    room_game.expect_hooks(f"join {ada.id}", f"join {bob.id}", f"leave {bob.id} kicked")


def test_no_more_rooms_open_than_the_limit(room_game):
    room = room_game.start(room_limit=1).create()
    refused = room_game.host.expect_error("unavailable", "lua", code='rooms.create "hall"')
    assert "room_limit" in refused["error"]["message"]
    assert [room_game.rooms(f"close('{room['id']}')") for _ in range(2)] == [True, False]
    wait_until(lambda: room_game.host.ask("lua", code='rooms.create "hall"')["ok"])


def test_mistakes_are_named_and_leave_no_room_behind(room_game):
    files = {
        "on_jion = print": 'has no option "on_jion"',
        "tick_rate = 0": '"tick_rate" must be an integer from 1 to 120, not 0',
        "capacity = 1.5": '"capacity" must be an integer',
        "view = -1": '"view" must be above 0',
        "private = { secret = true }": '"private" must be a list',
        "decimals = { x = -1 }": "decimals.x must be an integer",
        "arguments = { jump = {} }": '"jump", which is not one of "inputs"',
    }
    calls = {
        'create "attic"': "module 'attic' not found",
        'create "a b"': "takes the name of a room's module",
        'create("hall", { hiden = true })': 'has no option "hiden"',
        'create("hall", { data = "error(\'no floor\')" })': "no floor",
        'create("hall", { data = { print } })': "options.data[1] is a function",
        'create("hall", { reserved = { "ada" } })': "must hold players' ids",
        'join("code", 1)': "a player's id first",
        'join_any(1, "hall", nil, { mode = {} })': 'the tag "mode" must be a string, a number or a boolean',
        "list { tags = { level = 0 / 0 } }": 'the tag "level" must be',
        "list { knid = 1 }": 'has no option "knid"',
    }
    for number, (fields, complaint) in enumerate(files.items()):
        room_game.kind(f"bad{number}", fields)
        calls[f'create "bad{number}"'] = complaint
    room_game.start()
    for call, complaint in calls.items():
        assert complaint in lua(room_game.host, f"return select(2, pcall(function() rooms.{call} end))")
    room_game.host.expect_error("no_map", "lua", code='rooms.create("hall", { data = "rooms.refuse \'no_map\'" })')
    assert room_game.rooms("list()") == []
    services = 'return require("skyloom.json").encode(skynet.call(".launcher", "lua", "LIST"))'
    wait_until(lambda: "skyloom.room " not in lua(room_game.host, services))
    assert room_game.hooks() == []


def test_an_agent_cannot_define_a_command_that_would_go_to_a_room(skyloom):
    skyloom.write("bad.lua", 'require("skyloom.agent").start { commands = { ["room.move"] = print } }')
    skyloom.start("bad").expect_refusal('names that start with "room." are reserved')
