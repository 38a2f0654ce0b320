"""Named groups of players."""

from services.game import expect_next_seq, lua, start_lua
from services.gateway.visitors import limited


def join(*players):
    assert all(lua(player, 'return gateway.join(player.id, "红队")') for player in players)


def members(player):
    return sorted(lua(player, 'return gateway.members "红队"'))


def test_a_broadcast_reaches_the_members_on_every_agent_each_with_its_own_seq(game):
    alice, bob, carol, outsider = (
        game.options("agents = 3").start().guest(),
        game.guest(True),
        game.guest(),
        game.guest(),
    )
    lua(bob, 'player:push("own")')
    bob.expect_push("own", 1, None)
    join(alice, alice, bob, carol)
    assert lua(outsider, 'return gateway.broadcast("红队", "news", { n = 1 }, args.but)', but=carol.id) == 2
    lua(alice, 'gateway.leave(player.id, "红队") gateway.leave(player.id, "never joined")')
    assert members(alice) == [bob.id, carol.id]
    assert lua(outsider, 'return gateway.broadcast("红队", "news", { n = 2 })') == 2
    for player, seq, number in (alice, 1, 1), (bob, 2, 1), (bob, 3, 2), (carol, 1, 2):
        player.expect_push("news", seq, {"n": number})
    expect_next_seq(outsider, 1)


def test_membership_outlasts_a_drop_and_a_takeover_but_not_a_logout(game):
    player, sender = game.start().guest(), game.guest()
    join(player)
    player.drop()
    lua(sender, 'gateway.broadcast("红队", "news", 1)')
    game.resume(player, seq=0, replayed=True).expect_push("news", 1, 1)
    player = game.again(player)
    lua(sender, 'gateway.broadcast("红队", "news", 2)')
    player.expect_push("news", 1, 2)
    player.logout()
    assert lua(sender, 'return gateway.join(args.id, "红队")', id=player.id) is False
    assert members(game.again(player)) == []


def test_the_players_of_an_agent_that_has_ended_leave_their_groups(game):
    lost, other = game.options("agents = 2").start().guest(), game.guest()
    join(lost, other)
    start_lua(lost, "skynet.exit()")
    game.node.wait_until(lambda: members(other) == [other.id], "the player's leaving")


def test_all_members_get_the_broadcasts_of_several_senders_in_one_order(game):
    players = [game.options("agents = 2").start().guest(), game.guest(), game.guest()]
    join(*players)
    for player in players:
        start_lua(player, 'for n = 1, 200 do gateway.broadcast("红队", "news", { player.id, n }) end')
    for player in players:
        player.reply()
    first, *others = [[player.push()["data"] for _ in range(600)] for player in players]
    assert others == [first, first]


def test_bad_names_bad_data_and_too_many_groups_raise(game):
    player = limited(game, groups_per_player=1).start().guest()
    join(player, player)
    for call, text in [
        ('gateway.join, player.id, "second"', "groups_per_player"),
        ('gateway.join, player.id, ""', "1 to 128 bytes"),
        ('gateway.join, player.id, ("x"):rep(129)', "1 to 128 bytes"),
        ('gateway.broadcast, "empty", "news", 0/0', "data is NaN"),
        ('gateway.broadcast, "红队", "sys.kicked"', "reserved"),
    ]:
        assert text in lua(player, f"return select(2, pcall({call}))")
    assert lua(player, 'gateway.leave(player.id, "红队") return gateway.join(player.id, "second")')
