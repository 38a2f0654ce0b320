-- Computer players. They fly by the same controls as people, a little slower.
local flight = require "flight"
local ships = require "ships"

local NAMES = { "Vega", "Rigel", "Nova", "Castor", "Lyra", "Atlas", "Mira", "Draco" }
local SIGHT, THROTTLE, TICKS_TO_REACT = 380, 0.7, 10

local pilots = {}

-- Adds or removes one, until the room has that many ships.
function pilots.fill(room, wanted)
	if #room.ships < wanted and room.count > 0 then
		room.hired = (room.hired or math.random(#NAMES)) + 1
		ships.launch(room, { name = NAMES[room.hired % #NAMES + 1], items = {} })
	elseif #room.ships > wanted then
		for _, ship in ipairs(room.ships) do
			if not ship.owner then return ships.remove(room, ship) end
		end
	end
end

local function worth(ship, thing)
	if thing.kind == "star" then return thing.value end
	local is_prey = thing.kind == "ship" and not thing.away and ship.charge == 1 and thing.score > ship.score + 3
	return is_prey and 1.5 or 0
end

local function choose(room, ship)
	local target, best, distance = room.state.shower or { x = 0, y = 0 }, room.state.shower and 0.008 or 0, math.huge
	for _, thing in ipairs(room:near(ship.x, ship.y, SIGHT)) do
		local far = math.sqrt((thing.x - ship.x) ^ 2 + (thing.y - ship.y) ^ 2) + 1
		local appeal = worth(ship, thing) / far * (0.7 + 0.6 * math.random())
		if appeal > best then target, best, distance = thing, appeal, far end
	end
	local angle = math.atan(target.y - ship.y, target.x - ship.x) + (math.random() - 0.5) * 0.6
	local dash = target.kind == "ship" and distance < 230
	return { x = THROTTLE * math.cos(angle), y = THROTTLE * math.sin(angle), dash = dash }
end

-- Fields that start with `_` stay on the server.
function pilots.fly(room, dt)
	for _, ship in ipairs(room.ships) do
		if not ship.owner then
			if not ship._controls or (room.tick + ship.id) % TICKS_TO_REACT == 0 then ship._controls = choose(room, ship) end
			flight.step(ship, ship._controls, dt, room.bumpers)
		end
	end
end

return pilots
