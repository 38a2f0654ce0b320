local skynet = require "skynet"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local service = require "skyloom.service"
local sharedata = require "skynet.sharedata"
local test = require "skyloom.test"

local function gold_of(client) return client:call("look").gold end

test.case("a crash keeps the database, runs no hook and loses all memory", function()
	local ada, bob = test.client(), test.client()
	ada:call("give", { to = bob.id })
	service.call(skynet.uniqueservice "counter", "add")
	test.equal(sharedata.query("prices").sword, 1)
	test.crash()
	test.equal({ db.get "starts", db.get "count", db.get "logged out" }, { 2 })
	test.equal(service.call(skynet.uniqueservice "counter", "add"), 1)
	test.equal(sharedata.query("prices").sword, 2)
	test.equal({ gateway.members "all", gateway.push(ada.id, "news", 1) }, { {}, false })
	test.raises(function() ada:call "look" end, "not connected")
	ada:login()
	test.equal(bob:resume(), false)
	test.equal({ gold_of(ada), gold_of(bob), gold_of(test.client()) }, { 9, 11, 10 })
end)

test.case("a restart runs the hooks and saves", function()
	local ada = test.client()
	service.call(".counter", "add")
	ada:send "dawdle"
	test.restart()
	test.equal({ db.get "starts", db.get "count", db.get "logged out" }, { 2, 1, true })
	ada:login()
	test.equal(gold_of(ada), 0)
	test.restart()
	test.crash()
	test.equal(db.get "starts", 4)
end)

test.case("a crash loses a running command and an open transaction, and fails their callers", function()
	local ada, outcomes = test.client(), {}
	skynet.fork(function() outcomes.command = pcall(ada.try, ada, "dawdle") end)
	skynet.fork(function() outcomes.call = pcall(service.call, ".counter", "store_slowly") end)
	test.settle()
	test.crash()
	ada:login()
	test.equal({ gold_of(ada), outcomes, db.get "count" }, { 10, { command = false, call = false } })
end)

test.case("a write that waits for the database is lost", function()
	service.send(".counter", "store")
	-- The counter's turn, and then the db service's, which queues the job.
	test.crash { after_steps = 2 }
	test.equal(db.get "count", nil)
end)

test.case("a crash can come at each step of a command", function()
	local seen = {}
	for steps = 0, 30 do
		local ada, bob = test.client(), test.client()
		ada:send("give", { to = bob.id })
		test.crash { after_steps = steps }
		ada:login()
		bob:login()
		test.equal(gold_of(ada) + gold_of(bob), 20)
		seen[gold_of(ada)] = true
	end
	test.equal(seen, { [9] = true, [10] = true })
end)

test.case("the clock and the errors go on", function()
	test.expect_error "before the crash"
	test.advance(100)
	require("skyloom.log").error "before the crash"
	local now, date = skynet.now(), os.time()
	test.crash { after_steps = 1000 }
	test.equal({ skynet.now(), os.time() }, { now, date })
end)

test.case("a client starts from a stored state, which gets the upgrades that it lacks and the defaults", function()
	local state = { gold = 5, bag = { "sword" }, note = "plain" }
	test.equal(test.client({ state = state }):call "look", { gold = 5, bag = { "sword" }, note = "plain", level = 1 })
	test.equal(test.client({ state = { coins = 2 }, upgrades = 0 }):call "look", { gold = 200, level = 1 })
	test.equal(test.client({ state = {} }):call "look", { gold = 10, level = 1 })
	local ada = test.client { state = { gold = 3 }, upgrades = 1 }
	test.crash()
	ada:login()
	test.equal(gold_of(ada), 300)
end)

test.case("bad options are named", function()
	test.raises(function() test.client { state = {}, upgrades = 3 } end, "from 0 to 2")
	test.raises(function() test.client { upgrades = 1 } end, 'needs a "state"')
	test.raises(function() test.client { state = {}, guest = false } end, "needs a login")
	test.raises(function() test.client { state = { print } } end, "state[1]")
	test.raises(function() test.crash { after_steps = -1 } end, "not -1")
end)
