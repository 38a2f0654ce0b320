"""Opening rooms, finding them, and getting in."""

import re

from harness import code_of, wait_until
from services.rooms.room_game import lua, next_frame, next_push, signal


def test_a_code_leads_to_its_room_however_a_person_types_it(venue):
    room = venue.start().create(hidden=True, tags={"mode": "duel"})
    assert re.fullmatch("[A-HJ-NP-Z2-9]{6}", room["code"])
    ada = venue.node.guest()
    joined = ada.call("join", room=f" {room['code'][:3].lower()}-{room['code'][3:]}")
    assert joined == room | {"count": 1} == venue.rooms(f"of({ada.id})")
    assert (joined["capacity"], joined["tags"], joined["locked"]) == (3, {"mode": "duel"}, False)
    assert venue.rooms("list()") == []
    assert ada.call("join", room=room["id"]) == joined
    venue.expect_hooks(f"join {ada.id}")


def test_guessing_codes_is_throttled_but_an_id_still_works(venue):
    room = venue.start().create()
    ada = venue.node.guest()
    assert [code_of(ada.ask("join", room="0")) for _ in range(21)] == ["no_such_room"] * 20 + ["rate_limited"]
    ada.expect_error("rate_limited", "join", room=room["code"])
    ada.call("join", room=room["id"])
    venue.node.guest().call("join", room=room["code"])


def test_a_list_is_filtered_and_has_the_fullest_first(venue):
    venue.kind("cellar", "").start()
    duel, party, busy = (venue.create(tags={"mode": mode}) for mode in ("duel", "party", "party"))
    cellar = venue.create("cellar")
    players = [venue.seat(busy), venue.seat(busy)]

    def listed(**wanted):
        return [each["id"] for each in venue.rooms("list(args.filter)", filter=wanted)]

    assert listed() == [busy["id"], duel["id"], party["id"], cellar["id"]]
    assert listed(limit=1) == [busy["id"]]
    assert listed(kind="cellar") == [cellar["id"]]
    assert listed(kind="attic") == []
    assert listed(tags={"mode": "party"}) == [busy["id"], party["id"]]
    assert listed(kind="hall", free=2) == [duel["id"], party["id"]]
    players[0].call("room.lua", code='room.locked, room.tags.mode = true, "over"')
    wait_until(lambda: listed(tags={"mode": "over"}) == [busy["id"]])
    assert busy["id"] not in listed(free=1)


def test_a_room_that_is_full_locked_or_reserved_turns_players_away(venue):
    small, locked = venue.start().create(capacity=1), venue.create(data="room.locked = true")
    ada, bob = venue.seat(small), venue.node.guest()
    reserved = venue.create(reserved=[ada.id])
    for room, code in (small, "room_full"), (locked, "room_locked"), (reserved, "room_locked"):
        bob.expect_error(code, "join", room=room["id"])
    ada.logout()
    venue.host.expect_error("not_logged_in", "lua", code=f"rooms.join({ada.id}, '{reserved['id']}')")
    assert bob.call("join", room=small["id"])["count"] == 1


def test_a_refused_player_keeps_the_seat_that_it_had(venue):
    first, second = venue.start().create(), venue.create()
    ada = venue.seat(first)
    ada.expect_error("too_young", "join", room=second["id"], data='rooms.refuse("too_young")')
    ada.expect_error("internal", "join", room=second["id"], data='error("a bug")')
    assert ada.call("room.lua", code="return room.id") == first["id"]
    assert venue.inside(second, "return { room.count, next(room.players) }") == [0]
    assert venue.rooms(f"find('{second['id']}')")["count"] == 0
    venue.expect_hooks(*[f"join {ada.id}"] * 3)


def test_joining_another_room_leaves_the_first(venue):
    first, second = venue.start().create(), venue.create()
    ada = venue.seat(first)
    ada.call("join", room=second["id"])
    assert ada.call("room.lua", code="return room.id") == second["id"]
    assert next_push(ada, "sys.left") == {"room": first["id"], "reason": "moved"}
    venue.expect_hooks(f"join {ada.id}", f"join {ada.id}", f"leave {ada.id} moved")


