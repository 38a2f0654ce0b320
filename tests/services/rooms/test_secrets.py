"""What stays on the server, and what only an owner gets. The kind `hall` has the private field `secret`."""

import pytest

from services.rooms.room_game import lua, next_frame, next_push


@pytest.fixture
def table(room_game):
    """A room with two players, and a function that runs code in it."""
    room = room_game.start().create()
    ada, bob = room_game.seat(room), room_game.seat(room)
    return ada, bob, lambda code: room_game.inside(room, f"local ada, bob = {ada.id}, {bob.id} {code}")


def test_hidden_fields_are_left_out_at_any_depth(room_game):
    setup = """local deep = { list = { { n = 1, _a = print, secret = 2 }, _cursor = 1 } }
        deep._self = deep
        room.state.deep = deep
        room:spawn { owner = player.id, deep = deep }
        room:spawn { deep = setmetatable({}, { __pairs = function() return pairs(deep) end }) }"""
    room = room_game.start().create()
    ada, bob = room_game.seat(room, setup), room_game.seat(room)
    public, own = {"deep": {"list": [{"n": 1}]}}, {"deep": {"list": [{"n": 1, "secret": 2}]}}
    assert ada.snapshot["whole"] == {"0": public, "1": own | {"owner": ada.id}, "2": public}
    assert bob.snapshot["whole"] == {"0": public, "1": public | {"owner": ada.id}, "2": public}


def test_a_change_of_a_hidden_field_sends_nothing_to_others(table):
    ada, bob, run = table
    seat = dict.fromkeys("abcdefg", 1)
    run("room.e = room:spawn { owner = ada, seat = { a = 1, b = 1, c = 1, d = 1, e = 1, f = 1, g = 1 }, row = { 1 } }")
    next_frame(ada), next_frame(bob)
    for value in (1, 2, None):
        run(f"room.e.seat.secret = {value or 'nil'}")
        assert next_frame(ada) == {"change": {"1": {"seat": seat | ({"secret": value} if value else {})}}}
    # So many new keys change the order of the old ones.
    run("for n = 1, 100 do room.e.seat['_' .. n] = n end room.e.row._at, room.state.n = 1, 1")
    assert next_frame(ada) == next_frame(bob) == {"change": {"0": {"n": 1}}}
    run("room.e.seat.g = 2")
    assert next_frame(ada) == next_frame(bob) == {"change": {"1": {"seat": seat | {"g": 2}}}}


def test_a_nested_private_field_follows_the_owner(table):
    ada, bob, run = table
    run("room.e = room:spawn { owner = ada, seat = { secret = 1 } }")
    next_frame(ada), next_frame(bob)
    run("room.e.owner = bob")
    assert next_frame(ada) == {"whole": {"1": {"owner": bob.id, "seat": {}}}}
    assert next_frame(bob) == {"whole": {"1": {"owner": bob.id, "seat": {"secret": 1}}}}
    run("room.e.seat = 5")
    assert next_frame(ada) == next_frame(bob) == {"change": {"1": {"seat": 5}}}


def test_a_private_owner_changes_unseen_by_others(table):
    ada, bob, run = table
    run('rules.private = { "owner" } room.e = room:spawn {}')
    next_frame(ada), next_frame(bob)
    run("room.e.owner, room.state.n = ada, 1")
    assert next_frame(ada) == {"whole": {"1": {"owner": ada.id}}, "change": {"0": {"n": 1}}}
    assert next_frame(bob) == {"change": {"0": {"n": 1}}}


def test_an_owner_gets_no_secret_of_what_its_entity_points_to(table):
    ada, _, run = table
    run("""local rival, chest = room:spawn { owner = bob, seat = { secret = 1 } }, room:spawn { secret = 2 }
        room:spawn { owner = ada, target = rival, secret = { chest, { owner = bob, secret = 3 }, { secret = 4 } } }""")
    own = next_frame(ada)["whole"]["3"]
    assert own["target"]["seat"] == {}
    assert [each.get("secret") for each in own["secret"]] == [None, None, 4]


def test_entities_and_the_state_keep_their_secrets_in_pushes_and_replies(table):
    ada, bob, run = table
    run("room.e = room:spawn { owner = ada, secret = 1, _brain = print } room.state._deck = {}")
    public = {"id": 1, "owner": ada.id}
    assert ada.call("room.lua", code="return room.e") == public | {"secret": 1}
    assert bob.call("room.lua", code="return { room.e, room.state }") == [public, {}]
    run("""room:remove(room.e)
        room:broadcast("died", { who = room.e, secret = "told", _id = 1 })
        for _, each in pairs(room.players) do each:push("was", room.e) end""")
    assert next_push(ada, "died") == next_push(bob, "died") == {"who": public, "secret": "told", "_id": 1}
    assert [next_push(ada, "was"), next_push(bob, "was")] == [public | {"secret": 1}, public]


def test_the_gateways_pushes_from_a_room_keep_the_same_secrets(table):
    ada, bob, run = table
    run("""local gateway, e = require "skyloom.gateway", room:spawn { owner = ada, secret = 1, _deck = { 2 } }
        for _, id in ipairs { ada, bob } do
            assert(gateway.push(id, "one", e))
            gateway.join(id, "world")
        end
        assert(gateway.broadcast("world", "all", { e }, bob) == 1)""")
    public = {"id": 1, "owner": ada.id}
    assert [next_push(ada, "one"), next_push(bob, "one")] == [public | {"secret": 1}, public]
    assert next_push(ada, "all") == [public]


def test_hidden_tags_are_filtered_by_and_never_shown(room_game):
    room_game.start()
    room = room_game.create(tags={"_word": "open", "ranked": False, "map": {"name": "cave", "_seed": 1, "secret": 2}})
    assert room["tags"] == {"ranked": False, "map": {"name": "cave"}}
    assert room_game.rooms('list { tags = { _word = "open" } }') == [room]
    assert room_game.rooms('list { tags = { _word = "shut" } }') == []
    for _ in range(2):
        joined = lua(room_game.host, 'return rooms.join_any(player.id, "hall", nil, { _word = "open" })')
        assert joined == room | {"count": 1}
