"""A client that comes back on a new connection."""

import random

from harness import code_of, expect_same, wait_until
from services.game import dig, expect_chat, expect_gift, expect_kicked, expect_next_seq, expect_state, lua, start_lua


def test_exactly_the_pushes_after_seq_come_again(game):
    alice, bob = game.start().guest(), game.guest(tcp=True)
    dig(bob)
    for text in "seen", "sent":
        bob.call("say", text=text)
    expect_chat(alice, 1, bob, "seen")
    expect_chat(alice, 2, bob, "sent")
    alice.drop()
    bob.call("say", text="missed")
    bob.call("give", to=alice.id, amount=1)
    alice = game.resume(alice, seq=1, replayed=True)
    expect_chat(alice, 2, bob, "sent")
    expect_chat(alice, 3, bob, "missed")
    expect_gift(alice, 4, bob, 1)
    expect_next_seq(alice, 5)


def test_a_request_sent_again_gets_its_first_reply_and_one_that_never_arrived_runs(game):
    player = game.start().guest(tcp=True)
    dig(player, 2)
    requests = [player.request(cmd, item="lamp") for cmd in ("buy", "dig", "buy", "dig")]
    replies = [player.send(request).reply() for request in requests]
    assert [code_of(reply) for reply in replies] == ["too_poor", "ok", "ok", "ok"]
    unsent = player.request("dig")
    player.drop()
    player = game.resume(player, seq=0, replayed=True, tcp=True)
    expect_same([player.send(request).reply() for request in requests], replies)
    assert player.send(unsent).reply()["result"] == {"gold": 2}
    expect_state(player, 2, lamp=1)


def test_a_request_that_is_running_at_the_resume_is_answered_once_and_only_if_asked_again(game):
    player, other = game.start().guest(), game.guest()
    asked = start_lua(player, 'chat("await", "go") player.state.gold = player.state.gold + 10 return "done"')
    unasked = player.request("dig")
    player.send(unasked).call("sys.ping")
    player = game.resume(player, seq=0, replayed=True)
    player.send(asked).call("sys.ping")
    lua(other, 'chat("signal", "go")')
    expect_same(player.reply(), {"id": asked["id"], "ok": True, "result": "done"})
    expect_state(player, 11)
    assert player.send(unasked).reply()["result"] == {"gold": 11}


def test_a_resume_closes_a_connection_that_still_seems_alive(game):
    old = game.start().guest()
    new = game.resume(old, seq=0, replayed=True, tcp=True)
    expect_kicked(old)
    assert new.session == old.session
    expect_next_seq(new, 1)


def test_what_was_acknowledged_is_forgotten(game):
    player = game.start().guest()
    first, second = player.request("say", text="one"), player.request("say", text="two")
    replies = [player.send(request).reply() for request in (first, second)]
    player.send(player.request("sys.ping") | {"ack": {"seq": 1, "id": first["id"]}}).reply()
    assert code_of(player.send(first).reply()) == "stale_request"
    assert player.send(second).reply() == replies[1]
    player = game.resume(player, seq=1, replayed=True)
    expect_chat(player, 2, player, "two")
    expect_next_seq(game.resume(player, seq=0, replayed=False), 1)


def test_only_the_latest_replies_are_kept_and_an_older_id_does_not_run_again(game):
    player = game.start().guest(tcp=True)
    requests = [player.request("dig") for _ in range(1000)]
    player.send(*requests)
    replies = [player.reply() for _ in requests]
    assert [reply["result"]["gold"] for reply in replies] == list(range(1, 1001))
    assert player.send(requests[-128]).reply() == replies[-128]
    assert code_of(player.send(requests[-129]).reply()) == "stale_request"
    expect_state(player, 1000)


def test_a_client_that_missed_too_much_or_claims_too_much_gets_a_new_login(game):
    player, sender = game.start().guest(), game.guest()
    player.drop()
    lua(sender, 'for count = 1, 1025 do gateway.push(args.to, "tick", count) end', to=player.id)
    player = game.resume(player, seq=1, replayed=True)
    for seq in range(2, 1026):
        player.expect_push("tick", seq, seq)
    player = game.resume(player, seq=0, replayed=False)
    lua(sender, 'for _ = 1, 3 do gateway.push(args.to, "large", ("x"):rep(100000)) end', to=player.id)
    player = game.resume(player, seq=0, replayed=False)
    expect_next_seq(game.resume(player, seq=1, replayed=False), 1)


