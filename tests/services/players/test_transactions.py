"""A handler's effects stand together, or are undone together."""

import pytest

from harness import code_of, expect_same
from services.game import expect_state, lua, on_both_engines, start_lua
from services.players.market import expect_effects, expect_totals, fail, gold_of, pushes_so_far


@on_both_engines
def test_a_command_that_fails_in_any_way_has_no_effect(market):
    player = market.start().guest()
    for ending, error in [
        ('agent.refuse "bag_full"', "bag_full"),
        ('player.state.note = "you wrote: " .. args.note', "internal"),
        ("return 0 / 0", "internal"),
        ("player.state.callback = print", "internal"),
        ("player.state.items.all = player.state", "internal"),
        ('db.execute "INSERT INTO nowhere VALUES (1)"', "internal"),
    ]:
        fail(player, f"affect(player, 1) {ending}", error)
        expect_effects(player)
    lua(player, "affect(player, 10)")
    expect_effects(player, 10)
    market.crash()
    expect_totals(market.again(player), 10)


def test_an_undo_puts_back_the_same_tables_with_the_same_contents(market):
    player = market.start().guest()
    before = lua(player, "player.state.bag = { { id = 3 }, { id = 1 }, { id = 2 } } return player.state")
    lua(player, "bag, first = player.state.bag, player.state.bag[1]")
    for change in [
        "table.insert(bag, 1, { id = 9 })",
        "table.remove(bag, 1).id = 9",
        "table.sort(bag, function(one, other) return one.id < other.id end)",
        "table.move(bag, 1, 2, 3)",
        'rawset(first, "id", nil)',
        "for index = 1, 1000 do bag[index] = index end",
        "player.state.bag = nil first.id = 9",
        "player.state = { bag = bag } first.id = 9",
    ]:
        fail(player, f'{change} agent.refuse "no"', "no")
        expect_same(player.call("look"), before)
        assert lua(player, "return player.state.bag == bag and bag[1] == first")


@on_both_engines
def test_a_save_keeps_what_came_before_a_refusal(market):
    player = market.start().guest()
    fail(player, 'affect(player, 1) player:save() affect(player, 10) agent.refuse "wrong"', "wrong")
    expect_effects(player, 1)
    market.crash()
    expect_totals(market.again(player), 1)


@on_both_engines
def test_a_failed_mail_handler_has_no_effect(market):
    player = market.start().guest()
    lua(player, """player:post(player.id, "lua", 'affect(player, 1) error "misfired"')""")
    market.node.wait_for_log("failed and is kept .*misfired")
    expect_effects(player)


@on_both_engines
def test_a_transaction_is_a_savepoint_over_every_effect(market):
    player = market.start().guest()
    code = """affect(player, 1)
        assert(not pcall(db.transaction, function() affect(player, 10) error "no" end))
        assert(not pcall(db.transaction, function() affect(player, 20) db.execute "INSERT INTO nowhere VALUES (1)" end))
        assert(player.state.gold == 1 and db.get "key" == 1 and board:rank(player.id).score == 1)
        return db.transaction(function() affect(player, 100) return "kept" end)"""
    assert lua(player, code) == "kept"
    expect_effects(player, 1, 100)
    market.crash()
    expect_totals(market.again(player), 101)


@on_both_engines
def test_a_transaction_that_has_ended_well_is_undone_with_its_command(market):
    player = market.start().guest()
    fail(player, 'db.transaction(affect, player, 1) agent.refuse "late"', "late")
    expect_effects(player)


@on_both_engines
@pytest.mark.parametrize("sale", ["list() take()", "db.transaction(function() take() list() end)"])
def test_a_state_and_a_row_survive_a_crash_together_with_all_that_was_acknowledged(market, sale):
    market.add(f"""function command.sell(player)
        local function list() db.execute("INSERT INTO lots VALUES (?, 1)", player.id) end
        local function take() earn(player, -1) end
        {sale}
    end""")
    players = [market.start().guest(), market.guest(), market.guest()]
    for crashes in 1, 2:
        for player in players:
            player.send(*(player.request("sell") for _ in range(30)))
        assert {code_of(player.reply()) for _ in range(5) for player in players} == {"ok"}
        market.crash()
        players = [market.again(player) for player in players]
        for player in players:
            [(listed,)] = market.sql("SELECT count(*) FROM lots WHERE seller = ?", player.id)
            assert -gold_of(player) == listed >= 5 * crashes


@on_both_engines
def test_a_row_is_not_stored_when_its_players_state_cannot_be(market):
    player = market.start().guest()
    with market.failing_saves():
        fail(player, "affect(player, 1)", "unavailable")
    expect_effects(player)


@pytest.mark.probes_busy_lua
def test_an_endless_handler_is_interrupted_and_undone(market):
    player, other = market.start(handler_timeout=0.5).guest(), market.guest()
    fail(player, "earn(player, 1) player:push 'rich' while true do end")
    lua(player, """player:post(player.id, "lua", 'while true do earn(player, 1) end')""")
    market.node.wait_for_log("failed and is kept .*interrupted")
    expect_state(player, 0)
    assert pushes_so_far(player) == []
    expect_state(other, 0)


@pytest.mark.probes_busy_lua
def test_an_endless_handler_lets_go_of_the_database(market):
    player = market.start(handler_timeout=0.5).guest()
    fail(player, "affect(player, 1) while true do end")
    expect_effects(player)


def test_a_command_that_runs_out_of_memory_is_undone_and_its_agent_plays_on(market):
    market.edit("local GOLD_PER_DIG", "skynet.memlimit(8 << 20)\nlocal GOLD_PER_DIG")
    player, other = market.start().guest(), market.guest()
    for hog in [
        "for index = 1, math.huge do player.state.items[index] = { index } end",
        'while true do player:post(player.id, "receipt", 1) end',
        'while true do player:push("pushed", ("x"):rep(1000)) end',
    ]:
        start_lua(player, f"earn(player, 1) {hog}")
        assert code_of(player.reply()) == "internal"
        expect_state(player, 0)
    market.node.wait_for_log("not enough memory")
    lua(other, "earn(player, 2)")
    assert pushes_so_far(player) == []
    market.crash()
    expect_state(market.again(player), 0)
    expect_state(market.again(other), 2)
