-- The physics alone, in a room that is a plain table.
local test = require "skyloom.test"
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

local function run(room, seconds)
	for _ = 1, seconds // DT do ships.update(room, DT) end
end

local function score_after(dashes, items, away)
	local room = new_room()
	local victim, rammer = launch(room, 150, 30, items), launch(room, 0, 0)
	victim.away = away
	ships.steer(rammer, 1, 0)
	if dashes then ships.dash(rammer) end
	run(room, 1)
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
	ships.steer(ship, 1, 1)
	run(room, 1)
	test.truthy(math.sqrt(ship.x ^ 2 + ship.y ^ 2) <= rules.speed)
	run(room, 10)
	test.truthy(math.sqrt(ship.x ^ 2 + ship.y ^ 2) < rules.radius)
end)

test.case("a dash must recharge", function()
	local room = new_room()
	local ship = launch(room, 0, 0)
	ships.dash(ship)
	run(room, rules.recharge_seconds - 0.2)
	ships.dash(ship)
	run(room, 0.1)
	test.equal(ship.dashing, false)
	run(room, 0.3)
	test.equal(ship.charge, 1)
end)
