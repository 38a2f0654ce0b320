"""The first game, with its players on two nodes."""

import re
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from services.cluster.site import SHORT_LEASE
from services.game import PASSWORD, dig, expect_chat, expect_gift, expect_kicked, expect_state, lua, start_lua
from services.relay import Relay


def test_chat_and_gifts_cross_nodes(site):
    ada, bob = site.start("a", "b").on("a").guest(), site.on("b").guest()
    assert [bob.call("say", text="hi"), ada.call("say", text="ho")] == [{"lines": 1}, {"lines": 2}]
    for player in ada, bob:
        expect_chat(player, 1, bob, "hi")
        expect_chat(player, 2, ada, "ho")
    dig(ada, 3)
    ada.call("give", to=bob.id, amount=2)
    expect_gift(bob, 3, ada, 2)


def test_a_login_or_a_resume_elsewhere_takes_over_the_latest_state(site):
    site.game.log_hooks()
    first = site.start("a", "b").on("a").register("ada")
    start_lua(first, 'chat("signal", "begun") chat("await", "kicked") player.state.gold = 5')
    site.run("b", 'chat("await", "begun")')
    with ThreadPoolExecutor() as pool:
        login = pool.submit(site.on("b").login, "ada")
        expect_kicked(first)
        site.run("b", 'chat("signal", "kicked")')
    second = login.result()
    assert dig(second) == 6
    third = site.on("a").resume(second, 0, replayed=False)
    expect_kicked(second)
    expect_state(third, 6)
    third.call("say", text="still here")
    expect_chat(third, 1, third, "still here")
    site.nodes["a"].stop()
    assert re.findall(rf"hook: (in|out) {first.id}\n", site.nodes["a"].log()) == ["in", "out"] * 2


def test_of_logins_on_all_nodes_at_once_one_stays(site):
    site.start("a", "b", "c")
    for _ in range(5):
        old = site.on("a").guest()
        old.logout()
        rivals = [node.player() for node in site.nodes.values()]
        for rival in rivals:
            rival.send(rival.request("sys.resume", token=old.token))
        for rival in rivals:
            rival.reply()
        is_here = f'return require("skyloom.internal.gateway.logins").agent_of({old.id}) ~= nil'
        wait_until(lambda code=is_here: sum(site.run(name, code) for name in site.nodes) == 1, "one login")


def test_a_player_that_cannot_be_saved_is_not_handed_over(site):
    player = site.start("a", "b", database_timeout=2).on("a").guest()
    with site.game.failing_saves():
        dig(player, 2)
        site.nodes["b"].player().expect_error("unavailable", "sys.resume", token=player.token)
    expect_state(site.on("b").again(player), 2)


def test_groups_span_nodes(site):
    ada, bob, eve = site.start("a", "b").on("a").guest(), site.on("b").guest(), site.on("b").guest()
    ids = [ada.id, bob.id, eve.id]
    lua(ada, 'for _, id in ipairs(args.ids) do assert(gateway.join(id, "guild")) end', ids=ids)
    assert sorted(lua(ada, 'return gateway.members "guild"')) == ids
    lua(ada, 'gateway.broadcast("guild", "news", 1, args.id)', id=eve.id)
    lua(ada, 'gateway.leave(args.id, "guild") gateway.broadcast("guild", "news", 2)', id=bob.id)
    assert lua(ada, 'return {gateway.push(args.id, "news"), gateway.push(999, "news")}', id=bob.id) == [True, False]
    assert [[player.push().get("data") for _ in range(2)] for player in (ada, bob)] == [[1, 2], [1, None]]
    eve.expect_push("news", 1, 2)


def test_kicks_and_bans_reach_another_node(site):
    kicked, banned = site.start("a", "b").on("b").guest(), site.on("b").register("mallory")
    site.run("a", 'gateway.kick(args.k, "afk") gateway.ban(args.b, "bots")', k=kicked.id, b=banned.id)
    assert kicked.until_closed()[-1]["data"] == {"reason": "kicked", "message": "afk"}
    assert banned.until_closed()[-1]["data"] == {"reason": "banned", "message": "bots"}
    site.nodes["b"].player().expect_error("banned", "sys.login", name="mallory", password=PASSWORD)


def test_bans_and_revocations_end_logins_on_a_node_that_is_cut_off(site):
    with Relay(site.nats.port) as relay:
        site.start("b").operator("b")
        site.start("a", cluster=f"nats://127.0.0.1:{relay.port}", cluster_lease=SHORT_LEASE)
        banned, revoked, pardoned = (site.on("a").guest() for _ in range(3))
        relay.fault = "silence"
        site.run("b", 'gateway.ban(args.id, "a mistake", 0.001)', id=pardoned.id)
        site.nodes["b"].wait_for_log("a node has lost its lease")
        site.run("b", 'gateway.ban(args.b, "bots") gateway.revoke(args.r)', b=banned.id, r=revoked.id)
        assert banned.until_closed()[-1]["data"] == {"reason": "banned", "message": "bots"}
        assert revoked.until_closed()[-1]["data"] == {"reason": "revoked"}
        assert dig(pardoned) == 1


def test_a_ban_made_on_a_node_that_is_cut_off_reaches_the_others(site):
    with Relay(site.nats.port) as relay:
        banned = site.start("b").on("b").guest()
        site.start("a", cluster=f"nats://127.0.0.1:{relay.port}", cluster_lease=SHORT_LEASE).operator("a")
        relay.fault = "silence"
        site.nodes["b"].wait_for_log("a node has lost its lease")
        site.run("a", 'gateway.ban(args.id, "bots")', id=banned.id)
        assert banned.until_closed()[-1]["data"] == {"reason": "banned", "message": "bots"}


def test_a_node_that_is_cut_off_serves_its_players_but_cannot_save_one_that_has_moved(site):
    site.game.log_hooks()
    with Relay(site.nats.port) as relay:
        site.start("b").operator("b")
        site.start("a", cluster=f"nats://127.0.0.1:{relay.port}", cluster_lease=SHORT_LEASE)
        stays, moves, idles, giver = site.on("a").guest(), site.game.guest(), site.game.guest(), site.on("b").guest()
        dig(moves, 3)
        moves.call("buy", item="lamp")
        relay.fault = "silence"
        moved, _ = site.on("b").again(moves), site.game.again(idles)
        dig(stays, 5)
        stays.call("buy", item="rope")
        dig(giver)
        giver.call("give", to=stays.id, amount=1)

        start_lua(moves, 'player.state.items.forged = 1 player:post(1, "gift", { amount = 99 }) player:save()')
        assert not any(message.get("ok") for message in moves.until_closed())
        expect_state(moved, 0, lamp=1)
        assert b"forged" not in site.game.stored(moves)
        assert site.game.sql("SELECT count(*) FROM skyloom_mail WHERE sender = ?", moves.id) == [(0,)]

        relay.fault = None
        expect_kicked(idles)
        expect_gift(stays, 1, giver, 1)
        assert "hook: out" not in site.nodes["a"].log()
