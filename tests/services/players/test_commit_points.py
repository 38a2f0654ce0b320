"""What a handler cannot take back commits what it has done so far. Nothing else does."""

from services.game import lua, on_both_engines
from services.players.market import expect_effects, fail, gold_of

HALL = """return { on_join = function(_, _, data) if data then require("skyloom.rooms").refuse(data) end end,
	calls = { count = function() return 1 end, refuse = function() require("skyloom.rooms").refuse "no" end } }"""


def start(market):
    market.launcher.write("hall.lua", HALL)
    player = market.start().guest()
    lua(player, 'clerk, hall = skynet.newservice "clerk", rooms.create("hall").id')
    return player


def kept_by(player, *steps):
    """Those of the steps after which a refusal leaves the earlier gold, and it always takes the later."""
    kept = []
    for step in steps:
        before = gold_of(player)
        fail(player, f'earn(player, 1) {step} earn(player, 10) agent.refuse "late"', "late")
        gained = gold_of(player) - before
        assert gained in (0, 1), step
        kept += [step] * gained
    return kept


def test_a_send_and_a_call_that_returns_commit(market):
    steps = [
        'service.send(clerk, "lua", "")',
        'service.call(clerk, "lua", "")',
        'skynet.call(clerk, "lua", "lua", "")',
        'coroutine.wrap(service.call)(clerk, "lua", "")',
        "rooms.join(player.id, hall)",
        'rooms.call(hall, "count")',
        "rooms.leave(player.id)",
        'gateway.kick(99, "begone")',
    ]
    assert kept_by(start(market), *steps) == steps


def test_a_call_that_may_have_run_commits(market):
    steps = [
        'assert(not pcall(service.within, 0.01, service.call, clerk, "lua", "skynet.wait()"))',
        'assert(not pcall(service.call, clerk, "lua", "skynet.exit()"))',
    ]
    assert kept_by(start(market), *steps) == steps


def test_a_call_that_refuses_raises_or_finds_no_service_commits_nothing(market):
    steps = [
        """assert(not pcall(service.call, clerk, "lua", 'service.refuse "sold_out"'))""",
        """assert(not pcall(service.call, clerk, "lua", 'error "broken"'))""",
        'assert(not pcall(service.call, ".nobody", "lua", ""))',
        'assert(not pcall(rooms.join, player.id, hall, "too_young"))',
        'assert(not pcall(rooms.join, player.id, "NOROOM"))',
        'assert(not pcall(rooms.call, hall, "refuse"))',
    ]
    assert kept_by(start(market), *steps) == []


def test_a_look_up_or_a_wait_commits_nothing(market):
    steps = [
        "agent.exists(987654)",
        "rooms.of(player.id) rooms.find(hall) rooms.list() rooms.stats(hall)",
        "board:rank(player.id) board:top() board:count()",
        'gateway.members "all"',
        'skynet.uniqueservice "skyloom.rooms"',
        'db.get "key" db.query "SELECT * FROM lots" skynet.sleep(1)',
        'skynet.error "a line" require("skyloom.log").info "a line"',
        "skynet.yield()",
    ]
    assert kept_by(start(market), *steps) == []


def test_a_write_to_a_socket_commits(market):
    player = start(market)
    listen = """socket = require "skynet.socket"
        socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port3")), function(id)
            socket.start(id)
            link, flags.connected = id, true
        end)"""
    lua(player, listen)
    link = market.node.connect(market.node.port3)
    lua(player, 'await "connected"')
    assert kept_by(player, 'socket.write(link, "sent")')
    assert link.read(4) == b"sent"


def test_a_services_refusal_reaches_the_client_and_costs_nothing(market):
    player = start(market)
    reply = fail(
        player, """earn(player, -4) service.call(clerk, "lua", 'service.refuse("sold_out", "none left")')""", "sold_out"
    )
    assert [reply["error"]["message"], gold_of(player)] == ["none left", 0]


def test_no_service_is_reached_by_a_handler_whose_state_cannot_be_stored(market):
    player = start(market)
    for reach in "service.call", "service.send":
        fail(player, f'player.state.wand = print {reach}(clerk, "lua", "delivered = true")')
    assert lua(player, 'return service.call(clerk, "lua", "return delivered")') is None


@on_both_engines
def test_a_look_up_commits_no_row(market):
    player = start(market)
    look_ups = 'agent.exists(987654) rooms.of(player.id) board:rank(player.id) gateway.members "all"'
    fail(player, f'affect(player, 1) {look_ups} agent.refuse "no"', "no")
    expect_effects(player)


@on_both_engines
def test_a_handler_that_has_written_to_the_database_commits_before_it_waits(market):
    player = start(market)
    fail(player, 'affect(player, 1) skynet.sleep(0) affect(player, 10) agent.refuse "no"', "no")
    expect_effects(player, 1)
    code = """db.set("acted", 1)
        service.call(clerk, "lua", 'db.set("noted", db.get "acted" + 1)')
        return db.get "noted" """
    assert lua(player, code) == 2


@on_both_engines
def test_a_handler_that_has_only_read_lets_go_before_it_waits(market):
    code = """local before = db.get "key" or 0
        service.call(clerk, "lua", 'db.set("key", 5)')
        return { before, db.get "key" }"""
    assert lua(start(market), code) == [0, 5]


@on_both_engines
def test_a_commit_point_inside_a_transaction_is_put_off_until_its_end(market):
    player = start(market)
    code = 'db.transaction(function() affect(player, 1) service.call(clerk, "lua", "") affect(player, 2) end)'
    fail(player, f'{code} affect(player, 10) agent.refuse "late"', "late")
    expect_effects(player, 1, 2)


def test_a_refused_call_and_then_a_failed_transaction_leave_earlier_writes_pending(market):
    player = start(market)
    refused = """pcall(service.call, clerk, "lua", 'service.refuse "no"')"""
    steps = [f"{refused} pcall(db.transaction, error)", f"pcall(db.transaction, function() {refused} error() end)"]
    assert kept_by(player, *steps) == []
    lua(player, f"earn(player, 1) {steps[0]}")
    market.crash()
    assert gold_of(market.again(player)) == 1
