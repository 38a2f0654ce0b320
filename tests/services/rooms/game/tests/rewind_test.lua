local opening = require "opening"
local test = require "skyloom.test"

-- A runner that is at x = 10 * tick after each tick, and a tree.
local RACE = [[room.runner, room.tree = room:spawn { x = 0, y = 0 }, room:spawn { x = 0, y = 50 }
	function rules.on_tick() room.runner.x = 10 * room.tick end]]

---Runs code in an input that says that its client was drawing the tick `seen`.
local function as_seen(client, seen, code)
	return client:call("room.lua", {
		code = ([[require("skyloom.internal.rooms.room.seats").taken[player.id].drawn_tick = %s
			local past = room:rewind(player) %s]]):format(seen, code),
	})
end

test.case("a room finds entities where a player saw them", function()
	local room = opening.open(RACE, "gridded")
	local ada = opening.seat(room)
	test.advance(0.995)
	test.equal(as_seen(ada, 80.5, "return { past.tick, past:position(room.runner) }"), { 80.5, 805, 0 })
	test.near(as_seen(ada, 80.5, "return past.seconds"), 0.195)
	local counts = "return { #past:near(805, 0, 1), #past:near(1000, 0, 1), #room:near(1000, 0, 1), #past:near(0, 50, 1) }"
	test.equal(as_seen(ada, 80.5, counts), { 1, 0, 1, 1 })
	test.equal(as_seen(ada, 80.5, "room.tree.y = 900 return #past:near(0, 50, 1)"), 1)
end)

test.case("a client can claim neither the distant past nor the future", function()
	local room, inside = opening.open(RACE)
	local ada = opening.seat(room)
	test.advance(2.995)
	local where = "return (past:position(room.runner))"
	test.equal({ as_seen(ada, -1e300, where), as_seen(ada, 1e300, where), as_seen(ada, nil, where) }, { 2500, 3000, 3000 })
	inside "rules.rewind_seconds = 0.1"
	test.equal(as_seen(ada, 0, where), 2900)
end)

test.case("the past has no entity that came later, has gone, or was in the middle of a jump", function()
	local room, inside = opening.open "room.ghost, room.gone = room:spawn { x = 0, y = 0 }, room:spawn { x = 0, y = 0 }"
	local ada = opening.seat(room)
	test.advance(0.995)
	inside "room.new = room:spawn { x = 0, y = 0 } room:remove(room.gone) room.ghost.x = 500 room:moved(room.ghost)"
	test.advance(0.05)
	local found = "return { #past:near(0, 0, 1e9), past:position(room.ghost), past:position(room.new) == nil }"
	test.equal(as_seen(ada, 100.5, found), { 1, 0, true })
	test.equal(as_seen(ada, 101, found), { 2, 500, false })
	test.equal(as_seen(ada, 99, "return past:position(room.gone) == nil"), true)
end)

test.case("a fake client's input tells what it has seen", function()
	local room = opening.open(RACE)
	local ada = opening.seat(room)
	test.advance(1)
	ada.room.tick = ada.room.tick - 20
	test.near(ada:call("room.lua", { code = "return room:rewind(player).seconds" }), 0.2)
end)

test.case("the past of a random walk with leaps is found exactly", function()
	local _, inside = opening.open([[local trails = { [0] = {} }
		for _ = 1, 60 do room:spawn { x = math.random(300), y = math.random(300) } end
		room.found = 0
		function rules.on_tick()
			for _, each in pairs(room.entities) do
				local reach = math.random(30) == 1 and 200 or math.random(0, 3)
				each.x, each.y = (each.x + math.random(-reach, reach)) % 300, math.random(50) > 1 and (each.y or 0) or nil
			end
			local past, x, y = room:rewind { id = 0, push = true }, math.random(300), math.random(300)
			past.tick = math.max(room.tick - math.random(50), 0)
			local wanted, got = {}, {}
			for id, at in ipairs(trails[past.tick]) do
				if at[2] and (at[1] - x) ^ 2 + (at[2] - y) ^ 2 <= 40 ^ 2 then wanted[#wanted + 1] = id end
			end
			for index, each in ipairs(past:near(x, y, 40)) do got[index] = each.id end
			assert(table.concat(got, " ") == table.concat(wanted, " "))
			room.found, trails[room.tick] = room.found + #got, {}
			for id, each in ipairs(room.entities) do trails[room.tick][id] = { each.x, each.y } end
		end]], "gridded")
	test.advance(10)
	test.truthy(inside "return room.found" > 100)
end)
