"""What clients are told while NATS is away."""

import pytest

from services.cluster.site import SHORT_LEASE


def test_an_input_for_a_room_that_cannot_be_reached_is_refused_with_what_is_known_of_it(room_games, nats):
    a, b = room_games.start("a", "b", cluster_lease=SHORT_LEASE * 2)
    far = b.seat(a.create())
    nats.stop()
    far.expect_error("unconfirmed", "room.lua", code="")
    far.expect_error("not_in_room", "room.lua", code="")


@pytest.mark.parametrize("has_lease", [True, False])
def test_no_feature_fails_with_an_internal_error(room_games, nats, has_lease):
    a, b = room_games.start("a", "b", cluster_timeout=2, **{} if has_lease else {"cluster_lease": SHORT_LEASE})
    room, far = a.create(), a.node.guest()
    calls = [
        *(f"rooms.{name}(args.room)" for name in ("find", "stats", "close")),
        *(f"rooms.{name}(args.far)" for name in ("of", "leave")),
        *(f'gateway.{name}(args.far, "word")' for name in ("push", "join", "leave", "kick", "ban")),
        "rooms.list()",
        'rooms.create "hall"',
        "rooms.join(player.id, args.room)",
        'rooms.join_any(player.id, "pair")',
        'rooms.call(args.room, "lua", { code = "" })',
        'gateway.members "all"',
        'gateway.broadcast("all", "word")',
        'player:post(args.far, "reward", 1) player:save()',
    ]
    callers = {call: b.node.guest() for call in calls}
    nats.stop()
    if not has_lease:
        b.node.wait_for_log("this node has lost its lease")
    for call, player in callers.items():
        code = f'local gateway = require "skyloom.gateway" {call}'
        player.send({"id": 100, "cmd": "lua", "args": {"code": code, "room": room["id"], "far": far.id}})
    codes = {call: player.reply().get("error", {}).get("code") for call, player in callers.items()}
    assert set(codes.values()) <= {None, "unavailable"}, codes
