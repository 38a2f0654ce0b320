local opening = require "opening"
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

test.case("a room with nothing to do runs no ticks, and still keeps the time", function()
	local room = opening.open "room:spawn { x = 0, y = 0 }"
	local ada = opening.seat(room)
	test.advance(60)
	test.near(ada:call("room.lua", { code = "return room.time" }), 60, 0.05)
	local stats = rooms.stats(room.id)
	test.truthy(stats.ticks < 5, stats.ticks)
	test.equal({ stats.overruns, stats.skipped }, { 0, 0 })
end)

test.case("what a timer does in a sleeping room takes effect in the next tick", function()
	local room = opening.open [[room:spawn { x = 500, y = 0 } rules.view = 10
		require("skyloom.timer").after(5, function()
			room.state.at, room.tags.phase, select(2, next(room.players)).focus = room.tick, "late", { x = 500, y = 0 }
		end)]]
	local ada = opening.seat(room)
	test.advance(5.01)
	test.equal({ ada.room.state.at, ada.room.tick, #ada.room.entities }, { 500, 501, 1 })
	test.equal(rooms.find(room.id).tags, { phase = "late" })
end)

test.case("a fork of a view's hook is not slept through", function()
	local room = opening.open [[room:spawn {}
		function rules.on_enter_view() skynet.fork(function() room.state.seen = true end) end]]
	local ada = opening.seat(room)
	test.advance(0.02)
	test.equal(ada.room.state, { seen = true })
end)

test.case("a second device gets a snapshot of a sleeping room", function()
	local room = opening.open "room.state.round = 1"
	local ada, phone = opening.seat(room), test.client { guest = false }
	test.advance(1)
	phone:call("sys.resume", { token = ada.token })
	test.advance(0.02)
	test.equal(phone.room.state, { round = 1 })
end)

test.case("a room that gets an on_tick starts to tick", function()
	local room, inside = opening.open()
	test.advance(1)
	inside "room.count_of_ticks = 0 function rules.on_tick() room.count_of_ticks = room.count_of_ticks + 1 end"
	test.advance(1)
	test.equal({ inside "return room.count_of_ticks", rooms.stats(room.id).overruns }, { 100, 0 })
end)

test.case("a player who is away does not keep a room awake, and misses nothing", function()
	local room, inside = opening.open(nil, "stepped")
	local ada = opening.seat(room)
	ada:disconnect()
	inside "room.state.round = 2"
	test.advance(10)
	test.near(inside "return select(2, next(room.players)).missed_ticks", 200, 3)
	test.truthy(rooms.stats(room.id).ticks < 6)
	ada:resume()
	test.advance(0.05)
	test.equal(ada.room.state, { round = 2 })
end)
