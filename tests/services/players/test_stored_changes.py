"""A commit stores what has changed, and what is stored always equals the live state."""

from harness import code_of, expect_same, wait_until
from services.game import expect_state, lua, on_both_engines
from services.players.market import fail, option


def chunks(game):
    return game.sql("SELECT count(*) FROM skyloom_changes")[0][0]


def whole(game):
    return game.sql("SELECT state FROM skyloom_players")[0][0]


def expect_to_survive_a_crash(game, player):
    live = player.call("look")
    game.crash()
    player = game.again(player)
    expect_same(player.call("look"), live)
    return player


@on_both_engines
def test_changes_spill_into_chunks_and_are_folded_whenever_the_node_crashes(market):
    player = market.start().guest()
    lua(player, 'player.state.diary = ("x"):rep(6000)')
    first, note = whole(market), 'player.state.items["note " .. args.n % 20] = args.n .. ("y"):rep(100)'
    lua(player, note, n=0)
    assert chunks(market) == 0
    player = expect_to_survive_a_crash(market, player)

    for n in range(1, 20):
        lua(player, note, n=n)
    assert chunks(market) > 1 and whole(market) == first
    player = expect_to_survive_a_crash(market, player)

    for n in range(20, 70):
        lua(player, note, n=n)
    wait_until(lambda: whole(market) != first, "a fold")
    assert len(market.stored(player)) < 2 * len(whole(market))
    player = expect_to_survive_a_crash(market, player)

    lua(player, 'player.state = { gold = 1, items = {}, diary = ("z"):rep(9000) }')
    assert market.stored(player) == whole(market)
    expect_to_survive_a_crash(market, player)


def test_the_command_that_takes_a_state_past_its_size_limit_fails_however_small_it_is(market):
    player = market.start().guest()
    grow = 'table.insert(player.state.items, ("x"):rep(args.bytes))'
    for _ in range(15):
        lua(player, grow, bytes=1 << 20)
    codes = [code_of(player.ask("lua", code=grow, bytes=100_000)) for _ in range(12)]
    assert codes == ["ok"] * 10 + ["internal"] * 2
    market.node.wait_for_log("past the limit of 16 MiB")
    lua(player, "player.state.items[1] = 1")
    lua(player, grow, bytes=100_000)
    market.crash()
    assert lua(market.again(player), "return #player.state.items") == 26


def test_the_command_that_nests_a_state_too_deep_fails_however_small_it_is(market):
    player = market.start().guest()
    descend = """local last, depth = player.state, 1
        while last.next do last, depth = last.next, depth + 1 end"""
    lua(player, "player.state.items.bag = { {} }")
    for _ in range(99):
        lua(player, f"{descend} last.next = {{}}")
    for deeper in (
        "last.next = {}",
        "player.state.next = { next = player.state.next }",
        "last.items = player.state.items",
    ):
        fail(player, f"{descend} {deeper}")
    market.node.wait_for_log("nested more than 100 deep")
    market.crash()
    assert lua(market.again(player), f"{descend} return depth") == 100


@on_both_engines
def test_a_default_that_was_used_up_stays_gone(market):
    player = market.edit("items = {} }", "items = {}, chest = true }").start().guest()
    lua(player, "assert(player.state.chest) player.state.chest = nil")
    player.logout()
    expect_state(market.again(player), 0)
    market.crash()
    expect_state(market.again(player), 0)


def test_a_reload_gives_a_new_default_once_and_no_used_one_again(market):
    online, away = market.edit("items = {} }", "items = {}, chest = true }").start().guest(), market.guest()
    for player in online, away:
        lua(player, "player.state.chest = nil")
    away.logout()
    market.edit("chest = true", "chest = true, ticket = 1").reload()
    players = [online, market.again(away)]
    for player in players:
        expect_same(player.call("look"), {"gold": 0, "items": {}, "ticket": 1})
        lua(player, "player.state.ticket = nil")
    market.edit("GOLD_PER_DIG = 1", "GOLD_PER_DIG = 2").reload()
    expect_state(online, 0)
    market.crash()
    for player in players:
        expect_state(market.again(player), 0)


def test_an_upgrade_brings_back_the_default_that_it_drops_and_no_used_one(market):
    option(market, "upgrades = {}").edit("items = {} }", "items = {}, chest = true }")
    online, away = market.start().guest(), market.guest()
    for player in online, away:
        lua(player, "player.state.chest, player.state.items.lamp = nil, 1")
    away.logout()
    market.edit("upgrades = {}", "upgrades = { function(state) return { gold = state.gold + 7 } end }").reload()
    expect_state(online, 7)
    market.crash()
    for player in online, away:
        expect_state(market.again(player), 7)
