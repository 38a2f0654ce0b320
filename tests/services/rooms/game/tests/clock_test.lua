local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

local open = require("opening").open

test.case("a tick whose period is no whole number of milliseconds does not drift", function()
	local room = rooms.create "sixty"
	test.advance(60.005)
	local stats = rooms.stats(room.id)
	test.equal({ stats.ticks, stats.overruns }, { 3600, 0 })
	test.truthy(stats.worst_late <= 0.0011)
end)

test.case("ticks that a stall has put off are made up for", function()
	local room, inside = open "function rules.on_tick() if room.tick == 3 then skynet.sleep(20) end end"
	test.advance(1.005)
	local stats = rooms.stats(room.id)
	test.equal({ inside "return room.tick", stats.ticks, stats.overruns, stats.skipped }, { 100, 100, 1, 0 })
end)

test.case("a tick that is made up for finds entities where the last one put them", function()
	local _, inside = open([[room.found = {}
		local runner = room:spawn { x = 0, y = 0 }
		function rules.on_tick()
			room.found[room.tick], runner.x = #room:near(runner.x, 0, 1), runner.x + 100
			if room.tick == 1 then skynet.sleep(5) end
		end]], "gridded")
	test.advance(0.085)
	test.equal(inside "return room.found", { 1, 1, 1, 1, 1, 1, 1, 1 })
end)

test.case("a room that is always too slow skips ticks, and keeps the time", function()
	local room, inside = open "function rules.on_tick() skynet.sleep(3) end"
	test.advance(10)
	test.near(inside "return room.time", 10, 0.15)
	test.near(rooms.stats(room.id).skipped, 667, 15)
end)

test.case("a room closes once it has been empty for long enough", function()
	local room = open "rules.empty_seconds = nil"
	local ada = test.client()
	test.advance(9)
	rooms.join(ada.id, room.id)
	test.advance(30)
	rooms.leave(ada.id)
	test.advance(9.9)
	test.truthy(rooms.find(room.id))
	test.advance(0.2)
	test.equal(rooms.find(room.id), nil)
end)

test.case("a fake client keeps a mirror", function()
	local room, inside = open "room:spawn { n = 0 } function rules.on_tick() room.entities[1].n = room.tick end"
	local ada = test.client()
	ada:call("join", { room = room.code })
	test.advance(3.005)
	test.equal(ada.room.entities, { { id = 1, n = 300 } })
	ada:disconnect()
	inside "room.state.round = 2 room:spawn { secret = 1 }"
	ada:resume()
	test.advance(0.01)
	test.equal({ ada.room.state, ada.room.entities[2] }, { { round = 2 }, { id = 2 } })
	inside "room:remove(room.entities[2])"
	test.advance(0.01)
	test.equal(ada.room.entities[2], nil)
	rooms.close(room.id)
	test.equal({ ada:expect("sys.left").reason, ada.room }, { "closed" })
end)

for _, case in ipairs {
	{ "a bug in the tick", 'function rules.on_tick() error "a bug in the tick" end' },
	{ "refused with out_of_place", 'function rules.on_tick() rooms.refuse "out_of_place" end' },
	{ "is NaN", "room.state.score = 0 / 0" },
	{ "a bug in a hook", 'function rules.on_close() error "a bug in a hook" end room:close()' },
	{ "the last state was not sent", "room.state.score = print room:close()" },
	{ "is lost", 'room:post(999, "reward", 1)' },
} do
	local logged, fault = table.unpack(case)
	test.case("a test sees a room's error: " .. logged, function()
		test.expect_error(logged)
		local _, inside = open()
		inside(fault)
		test.advance(1)
	end)
end

test.case("an input that waits for its own player to come back does not hang the room", function()
	test.expect_error "its on_leave, or a hook before that, has not returned"
	local room, inside = open()
	local ada = test.client()
	rooms.join(ada.id, room.id)
	ada:send("room.lua", { code = 'rooms.leave(player.id) room.sent_to = rooms.join_any(player.id, "hall").id' })
	test.advance(11)
	test.truthy(rooms.of(ada.id).id ~= room.id)
	test.equal(inside "return { room.sent_to, room.count }", { rooms.of(ada.id).id, 0 })
	test.equal(rooms.join(ada.id, room.id).id, room.id)
end)

test.case("an input can fork its player's way back in", function()
	local room, inside = open()
	local ada = test.client()
	rooms.join(ada.id, room.id)
	ada:send("room.lua", { code = "rooms.leave(player.id) skynet.fork(rooms.join, player.id, room.id) skynet.sleep(50)" })
	test.advance(1)
	test.equal(inside "return room.notes", { "join 1", "leave 1 left", "join 1" })
end)
