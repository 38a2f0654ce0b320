-- How ships fly, collect and collide. Fields that start with `_` stay on the server.
local rules = require "rules"
local stars = require "stars"

local SMALLEST, LARGEST, GRIP, DAZED_SECONDS = 22, 46, 5, 1

local ships = {}

function ships.refit(ship, outfit)
	ship.name, ship.items = outfit.name, outfit.items
end

function ships.launch(room, outfit, owner)
	local x, y = stars.somewhere(250)
	local ship = room:spawn { kind = "ship", owner = owner, x = x, y = y, heading = 0, size = SMALLEST, score = 0 }
	room.launched = (room.launched or 0) + 1
	ship.hue, ship.charge, ship.away = (room.launched * 137 + 53) % 360, 1, false
	ship._vx, ship._vy, ship._steer_x, ship._steer_y, ship._dash, ship._daze = 0, 0, 0, 0, 0, 0
	ships.refit(ship, outfit)
	table.insert(room.ships, ship)
	return ship
end

function ships.remove(room, ship)
	room:remove(ship)
	for index, other in ipairs(room.ships) do
		if other == ship then return table.remove(room.ships, index) end
	end
end

function ships.steer(ship, x, y)
	local length = math.max(math.sqrt(x * x + y * y), 1)
	ship._steer_x, ship._steer_y = x / length, y / length
	if (x ~= 0 or y ~= 0) and ship._dash <= 0 then ship.heading = math.atan(y, x) end
end

function ships.dash(ship)
	if ship.charge < 1 or ship._daze > 0 then return end
	ship.charge, ship._dash = 0, rules.dash_seconds
	ship._vx, ship._vy = rules.dash_speed * math.cos(ship.heading), rules.dash_speed * math.sin(ship.heading)
end

-- Moves a ship `depth` along a direction, and sends it off that way at `speed` or more.
local function repel(ship, dx, dy, depth, speed)
	local more = math.max(speed - (ship._vx * dx + ship._vy * dy), 0)
	ship.x, ship.y = ship.x + dx * depth, ship.y + dy * depth
	ship._vx, ship._vy = ship._vx + dx * more, ship._vy + dy * more
end

local function fly(ship, dt)
	ship._dash, ship._daze = math.max(ship._dash - dt, 0), math.max(ship._daze - dt, 0)
	ship.dashing, ship.dazed = ship._dash > 0, ship._daze > 0
	ship.charge = math.min(ship.charge + dt / rules.recharge_seconds * (ship.items.turbo and 1.5 or 1), 1)
	-- A full ship is a large, slow target.
	ship.size = math.min(SMALLEST + ship.score * 0.3, LARGEST)
	if not ship.dashing then
		local speed = rules.speed * (1 - (ship.size - SMALLEST) / 100) * (ship.dazed and 0.3 or 1)
		ship._vx = ship._vx + (ship._steer_x * speed - ship._vx) * GRIP * dt
		ship._vy = ship._vy + (ship._steer_y * speed - ship._vy) * GRIP * dt
	end
	ship.x, ship.y = ship.x + ship._vx * dt, ship.y + ship._vy * dt
	local out = math.sqrt(ship.x ^ 2 + ship.y ^ 2)
	local beyond = out + ship.size - rules.radius
	if beyond > 0 and out > 0 then repel(ship, -ship.x / out, -ship.y / out, beyond, 200) end
end

local function ram(room, ship, victim)
	local lost = math.ceil(victim.score * rules.spill * (victim.items.shield and 0.5 or 1))
	victim.score, victim._daze, ship._dash = victim.score - lost, DAZED_SECONDS, 0
	stars.scatter(room, victim.x, victim.y, lost, 1)
	room:broadcast("ram", { by = ship.id, victim = victim.id, lost = lost })
end

local function touch(room, ship, other, dt)
	local dx, dy = ship.x - other.x, ship.y - other.y
	local distance = math.max(math.sqrt(dx * dx + dy * dy), 0.01)
	local depth = ship.size + other.size - distance
	dx, dy = dx / distance, dy / distance
	if other.kind == "star" then
		if ship._daze > 0 or room.time < other._ripe_at then return end
		if depth > 0 then
			ship.score = ship.score + stars.take(room, other)
		elseif depth > (ship.items.magnet and -95 or -36) then
			other.x, other.y = other.x + dx * 420 * dt, other.y + dy * 420 * dt
		end
	elseif depth > 0 and other.kind == "bumper" then
		repel(ship, dx, dy, depth, 620)
	elseif depth > 0 and not other.away then
		local rams = ship._dash > 0 and other._dash == 0 and other._daze == 0
		if other._dash > 0 and ship._dash == 0 then return end -- the other's turn settles it
		repel(ship, dx, dy, depth / 2, rams and 0 or 180)
		repel(other, -dx, -dy, depth / 2, rams and 750 or 180)
		if rams then ram(room, ship, other) end
	end
end

function ships.update(room, dt)
	for _, ship in ipairs(room.ships) do fly(ship, dt) end
	for _, ship in ipairs(room.ships) do
		for _, other in ipairs(ship.away and {} or room:near(ship.x, ship.y, ship.size + 110)) do
			if other ~= ship then touch(room, ship, other, dt) end
		end
	end
end

return ships
