"""Letters that wait: for their delay, or for another try."""

from services.game import expect_gift, expect_state, lua, on_both_engines

HEAD = 'local test = require "skyloom.test"\n'
ON_THE_VIRTUAL_CLOCK = """
local function run(client, code) return client:call("lua", { code = code }) end
local function gold_after(client, seconds)
	test.advance(seconds)
	return client:call("look").gold
end
local function post(client, amount, delay)
	run(client, ('player:post(player.id, "gift", { amount = %d }, %s)'):format(amount, delay))
end

test.case("letters come when they are due, in that order", function()
	local ada = test.client()
	post(ada, 100, 7200)
	post(ada, 10, 3600)
	post(ada, 1, 0)
	test.equal({ gold_after(ada, 3599), gold_after(ada, 2) }, { 1, 11 })
	test.equal({ gold_after(ada, 3598), gold_after(ada, 2) }, { 11, 111 })
end)

test.case("a delay runs on through a crash", function()
	local ada = test.client()
	post(ada, 1, 3600)
	test.advance(1800)
	test.crash()
	ada:login()
	test.equal({ gold_after(ada, 1790), gold_after(ada, 20), gold_after(ada, 7200) }, { 0, 1, 1 })
end)

test.case("a failed letter is tried at intervals that double, up to ten minutes", function()
	local ada = test.client()
	test.expect_error "misfired"
	run(ada, [[tries = {} player:post(player.id, "lua", 'table.insert(tries, skynet.now() / 100) error "misfired"')]])
	test.advance(2400)
	local tries = run(ada, "return tries")
	test.equal(#tries, 13)
	for index = 2, #tries do test.near(tries[index] - tries[index - 1], math.min(2 ^ (index - 2), 600) + 0.5, 0.6) end
end)
"""


def test_delays_and_retries_keep_their_times(market):
    market.launcher.write("times_test.lua", HEAD + ON_THE_VIRTUAL_CLOCK)
    node = market.launcher.run("test", "times_test.lua")
    assert node.exit_status() == 0 and "3 passed" in node.log(), node.log()


@on_both_engines
def test_a_delayed_letter_comes_to_a_player_who_is_online_and_not_early(market):
    ada, bob = market.start().guest(), market.guest()
    code = """player:post(args.to, "gift", { amount = 100 }, 3600)
        player:post(args.to, "lua", ('player:push("waited", skynet.time() - %f)'):format(skynet.time()), 0.3)"""
    lua(ada, code, to=bob.id)
    assert bob.push()["data"] >= 0.299
    expect_state(bob, 0)


@on_both_engines
def test_a_delayed_letter_outlasts_a_crash_and_comes_at_the_first_login_after_its_time(market):
    ada, bob = market.start().guest(), market.guest()
    bob.logout()
    lua(ada, 'for hours = 1, 2 do player:post(args.to, "gift", { amount = hours }, hours * 3600) end', to=bob.id)
    market.crash()
    bob = market.again(bob)
    expect_state(bob, 0)
    bob.logout()
    market.sql("UPDATE skyloom_mail SET due_at = due_at - ?", 3601 * 1000)
    bob = market.again(bob)
    expect_gift(bob, 1, ada, 1)
    expect_state(bob, 1)


def test_a_delay_must_be_a_number_of_seconds(market):
    player = market.start().guest()
    for delay in "-1", '"soon"', "0 / 0", "math.huge":
        assert "player:post" in lua(player, f'return select(2, pcall(player.post, player, 1, "gift", 1, {delay}))')


def test_a_failed_letter_is_logged_once_and_tried_again_without_a_login(market):
    player = market.start().guest()
    letter = 'earn(player, 1) tries = (tries or 0) + 1 assert(tries == 3, "too soon") player:push "done"'
    lua(player, 'player:post(player.id, "lua", args.letter)', letter=letter)
    player.expect_push("done", 1, None)
    expect_state(player, 1)
    market.node.stop()
    assert market.node.log().count("failed and is kept") == 1
    assert market.sql("SELECT * FROM skyloom_mail") == []


def test_a_reload_tries_a_failed_letter_again_at_once(market):
    market.add("function mail.paid(player, amount) player.state.gold = player.state.glod + amount end")
    player = market.start().guest()
    lua(player, 'player:post(player.id, "paid", 5)')
    market.node.wait_for_log("failed and is kept .*glod")
    market.edit("glod", "gold").reload()
    expect_state(player, 5)