def test_a_player_sent_to_many_rooms_at_once_ends_up_in_one(venue):
    ids = [venue.start().create()["id"], venue.create()["id"], venue.create()["id"]]
    ada = venue.node.guest()
    race = """local left = 60
        for turn = 1, left do
            skynet.fork(function() pcall(rooms.join, player.id, args.ids[turn % 3 + 1]) left = left - 1 end)
        end
        while left > 0 do skynet.sleep(1) end"""
    lua(ada, race, ids=ids)
    wait_until(lambda: [each["count"] for each in venue.rooms("list()")] == [1, 0, 0])
    assert ada.call("room.lua", code="return room.id") == venue.rooms("list()")[0]["id"]
    wait_until(lambda: sum(1 if hook.startswith("join") else -1 for hook in venue.hooks()) == 1)


def test_a_crowd_fills_rooms_and_opens_no_spare_one(venue):
    venue.start()
    crowd = [venue.node.guest() for _ in range(10)]
    join = 'return rooms.join_any(player.id, "hall", nil, { mode = "ffa" })'
    for player in crowd:
        player.send(player.request("lua", code=join))
    ids = [player.reply()["result"]["id"] for player in crowd]
    assert [each["count"] for each in venue.rooms("list()")] == [3, 3, 3, 1]
    assert lua(crowd[0], join)["id"] == ids[0]
    assert lua(crowd[0], join.replace("ffa", "duel"))["id"] not in ids


def test_join_any_passes_over_a_room_that_has_just_been_locked(venue):
    room = venue.kind("slow", "tick_rate = 1").start().create("slow")
    venue.seat(room).call("room.lua", code="room.locked = true")
    assert lua(venue.host, 'return rooms.join_any(player.id, "slow")')["id"] != room["id"]


def test_a_join_that_waits_holds_its_seat_and_stops_no_tick(venue):
    room = venue.start().create(capacity=2)
    ada, bob = venue.seat(room), venue.node.guest()
    bob.send(bob.request("join", room=room["id"], data='await "door"'))
    venue.expect_hooks(f"join {ada.id}", f"join {bob.id}")
    venue.host.expect_error("room_full", "join", room=room["id"])
    ada.call("room.lua", code="room.state.n = 1")
    assert next_frame(ada) == {"change": {"0": {"n": 1}}}
    ada.call("room.lua", code=f"room:kick({bob.id})")
    signal(ada, "door")
    assert code_of(bob.reply()) == "no_such_room"
    venue.expect_hooks(f"join {ada.id}", f"join {bob.id}", f"leave {bob.id} kicked")


def test_no_more_rooms_open_than_the_limit(venue):
    room = venue.start(room_limit=1).create()
    refused = venue.host.expect_error("unavailable", "lua", code='rooms.create "hall"')
    assert "room_limit" in refused["error"]["message"]
    assert [venue.rooms(f"close('{room['id']}')") for _ in range(2)] == [True, False]
    wait_until(lambda: venue.host.ask("lua", code='rooms.create "hall"')["ok"])


def test_mistakes_are_named_and_leave_no_room_behind(venue):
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
        venue.kind(f"bad{number}", fields)
        calls[f'create "bad{number}"'] = complaint
    venue.start()
    for call, complaint in calls.items():
        assert complaint in lua(venue.host, f"return select(2, pcall(function() rooms.{call} end))")
    venue.host.expect_error("no_map", "lua", code='rooms.create("hall", { data = "rooms.refuse \'no_map\'" })')
    assert venue.rooms("list()") == []
    services = 'return require("skyloom.json").encode(skynet.call(".launcher", "lua", "LIST"))'
    wait_until(lambda: "skyloom.room " not in lua(venue.host, services))
    assert venue.hooks() == []


def test_an_agent_cannot_define_a_command_that_would_go_to_a_room(skyloom):
    skyloom.write("bad.lua", 'require("skyloom.agent").start { commands = { ["room.move"] = print } }')
    skyloom.start("bad").expect_refusal('names that start with "room." are reserved')
