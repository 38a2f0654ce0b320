local opening = require "opening"
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

-- 200 entities in a row, each of which notes the tick. That is about 400 KB a second.
local CROWD = [[rules.budget = 40000
	for x = 1, 200 do room:spawn { x = x, y = 0 } end
	function rules.on_tick()
		for _, entity in pairs(room.entities) do entity.at = room.stopped_at or room.tick end
		room.state.at = room.stopped_at or room.tick
	end]]

test.case("past the budget the nearest entities go most often, and none waits for ever", function()
	local room, inside = opening.open(CROWD)
	local ada = opening.seat(room, "player.focus = { x = 0, y = 0 }")
	test.equal(#ada.room.entities, 200)
	test.advance(2)
	local before, total, worst = rooms.stats(room.id), { 0, 0 }, 0
	for _ = 1, 100 do
		test.advance(0.01)
		for index, id in ipairs { 1, 200 } do total[index] = total[index] + ada.room.tick - ada.room.entities[id].at end
		for _, entity in ipairs(ada.room.entities) do worst = math.max(worst, ada.room.tick - entity.at) end
		test.equal(ada.room.state.at, ada.room.tick)
	end
	local after = rooms.stats(room.id)
	test.near(after.bytes - before.bytes, 40000, 8000)
	test.equal(after.partial - before.partial, 100)
	test.truthy(4 * total[1] < total[2] and worst < 30, ("%d, %d, %d"):format(total[1], total[2], worst))

	local last = inside "room.stopped_at = room.tick return room.tick"
	test.advance(0.3)
	for _, entity in ipairs(ada.room.entities) do test.equal(entity.at, last) end
end)

test.case("a player's own entities, its focus and removals do not wait", function()
	local room, inside = opening.open(CROWD)
	local ada = opening.seat(room, "player.focus, room.entities[200].owner = room.entities[1], player.id")
	test.advance(2)
	for id = 100, 110 do
		inside(("room:remove(room.entities[%d])"):format(id))
		test.advance(0.01)
		local entities = ada.room.entities
		test.equal({ entities[1].at, entities[200].at, entities[id] }, { ada.room.tick, ada.room.tick })
	end
end)

test.case("a large state does not starve the entities, and a large entity gets through", function()
	local room = opening.open [[rules.budget = 2000
		local small = room:spawn {}
		function rules.on_tick()
			room.state.text, small.at = ("x"):rep(5000) .. room.tick, room.tick
			if room.tick == 10 then room:spawn { text = ("x"):rep(100000) } end
		end]]
	local ada = opening.seat(room)
	test.advance(5)
	test.truthy(ada.room.entities[2] and ada.room.tick - ada.room.entities[1].at < 5)
end)

test.case("what is left over is sent by a room that has nothing else to do", function()
	local room, inside = opening.open "rules.budget = 1000"
	local ada = opening.seat(room)
	inside "for n = 1, 300 do room:spawn { n = n } end"
	test.advance(0.1)
	test.truthy(#ada.room.entities < 300)
	test.advance(5)
	test.equal(#ada.room.entities, 300)
end)

test.case("a long backlog drains, while entities come and go", function()
	local room, inside = opening.open "rules.budget = 100000"
	local ada = opening.seat(room)
	inside [[for n = 1, 20000 do room:spawn { n = n } end
		function rules.on_tick() room:remove(room.entities[room.tick]) end]]
	test.advance(4)
	for id = 100, 20000 do test.equal(ada.room.entities[id] ~= nil, id > ada.room.tick, id) end
end)

test.case("a closing room's last frame has everything, and starts no view's hook", function()
	local room, inside = opening.open [[rules.budget = 100
		for _ = 1, 100 do room:spawn {} end
		function rules.on_leave_view() error "after on_close" end
		function rules.on_close()
			room:remove(room.entities[100])
			for _, entity in pairs(room.entities) do entity.won = true end
		end]]
	local ada = opening.seat(room)
	local mirror = ada.room
	inside "room:close()"
	ada:expect "sys.left"
	test.equal({ #mirror.entities, mirror.entities[99].won }, { 99, true })
end)
