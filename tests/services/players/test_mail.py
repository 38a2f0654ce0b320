"""Letters between players."""

import pytest

from harness import expect_same
from services.game import expect_gift, expect_next_seq, expect_state, lua, on_both_engines, start_lua

pytestmark = on_both_engines

CURSE = """function mail.curse(player, _, from)
	player.state.gold, player.state.items.frog, player.state.cursed = -1, 1, {}
	player:push("cursed")
	player:post(from, "gift", { amount = 100 })
	skynet.sleep(0)
	error("the spell misfired")
end"""


def test_a_letter_goes_out_when_its_command_or_timer_ends(game):
    alice, bob = game.start().guest(), game.guest()
    lua(alice, 'player:post(args.to, "gift", { amount = 1 })', to=bob.id)
    expect_gift(bob, 1, alice, 1)
    lua(alice, 'skynet.timeout(1, function() player:post(args.to, "gift", { amount = 2 }) end)', to=bob.id)
    expect_gift(bob, 2, alice, 2)


def test_a_handler_that_raises_is_undone_and_its_letter_kept_while_others_arrive(game):
    alice, bob = game.add(CURSE).start().guest(), game.guest()
    lua(bob, "player.bag = setmetatable(player.state.items, { __index = { size = 9 } })")
    lua(alice, 'player:post(args.to, "curse") player:post(args.to, "gift", { amount = 1 })', to=bob.id)
    expect_gift(bob, 1, alice, 1)
    expect_state(bob, 1)
    assert lua(bob, "return player.bag == player.state.items and player.bag.size") == 9
    game.node.wait_for_log(r'letter 1 \("curse"\) to player 2 failed and is kept .*the spell misfired')
    bob.logout()
    assert game.sql("SELECT name FROM skyloom_mail") == [("curse",)]

    game.edit('error("the spell misfired")', "").restart()
    alice, bob = game.again(alice), game.again(bob)
    bob.expect_push("cursed", 1, None)
    expect_gift(alice, 1, bob, 100)


def test_a_letter_with_no_handler_is_kept(game):
    player = game.start().guest()
    lua(player, 'player:post(player.id, "parcel", 1)')
    game.node.wait_for_log(r'"parcel"\) to player 1 failed and is kept .*no handler')
    player.logout()
    assert game.sql("SELECT name FROM skyloom_mail") == [("parcel",)]


def test_a_save_in_a_handler_consumes_the_letter_and_only_what_follows_is_undone(game):
    game.add("""function mail.prize(player)
        player.state.gold = player.state.gold + 5
        player:push("won")
        player:save()
        player.state.gold = 1000
        error "too late"
    end""")
    player = game.start().guest()
    lua(player, 'player:post(player.id, "prize")')
    player.expect_push("won", 1, None)
    expect_state(player, 5)
    game.crash()
    player = game.again(player)
    expect_state(player, 5)
    expect_next_seq(player, 1)


def test_a_letter_that_leaves_a_state_which_cannot_be_stored_is_undone_and_saves_go_on(game):
    player = game.add("function mail.wand(player) player.state.items.wand = print end").start().guest()
    lua(player, 'player:post(player.id, "wand")')
    game.node.wait_for_log(r"failed and is kept .*state\.items\.wand is a function")
    lua(player, "player.state.gold = 2 player:save()")
    game.crash()
    expect_state(game.again(player), 2)


@pytest.mark.parametrize(("fails", "saved", "gold"), [(False, True, 11), (True, False, 0)])
def test_a_save_from_elsewhere_waits_for_the_letter_that_is_being_handled(game, fails, saved, gold):
    game.add("""function mail.prize(player, fails)
        skynet.fork(function()
            player.state.gold = player.state.gold + 1
            saving = true
            player:push("saved", (pcall(player.save, player)))
        end)
        while not saving do skynet.sleep(0) end
        assert(not fails)
        player.state.gold = player.state.gold + 10
    end""")
    player = game.start().guest()
    lua(player, 'player:post(player.id, "prize", args.fails)', fails=fails)
    player.expect_push("saved", 1, saved)
    game.node.kill()
    assert game.sql("SELECT count(*) FROM skyloom_mail") == [(int(fails),)]
    game.edit("function mail.prize", "function mail.other").restart()
    expect_state(game.again(player), gold)


