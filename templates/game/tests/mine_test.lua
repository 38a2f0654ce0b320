local test = require "skyloom.test"

test.case("gold is still there at the next login", function()
	local ada = test.client()
	local gold = ada:call("dig").gold
	test.truthy(gold > 0)
	ada:logout()
	ada:login()
	test.equal(ada:call("look").gold, gold)
end)

test.case("all players share a mine that refills", function()
	local ada, bob = test.client(), test.client()
	local full = ada:call("look").ore
	for _ = 1, full do ada:call "dig" end
	test.equal(bob:expect "ore", { left = full - 1 })
	test.equal(bob:refused "dig", "mine_empty")
	test.advance(10)
	test.equal(bob:call("look").ore, full)
end)