def test_a_token_outlives_the_process_and_a_session_does_not(game):
    player = game.start().guest()
    dig(player, 2)
    expect_next_seq(player, 1)
    game.restart()
    player = game.resume(player, seq=1, replayed=False)
    expect_state(player, 2)
    expect_next_seq(player, 1)


def test_without_a_session_ids_start_again_and_none_gets_an_old_reply(game):
    old = game.start().guest()
    dig(old, 3)
    old.drop()
    player = game.node.player()
    assert player.enter("sys.resume", token=old.token)["replayed"] is False
    assert player.session != old.session
    assert dig(player, 4) == 7


def test_through_hundreds_of_cuts_nothing_is_lost_or_repeated(game):
    game.add("""function command.step(player, args)
        if args.slow then skynet.sleep(0.1) end
        player.state.gold = player.state.gold + 1
        player:push("step", player.state.gold)
        return player.state.gold
    end""")
    player, dice = game.start().guest(), random.Random(1)
    unanswered, results, pushes = [], [], []

    def receive():
        message = player.receive()
        if "push" in message:
            pushes.append((message["seq"], message["data"]))
        else:
            assert message["id"] == unanswered.pop(0)["id"]
            results.append(message["result"])

    for _ in range(300):
        for _ in range(dice.randint(0, 5)):
            unanswered.append(player.request("step", slow=dice.random() < 0.3))
        ack = {"ack": {"seq": len(pushes), "id": unanswered[0]["id"] - 1}} if unanswered and dice.random() < 0.5 else {}
        written = b"".join(player.encode(request | ack) for request in unanswered)
        if len(unanswered) < 20 and dice.random() < 0.4:
            player.link.send(written[: dice.randint(0, len(written))])
        else:
            player.link.send(written)
            left = dice.randint(0, min(len(unanswered), 10))
            while len(unanswered) > left:
                receive()
        player.drop()
        player = game.resume(player, seq=len(pushes), replayed=True, tcp=dice.random() < 0.5)
    player.send(*unanswered)
    while unanswered or len(pushes) < len(results):
        receive()
    assert results == list(range(1, len(results) + 1)) and len(results) > 500
    assert pushes == [(result, result) for result in results]
    expect_state(player, len(results))


def test_a_resume_that_was_overtaken_does_not_end_a_login_that_is_between_connections(game):
    player, sender = game.start().guest(), game.guest()
    late = player.request("sys.resume", token=player.token, session=player.session, seq=0)
    player = game.resume(player, seq=0, replayed=True)
    expect_next_seq(player, 1)
    player.send(player.request("sys.ping") | {"ack": {"seq": 1}}).reply()
    player.drop()
    wait_until(lambda: lua(sender, "return not gateway.address(args.of)", of=player.id))
    assert code_of(game.node.player().send(late).reply()) == "stale_request"
    game.resume(player, seq=1, replayed=True)


def test_a_client_whose_numbers_are_all_floats_can_acknowledge_and_resume(game):
    player = game.start().guest()
    expect_next_seq(player, 1)
    expect_same(player.send({"id": 50.0, "cmd": "dig", "ack": {"seq": 1.0, "id": 3.0}}).reply()["id"], 50)
    game.node.player().expect_error("bad_request", "sys.resume", token=player.token, session=player.session, seq=1.5)
    player = game.resume(player, seq=1.0, replayed=True)
    game.resume(player, seq=0.0, replayed=False)


def test_a_resume_that_was_overtaken_does_not_kick_the_new_login_that_the_later_one_made(game):
    old = game.start().guest()
    late = old.request("sys.resume", token=old.token, session=old.session, seq=0)
    game.restart()
    player = game.resume(old, seq=0, replayed=False)
    assert code_of(game.node.player().send(late).reply()) == "stale_request"
    assert dig(player) == 1
    old.last_request = player.last_request
    game.resume(old, seq=0, replayed=False)
    expect_kicked(player)
