-- A handler that fails posts no letter.
local rooms = require "skyloom.rooms"
local skynet = require "skynet"
local test = require "skyloom.test"

local FAILURES = { "rooms.refuse 'no'", "error 'oops'", "skynet.sleep(10) rooms.refuse 'no'" }

local function reward(client, gold) return ("room:post(%d, 'reward', %d) "):format(client.id, gold) end

local function gold_of(client)
	test.advance(1)
	return client:call("lua", { code = "return player.state.gold" })
end

test.case("an input that fails posts nothing", function()
	test.expect_error "a request of player"
	local room, ada = rooms.create "hall", test.client()
	rooms.join(ada.id, room.id)
	for _, failure in ipairs { "return print", "return 0 / 0", table.unpack(FAILURES) } do
		ada:refused("room.lua", { code = reward(ada, 100) .. failure })
	end
	ada:refused("room.lua", { code = "coroutine.wrap(function() " .. reward(ada, 100) .. "end)() rooms.refuse 'no'" })
	ada:call("room.lua", { code = reward(ada, 1) .. "pcall(rooms.refuse, 'caught') " .. reward(ada, 2) })
	test.equal(gold_of(ada), 3)
end)

test.case("a call, on_join or on_create that fails posts nothing", function()
	local room, ada = rooms.create "hall", test.client()
	local runs = {
		function(code) rooms.call(room.id, "lua", { code = code }) end,
		function(code) rooms.join(ada.id, room.id, code) end,
		function(code) rooms.create("hall", { data = code }) end,
	}
	for _, run in ipairs(runs) do
		for _, failure in ipairs(FAILURES) do
			test.raises(function() run(reward(ada, 100) .. failure) end)
		end
		run(reward(ada, 1))
	end
	test.raises(function() runs[1](reward(ada, 100) .. "return print") end)
	test.equal(gold_of(ada), 3)
end)

test.case("the letters of an input that waits leave when it ends", function()
	local room, ada = rooms.create "hall", test.client()
	rooms.join(ada.id, room.id)
	ada:send("room.lua", { code = reward(ada, 1) .. "skynet.sleep(150)" })
	test.equal({ gold_of(ada), gold_of(ada) }, { 0, 1 })
end)

test.case("an input that waits holds no letter of a tick, a timer, a fork or another input", function()
	local room, ada, bob = rooms.create "hall", test.client(), test.client()
	rooms.join(ada.id, room.id)
	rooms.join(bob.id, room.id)
	local code = ("function rules.on_tick() rules.on_tick = nil %s end "):format(reward(ada, 1))
		.. ("skynet.timeout(5, function() %s end) "):format(reward(ada, 2))
		.. ("skynet.fork(function() %s end) "):format(reward(ada, 4))
	skynet.fork(ada.refused, ada, "room.lua", { code = reward(ada, 100) .. code .. "skynet.sleep(150) rooms.refuse 'no'" })
	test.settle()
	bob:call("room.lua", { code = reward(ada, 8) })
	test.equal({ gold_of(ada), gold_of(ada) }, { 15, 15 })
end)
