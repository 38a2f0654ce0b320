-- One step of a ship's flight. The page predicts its own ship with the same steps, so change web/flight.js too.
local rules = require "rules"

local GRIP = 5

local flight = {}

-- Moves a ship `depth` along a direction, and sends it off that way at `speed` or more.
function flight.repel(ship, dx, dy, depth, speed)
	local more = math.max(speed - (ship.vx * dx + ship.vy * dy), 0)
	ship.x, ship.y = ship.x + dx * depth, ship.y + dy * depth
	ship.vx, ship.vy = ship.vx + dx * more, ship.vy + dy * more
end

local function steer(ship, controls, dt)
	local length = math.max(math.sqrt(controls.x ^ 2 + controls.y ^ 2), 1)
	local x, y = controls.x / length, controls.y / length
	if x ~= 0 or y ~= 0 then ship.heading = math.atan(y, x) end
	if controls.dash and ship.charge == 1 and ship.daze == 0 then
		ship.charge, ship.dash = 0, rules.dash_seconds
		ship.vx, ship.vy = rules.dash_speed * math.cos(ship.heading), rules.dash_speed * math.sin(ship.heading)
	else
		local speed = rules.speed * ship.pace * (ship.daze > 0 and 0.3 or 1)
		ship.vx, ship.vy = ship.vx + (x * speed - ship.vx) * GRIP * dt, ship.vy + (y * speed - ship.vy) * GRIP * dt
	end
end

local function bounce(ship, bumpers)
	for _, bumper in ipairs(bumpers) do
		local dx, dy = ship.x - bumper.x, ship.y - bumper.y
		local distance = math.max(math.sqrt(dx ^ 2 + dy ^ 2), 0.01)
		local depth = ship.size + bumper.size - distance
		if depth > 0 then flight.repel(ship, dx / distance, dy / distance, depth, 620) end
	end
	local out = math.sqrt(ship.x ^ 2 + ship.y ^ 2)
	local beyond = out + ship.size - rules.radius
	if beyond > 0 and out > 0 then flight.repel(ship, -ship.x / out, -ship.y / out, beyond, 200) end
end

-- `controls` has the stick's `x` and `y`, and perhaps `dash`.
function flight.step(ship, controls, dt, bumpers)
	if ship.dash == 0 then steer(ship, controls, dt) end
	ship.dash, ship.daze = math.max(ship.dash - dt, 0), math.max(ship.daze - dt, 0)
	ship.dashing, ship.dazed = ship.dash > 0, ship.daze > 0
	ship.charge = math.min(ship.charge + dt / rules.recharge_seconds * (ship.items.turbo and 1.5 or 1), 1)
	ship.x, ship.y = ship.x + ship.vx * dt, ship.y + ship.vy * dt
	bounce(ship, bumpers)
end

return flight
