"""What a player owns is that player's alone."""

from harness import expect_same
from services.game import expect_state, lua, on_both_engines
from services.players.market import fail, gold_of, pushes_so_far, raise_flag, start_waiting

ITEMS = """local Item = { __index = { weight = 3 } }
return { sword = setmetatable({ level = 1, gems = { "ruby" } }, Item) }"""
SWORD = {"level": 1, "gems": ["ruby"]}


def start(market):
    market.launcher.write("items.lua", ITEMS)
    return market.start().guest(), market.guest()


def test_a_modules_table_is_copied_with_its_metatable_as_it_enters_a_state(market):
    ada, bob = start(market.add('items = require "items"'))
    lua(ada, "player.state.sword = items.sword")
    lua(bob, "player.state.items = { hand = { items.sword } }")
    lua(ada, 'player.state.sword.level = 2 table.insert(player.state.sword.gems, "opal")')
    assert lua(bob, "return { items.sword, player.state.items.hand[1] }") == [SWORD, SWORD]
    lua(bob, "player.state.items.hand[1].level = 3")
    assert lua(ada, "return { items.sword.level, player.state.sword.level, player.state.sword.weight }") == [1, 2, 3]


def test_a_table_that_a_require_makes_inside_a_handler_is_the_modules(market):
    ada, _ = start(market)
    code = """player.state.sword = require("items").sword
        player.state.sword.level = 2
        return require("items").sword.level"""
    assert lua(ada, code) == 1


def test_a_reload_leaves_what_players_own_alone(market):
    ada, _ = start(market.add('items = require "items"'))
    lua(ada, "player.state.sword = items.sword")
    market.edit("level = 1", "level = 5000", "items.lua").reload()
    assert lua(ada, "return { items.sword.level, player.state.sword.level }") == [5000, 1]


def test_a_shared_table_is_copied_and_can_then_be_changed_and_stored(market):
    ada, _ = start(market)
    code = """local sharedata, sharetable = require "skynet.sharedata", require "skynet.sharetable"
        sharedata.new("sword", args.sword)
        sharetable.loadtable("sword", args.sword)
        for name, shared in pairs { data = sharedata.query "sword", table = sharetable.query "sword" } do
            player.state.items[name] = shared
            player.state.items[name].gems[2] = "opal"
            assert(#shared.gems == 1)
        end"""
    lua(ada, code, sword=SWORD)
    market.crash()
    changed = {"level": 1, "gems": ["ruby", "opal"]}
    expect_state(market.again(ada), 0, data=changed, table=changed)


def test_another_players_table_is_copied(market):
    ada, bob = start(market)
    lua(ada, 'player.state.sword = require("items").sword ada = player')
    assert lua(
        bob, "player.state.sword = ada.state.sword player.state.sword.level = 2 return player.state.sword.weight"
    )
    lua(ada, 'player.state.sword.gems[1] = "opal"')
    swords = [player.call("look")["sword"] for player in (ada, bob)]
    assert swords == [{"level": 1, "gems": ["opal"]}, {"level": 2, "gems": ["ruby"]}]


def test_a_table_that_the_handler_has_made_keeps_its_identity(market):
    ada, _ = start(market)
    code = """local made, decoded = { gems = {} }, json.decode "{}"
        skynet.sleep(0)
        for name, value in pairs { made = made, decoded = decoded, given = args.sword } do
            player.state.items[name] = value
            assert(player.state.items[name] == value, name)
            value.level = 2
        end
        made.gems[1] = "ruby" """
    lua(ada, code, sword=SWORD)
    market.crash()
    expect_state(market.again(ada), 0, made=SWORD | {"level": 2}, given=SWORD | {"level": 2}, decoded={"level": 2})


