-- A world in which anything may change in any tick. It keeps the truth of each tick, for a test to check clients by.
local json = require "skyloom.json"
local timer = require "skyloom.timer"

local SIDE, MOST_ENTITIES = 300, 40
local FIELDS = { "a", "b", "c", "secret", "hand", "_server", "owner", "x", "y", 7 }
local INNER_FIELDS = { "m", "secret", "hand", "_server" }

local chaos = { tick_rate = 120, view = 70, cell = 25, private = { "secret", "hand" }, empty_seconds = math.huge }
local random = math.random

local function any_of(set)
	local list = {}
	for _, value in pairs(set) do
		list[#list + 1] = value
	end
	return list[random(math.max(#list, 1))]
end

local function coordinate()
	local number = (random() - 0.5) * SIDE
	return random(2) == 1 and number or math.floor(number / 10) * 10
end

local function any_value(room, field)
	if field == "owner" then return (any_of(room.players) or {}).id end
	if field == "x" or field == "y" then return random(8) > 1 and coordinate() or nil end
	local deep = { deep = { n = 1, hand = { random(3) }, _server = 1 } }
	local values = { random(3), random(), true, false, 'é"\n' .. random(3), { random(3) }, deep, {} }
	return values[random(#values + 2)]
end

local changes = {}

function changes.spawn(room)
	if room.population == MOST_ENTITIES then return end
	room.population = room.population + 1
	room:spawn { x = coordinate(), y = coordinate(), secret = random(1000), owner = any_value(room, "owner") }
end

function changes.remove(room, entity)
	if random(2) == 1 and room:remove(entity) then room.population = room.population - 1 end
end

function changes.set(room, entity)
	local field, target = FIELDS[random(#FIELDS)], random(8) == 1 and room.state or entity
	target[field] = any_value(room, field)
end

function changes.deepen(_, entity)
	for _, value in pairs(entity) do
		if type(value) == "table" then
			local key = value.deep and INNER_FIELDS[random(#INNER_FIELDS)] or 1
			local inner = value.deep or value
			inner[key] = ({ 1, 2, 3 })[random(4)]
		end
	end
end

function changes.walk(_, entity)
	if entity.x and entity.y then entity.x, entity.y = entity.x + random(-20, 20), entity.y + random(-20, 20) end
end

function changes.look(room, entity)
	local player = any_of(room.players)
	if not player then return end
	player.focus = ({ entity, entity, { x = coordinate(), y = coordinate() } })[random(4)]
	player.view = ({ 0, 30, 150, math.huge })[random(8)]
end

local CHANGES = { "spawn", "remove", "set", "set", "set", "deepen", "walk", "walk", "look" }

function chaos.on_create(room, seed)
	math.randomseed(seed)
	room.population, room.truths, room.faults = 0, {}, json.array()
end

function chaos.on_join(_, player)
	player.told = {}
end

function chaos.on_enter_view(room, player, entity)
	if player.told[entity.id] then table.insert(room.faults, "entered twice: " .. entity.id) end
	player.told[entity.id] = true
end

function chaos.on_leave_view(room, player, entity)
	if not player.told[entity.id] then table.insert(room.faults, "left without entering: " .. entity.id) end
	player.told[entity.id] = nil
end

local function check_near(room)
	local x, y, radius, wanted, got = coordinate(), coordinate(), random() * 100, {}, {}
	for id, entity in pairs(room.entities) do
		if entity.x and entity.y and (entity.x - x) ^ 2 + (entity.y - y) ^ 2 <= radius ^ 2 then wanted[#wanted + 1] = id end
	end
	table.sort(wanted)
	for index, entity in ipairs(room:near(x, y, radius)) do
		got[index] = entity.id
	end
	wanted, got = table.concat(wanted, " "), table.concat(got, " ")
	if wanted ~= got then table.insert(room.faults, ("near gave %s, not %s"):format(got, wanted)) end
end

local function truth(room)
	local players = {}
	for id, player in pairs(room.players) do
		local view = math.min(player.view or chaos.view, 1e9)
		players[#players + 1] = { id = id, focus = player.focus, view = view, told = player.told }
	end
	local entities = json.array()
	for _, entity in pairs(room.entities) do
		entities[#entities + 1] = entity
	end
	return json.encode { state = room.state, entities = entities, players = json.array(players) }
end

function chaos.on_tick(room)
	check_near(room)
	-- Now and then the room falls behind, and makes up for several ticks at once.
	local slow_until = room.tick % 20 == 0 and timer.now() + 0.04 or 0
	repeat until timer.now() >= slow_until
	for _ = 1, room.still and 0 or random(0, 8) do
		local entity = any_of(room.entities)
		changes[entity and CHANGES[random(#CHANGES)] or "spawn"](room, entity)
		-- The grid must find by itself what has moved by the next tick, and at once what it is told of.
		if entity and room.tick % 2 == 0 then room:moved(entity) end
	end
	if room.tick % 2 == 0 then check_near(room) end
	room.truths[tostring(room.tick)] = truth(room)
end

chaos.calls = {
	set_still = function(room, still)
		room.still = still
		return room.tick
	end,
	truths = function(room)
		local truths = room.truths
		room.truths = {}
		return { truths = truths, faults = room.faults, tick = room.tick, now = truth(room) }
	end,
}

return chaos
