-- The physics alone, in a room that is a plain table.
local test = require "skyloom.test"
local flight = require "flight"
local rules = require "rules"
local ships = require "ships"

local DT = 1 / 30

local function new_room()
	local room = { time = 0, ships = {}, star_count = 0, entities = {}, last_id = 0, broadcast = function() end }
	function room:spawn(thing)
		self.last_id = self.last_id + 1
		thing.id, self.entities[self.last_id] = self.last_id, thing
		return thing
	end
	function room:remove(thing) self.entities[thing.id] = nil end
	function room:near()
		local all = {}
		for _, thing in pairs(self.entities) do all[#all + 1] = thing end
		return all
	end
	return room
end

local function launch(room, x, score, items)
	local ship = ships.launch(room, { name = "", items = items or {} })
	ship.x, ship.y, ship.score = x, 0, score
	return ship
end

-- The controls are those of the last ship that was launched.
local function run(room, seconds, controls)
	for _ = 1, seconds // DT do
		for index, ship in ipairs(room.ships) do
			flight.step(ship, index == #room.ships and controls or { x = 0, y = 0 }, DT, room.bumpers or {})
		end
		ships.update(room, DT)
	end
end

local function score_after(dashes, items, away)
	local room = new_room()
	local victim, rammer = launch(room, 150, 30, items), launch(room, 0, 0)
	victim.away = away
	run(room, 1, { x = 1, y = 0, dash = dashes })
	test.equal(victim.score + rammer.score + room.star_count, 30, "no star is lost")
	return victim.score
end

test.case("a ram spills stars, and a bump does not", function()
	test.equal(score_after(true), 30 - math.ceil(30 * rules.spill))
	test.equal(score_after(true, { shield = true }), 30 - math.ceil(15 * rules.spill))
	test.equal(score_after(true, {}, true), 30)
	test.equal(score_after(false), 30)
end)

test.case("a ship stays inside the rim, and no stick makes it faster", function()
	local room = new_room()
	local ship = launch(room, 0, 0)
	run(room, 1, { x = 1, y = 1 })
	test.truthy(math.sqrt(ship.x ^ 2 + ship.y ^ 2) <= rules.speed)
	run(room, 10, { x = 1, y = 1 })
	test.truthy(math.sqrt(ship.x ^ 2 + ship.y ^ 2) < rules.radius)
end)

test.case("a bumper throws a ship back", function()
	local room = new_room()
	local ship = launch(room, 0, 0)
	room.bumpers = { { x = 100, y = 0, size = 46 } }
	run(room, 0.4, { x = 1, y = 0 })
	test.truthy(ship.vx < 0 and ship.x < 100 - 46 - ship.size)
end)

test.case("a dash must recharge", function()
	local room = new_room()
	local ship = launch(room, 0, 0)
	run(room, rules.recharge_seconds - 0.1, { x = 0, y = 0, dash = true })
	test.equal(ship.dashing, false)
	run(room, 0.3)
	test.equal(ship.charge, 1)
end)
