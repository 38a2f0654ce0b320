-- Run as a test of the arena. It writes each step of a wild flight to flight.json.
local json = require "skyloom.json"
local test = require "skyloom.test"
local flight = require "flight"
local rules = require "rules"

test.case("a flight is recorded", function()
	math.randomseed(1)
	local bumper = { kind = "bumper", x = 200, y = 0, size = 150 }
	local ship = { x = 0, y = 0, vx = 0, vy = 0, heading = 0, size = 30, pace = 0.9, charge = 1, dash = 0, daze = 0 }
	local steps, angle = {}, 0
	for index = 1, 3000 do
		angle, ship.items = angle + (math.random() - 0.5) * 0.5, { turbo = index > 1500 }
		if math.random(200) == 1 then ship.daze = 1 end
		local push = math.random(8) == 1 and 0 or math.random()
		local controls = { x = push * math.cos(angle), y = push * math.sin(angle), dash = math.random(10) == 1 }
		local before = json.encode(ship)
		flight.step(ship, controls, 1 / 30, { bumper })
		steps[index] = { before = before, controls = controls, after = json.encode(ship) }
	end
	local file <close> = assert(io.open("flight.json", "w"))
	file:write(json.encode { rules = rules, bumper = bumper, steps = steps })
end)