def test_a_full_mailbox_is_delivered_in_order_after_on_login_and_before_commands(game):
    game.edit('chat("join", player.id)', 'player:push("welcome")')
    alice, bob = game.start().guest(), game.guest()
    bob.logout()
    lua(alice, 'for n = 1, 250 do player:post(args.to, "gift", { amount = n }) end', to=bob.id)
    bob, token = game.node.player(), bob.token
    bob.send(bob.request("sys.resume", token=token), bob.request("look"))
    assert bob.receive()["id"] == 1
    bob.expect_push("welcome", 1, None)
    for amount in range(1, 251):
        expect_gift(bob, amount + 1, alice, amount)
    expect_same(bob.receive()["result"]["gold"], sum(range(251)))


def test_a_letter_that_cannot_be_stored_raises_at_the_post(game):
    player = game.start().guest()
    for arguments, text in [
        ('1, "gift", { print }', "letter[1] is a function"),
        ('"1", "gift"', "id is an integer"),
        (r'1, "\255"', "name is UTF-8 text"),
        (r'1, "a\0"', "name is UTF-8 text"),
    ]:
        assert text in lua(player, f"return select(2, pcall(player.post, player, {arguments}))")


def test_a_letter_to_nobody_is_kept_until_its_sender_can_take_it_back(game):
    player = game.start().guest()
    lua(player, 'player:post(99, "gift", { amount = 7 })')
    game.node.wait_for_log('failed and is kept .*there is no player 99, and no "on_returned"')
    expect_state(player, 0)
    hook = 'on_returned = function(player, name, data, to) player:push("back", { name, data.amount, to }) end,'
    game.edit("mail = mail,", f"mail = mail, {hook}").restart()
    player = game.again(player)
    player.expect_push("back", 1, ["gift", 7, 99])
    player.logout()
    assert game.sql("SELECT * FROM skyloom_mail") == []


def test_a_letter_arrives_at_once_though_the_agent_that_posted_it_has_died(game):
    alice, bob = game.options("agents = 2").start().guest(), game.guest()
    lua(bob, "player:save()")
    post = f'player:post({bob.id}, "gift", {{ amount = 1 }})'
    start_lua(alice, f"{post} skynet.fork(skynet.exit) player:save()")
    expect_gift(bob, 1, alice, 1)


def test_a_letter_that_commits_after_one_with_a_higher_id_is_delivered(game):
    player = game.start().guest()
    lua(player, 'for _ = 1, 2 do player:post(player.id, "gift", { amount = 1 }) end')
    for seq in 1, 2:
        expect_gift(player, seq, player, 1)
    body = bytes.fromhex("070506616d6f756e7403080a")  # { amount = 4 }
    game.sql("INSERT INTO skyloom_mail VALUES (0, ?, ?, NULL, 0, 'gift', ?, 0)", player.id, player.id, body)
    lua(player, 'player:post(player.id, "gift", { amount = 1 })')
    expect_gift(player, 3, player, 4)
    expect_gift(player, 4, player, 1)


def test_a_service_posts_once_for_each_key_and_player(game):
    alice, bob = game.start().guest(), game.guest()
    post = 'return require("skyloom.mail").post(args.to, "gift", { amount = 5 }, "match 1")'
    assert [lua(alice, post, to=player.id) for player in (bob, bob, alice)] == [True, False, True]
    bob.expect_push("gift", 1, {"amount": 5})
    game.crash()
    alice = game.again(alice)
    assert lua(alice, post, to=bob.id) is False
    expect_state(game.again(bob), 5)

    game.sql("UPDATE skyloom_mail_keys SET posted_at = posted_at - ?", 31 * 86400 * 1000)
    assert lua(alice, post, to=bob.id) is True
    for arguments, text in ('99, "gift", 1, "k"', "nobody has that id"), ('1, "gift", 1', "needs a key"):
        assert text in lua(alice, f'return select(2, pcall(require("skyloom.mail").post, {arguments}))')


def test_a_letter_in_a_transaction_goes_only_with_its_commit(game):
    alice, bob = game.start().guest(), game.guest()
    post = 'require("skyloom.mail").post(args.to, "gift", { amount = args.amount }, "sale")'
    lua(alice, f'assert(not pcall(db.transaction, function() {post} error "no" end))', to=bob.id, amount=1)
    lua(alice, f"db.transaction(function() {post} skynet.sleep(5) end)", to=bob.id, amount=2)
    bob.expect_push("gift", 1, {"amount": 2})
    assert "inside db.transaction" in lua(alice, "return select(2, pcall(db.transaction, player.save, player))")
