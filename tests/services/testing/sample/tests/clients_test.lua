local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local service = require "skyloom.service"
local test = require "skyloom.test"
local timer = require "skyloom.timer"

test.case("a mistyped option names the function that was called", function()
	local _, failure = pcall(test.client, { gest = true })
	assert(failure:find('test.client has no option "gest"', 1, true), failure)
end)

test.case("a client stays connected through a day", function()
	local ada = test.client()
	test.equal(ada:call "claim", 5)
	test.equal({ ada:try "claim" }, { false, { code = "too_soon", message = "come back tomorrow" } })
	test.advance(86400)
	test.equal(ada:call "claim", 10)
	db.set("left over", true)
end)

test.case("each case has a fresh node, which ran the game's preload", function()
	test.equal({ test.client().id, db.get "left over" }, { 1 })
	test.equal(service.call(".tools", "preloaded"), "tools")
end)

test.case("pushes are taken in order, and waited for in virtual time", function()
	local ada = test.client()
	ada:send("remind", { seconds = 30, text = "later" })
	ada:send("remind", { seconds = 0, text = "now" })
	ada:send("remind", { seconds = 0 })
	test.equal({ ada:expect "reminder", ada:expect "reminder", timer.now() }, { "now", nil, 0 })
	test.equal(ada:pushes "reminder", {})
	test.equal(ada:expect "reminder", "later")
	test.near(timer.now(), 30, 0.011)
end)

test.case("a resume replays within the grace time, and not after it", function()
	local ada = test.client()
	gateway.push(ada.id, "news", 1)
	ada:disconnect()
	gateway.push(ada.id, "news", 2)
	test.equal(ada:resume(), true)
	test.equal(ada:pushes "news", { 1, 2 })
	ada:call "claim"
	ada:disconnect()
	test.advance(31)
	test.equal(ada:resume(), false)
	test.equal(ada:refused "claim", "too_soon")
end)

test.case("a client can register, and hears of a kick", function()
	local ada = test.client { guest = false }
	test.equal(ada:refused "claim", "not_logged_in")
	ada:call("sys.register", { name = "ada", password = "a long password" })
	gateway.kick(ada.id, "go away")
	test.equal(ada:expect("sys.kicked").message, "go away")
	test.raises(function() ada:call "claim" end, "not connected")
	ada:login()
	test.equal(ada:call "claim", 5)
end)
