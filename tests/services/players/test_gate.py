"""Replies and pushes leave in order, once what they tell of is on disk."""

from harness import code_of, expect_same
from services.game import expect_state, lua, on_both_engines, start_lua
from services.players.market import fail, option, pushes_so_far, raise_flag, start_waiting


def expect_silence(player):
    """The gateway answers a ping itself, behind all that it has been given for this client."""
    player.call("sys.ping")
    assert not player.pushes


def summary(message):
    return message.get("push") or code_of(message)


@on_both_engines
def test_replies_and_pushes_wait_for_the_disk_in_order_and_the_next_command_does_not(market):
    player, witness = market.start(database_timeout=120).guest(), market.guest()
    tell = 'player:push "own" gateway.push(player.id, "direct") gateway.broadcast("all", "news")'
    with market.locked():
        start_lua(player, f'player.state.note = "on disk" {tell}')
        start_lua(player, 'agent.refuse "no"')
        start_lua(player, 'player:push "later" flags.ran = true return player.state.note')
        lua(witness, 'await "ran"')
        expect_silence(player)
        expect_silence(witness)
    messages = [player.receive()]
    assert b"on disk" in market.stored(player)
    messages += [player.receive() for _ in range(6)]
    assert list(map(summary, messages)) == ["own", "direct", "news", "ok", "no", "later", "ok"]
    expect_same(messages[-1], {"id": player.last_request - 1, "ok": True, "result": "on disk"})
    witness.expect_push("news", 1, None)


def test_a_held_reply_or_push_tells_of_the_moment_when_it_was_made(market):
    player, witness = market.start(database_timeout=120).guest(), market.guest()
    with market.locked():
        start_lua(player, 'player:push("state", player.state) earn(player, 1) return player.state')
        start_lua(player, "earn(player, 1) flags.ran = true")
        lua(witness, 'await "ran"')
    assert [player.push()["data"]["gold"], player.reply()["result"]["gold"]] == [0, 1]


def test_a_push_leaves_at_a_commit_point_and_not_before(market):
    player, witness = market.start().guest(), market.guest()
    start_waiting(player, witness, 'player:push "first" await "go" player:save() await "end"', "go")
    expect_silence(player)
    raise_flag(witness, "go")
    player.expect_push("first", 1, None)


@on_both_engines
def test_in_an_outage_a_good_reply_is_marked_unconfirmed_also_when_it_is_replayed(market):
    player = market.start().guest()
    with market.failing_saves():
        request = start_lua(player, 'earn(player, 1) player:push "rich" return player.state.gold')
        reply = player.reply()
        expect_same(reply, {"id": request["id"], "ok": True, "result": 1, "unconfirmed": True})
        player.expect_push("rich", 1, None)
        assert player.ask("look")["unconfirmed"] is True
        assert "unconfirmed" not in fail(player, 'agent.refuse "no"', "no")
        player.drop()
        player = market.resume(player, seq=1, replayed=True)
        expect_same(player.send(request).reply(), reply)
    lua(player, "player:save()")
    assert "unconfirmed" not in player.ask("dig")
    market.crash()
    expect_state(market.again(player), 2)


def test_a_reply_that_has_waited_out_the_timeout_leaves_unconfirmed(market):
    player, idle = market.start(database_timeout=1).guest(), market.guest()
    with market.locked():
        assert player.ask("dig")["unconfirmed"] is True
        assert "unconfirmed" not in idle.ask("look")


@on_both_engines
def test_a_write_behind_command_is_answered_at_once_and_stored_later(market):
    market.add('function command.move(player, args) player.state.place = args.to player:push "moved" end')
    player = option(market, "write_behind = { move = true }").start(database_timeout=120).guest()
    with market.locked():
        assert "unconfirmed" not in player.ask("move", to="the harbour")
        player.expect_push("moved", 1, None)
    market.wait_for_save(player, "the harbour")


def test_a_write_behind_reply_does_not_overtake_a_held_one(market):
    market.add("function command.move(player) player.state.moved, flags.moved = true, true end")
    player, witness = (
        option(market, "write_behind = { move = true }").start(database_timeout=120).guest(),
        market.guest(),
    )
    with market.locked():
        requests = [player.request("dig"), player.request("move")]
        player.send(*requests)
        lua(witness, 'await "moved"')
        expect_silence(player)
    assert [player.reply()["id"] for _ in requests] == [request["id"] for request in requests]


def test_a_broadcast_goes_to_those_who_were_members_at_the_call(market):
    sender, leaver, joiner = market.start().guest(), market.guest(), market.guest()
    lua(leaver, 'gateway.join(player.id, "guild")')
    start_waiting(sender, joiner, 'local count = gateway.broadcast("guild", "news", 7) await "go" return count', "go")
    lua(leaver, 'gateway.leave(player.id, "guild")')
    lua(joiner, 'gateway.join(player.id, "guild") flags.go = true')
    assert sender.reply()["result"] == 1
    assert [pushes_so_far(player) for player in (leaver, joiner)] == [[7], []]


def test_a_push_leaves_before_the_kick_that_follows_it(market):
    player, warden = market.start().guest(), market.guest()
    lua(warden, 'earn(player, 1) gateway.push(args.id, "farewell") gateway.kick(args.id, "begone")', id=player.id)
    assert list(map(summary, player.until_closed())) == ["farewell", "sys.kicked"]


def test_held_replies_leave_before_the_answer_to_a_logout(market):
    player, witness = market.start(database_timeout=120).guest(), market.guest()
    with market.locked():
        start_lua(player, 'earn(player, 1) player:push "rich" flags.ran = true return "first"')
        player.send(player.request("sys.logout"))
        lua(witness, 'await "ran"')
    assert [each.get("push") or each.get("result") for each in player.until_closed()][:2] == ["rich", "first"]