@on_both_engines
def test_a_table_that_is_held_twice_or_moved_is_stored_as_it_stands(market):
    ada, _ = start(market)
    for change in [
        "state.bag = { { level = 1 }, { level = 5 } }",
        "state.hand = state.bag[1]",
        "state.hand.level = 2",
        "state.chest = { table.remove(state.bag, 1) }",
        "state.chest[1].level = 3",
        "state.bag[1].level = 6",
    ]:
        lua(ada, f"local state = player.state {change}")
    market.crash()
    wanted = {"gold": 0, "items": {}, "bag": [{"level": 6}], "hand": {"level": 3}, "chest": [{"level": 3}]}
    expect_same(market.again(ada).call("look"), wanted)


def test_a_handler_that_writes_another_players_state_raises(market):
    ada, bob = start(market)
    lua(ada, "ada = player")
    for theft in "earn(ada, -1)", "ada.state = {}", "table.insert(ada.state.items, 1)", 'rawset(ada.state, "gold", 1)':
        assert "another player's state" in lua(bob, f"return select(2, pcall(function() {theft} end))")
    fail(bob, 'earn(player, 1) ada:post(player.id, "gift", { amount = 1 })')
    market.node.wait_for_log("cannot post for another player")
    expect_state(ada, 0)
    expect_state(bob, 0)


def test_a_write_to_the_state_of_a_player_who_has_logged_out_raises(market):
    ada, bob = start(market)
    lua(ada, 'skynet.fork(function() await "gone" failure = select(2, pcall(earn, player, 1)) flags.tried = true end)')
    ada.logout()
    assert "has logged out" in lua(bob, 'flags.gone = true await "tried" return failure')
    expect_state(market.again(ada), 0)


def test_a_state_can_be_replaced_by_a_table_and_by_nothing_else(market):
    ada, _ = start(market)
    for other in "nil", "7", "{ print }":
        fail(ada, f"player.state = {other}")
    lua(ada, "old = player.state player.state = { gold = 5, items = old.items }")
    lua(ada, "old.gold = 99 player.state.items.lamp = 1")
    market.crash()
    expect_state(market.again(ada), 5, lamp=1)


def test_a_players_own_fields_may_hold_any_table_beside_the_state(market):
    ada, bob = start(market)
    lua(bob, "bob = player")
    values = ["{}", 'require "items"', "bob", "bob.state", "player.state", "player.state.items"]
    for field in range(36):
        lua(ada, f"player.field_{field} = {values[field % len(values)]}")
        lua(ada, "earn(player, 1) player.state.items.lamp = player.state.gold")
    market.crash()
    expect_state(market.again(ada), 36, lamp=36)


def test_a_timers_write_commits_alone_and_its_push_follows(market):
    ada, _ = start(market)
    lua(ada, 'skynet.timeout(1, function() earn(player, 1) player:push "rich" end)')
    ada.expect_push("rich", 1, None)
    fail(ada, 'earn(player, 10) agent.refuse "no"', "no")
    market.crash()
    expect_state(market.again(ada), 1)


def test_a_timers_write_joins_the_handler_that_is_waiting(market):
    ada, bob = start(market)
    timer = 'skynet.timeout(1, function() earn(player, 1) player:push("rich", 1) flags.fired = true end)'
    for ending, gold, pushes in ('agent.refuse "no"', 0, []), ("", 11, [1]):
        start_waiting(ada, bob, f'flags = {{}} earn(player, 10) {timer} await "fired" await "end" {ending}', "end")
        raise_flag(bob, "end")
        ada.reply()
        assert [gold_of(ada), pushes_so_far(ada)] == [gold, pushes]
        lua(bob, "flags = {}")


def test_a_timers_write_that_cannot_be_stored_is_undone_and_logged(market):
    ada, _ = start(market)
    lua(ada, 'skynet.timeout(1, function() earn(player, 1) player.state.items.wand = print player:push "rich" end)')
    market.node.wait_for_log(r"change to player 1 is undone: .*state\.items\.wand is a function")
    expect_state(ada, 0)
    assert pushes_so_far(ada) == []
