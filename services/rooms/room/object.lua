-- The room as game code sees it.
local player_routes = require "skyloom.internal.rooms.room.player_routes"
local letters = require "skyloom.internal.db.letters"
local outbox = require "skyloom.internal.rooms.room.outbox"
local rewind = require "skyloom.internal.rooms.room.rewind"
local seats = require "skyloom.internal.rooms.room.seats"
local context = require "skyloom.internal.rooms.room.context"
local world = require "skyloom.internal.rooms.sync.world"

---A table whose fields go to the clients that see it, except those whose names start with `_`, at any depth.
---@class skyloom.Entity
---@field id integer
---@field x? number with no `x` and `y`, everybody sees it
---@field y? number
---@field owner? integer the player who always sees it, and alone gets its private fields
---@field [string] any

---A game may add fields of its own. None of these functions yields.
---@class skyloom.Room
---@field id string
---@field code string
---@field kind string
---@field capacity integer
---@field tick integer
---@field time number the seconds from the start to when this tick was due
---@field late number the seconds by which this tick is late
---@field players table<integer, skyloom.RoomPlayer> by id
---@field count integer how many players there are
---@field entities table<integer, skyloom.Entity> by id
---@field state table what every player sees
---@field tags table what lists show and filter by
---@field locked boolean set it, and nobody can join
---@field [string] any
local Room = {}
local meta = { __index = Room }

local last_entity = 0

---@param room any
---@param method string
local function expect_room(room, method)
	if room ~= context.room then error(("call it with a colon, as room:%s(...)"):format(method), 3) end
end

---@param text any
---@param what string
local function expect_text(text, what)
	if text ~= nil and not (type(text) == "string" and utf8.len(text)) then error(what .. " must be UTF-8 text", 3) end
end

---Makes `fields` an entity, by giving it an `id`.
---@param fields table
---@return skyloom.Entity fields
function Room:spawn(fields)
	expect_room(self, "spawn")
	if type(fields) ~= "table" then error(("room:spawn takes a table of fields, not a %s"):format(type(fields)), 2) end
	if fields.id ~= nil and self.entities[fields.id] == fields then error("that table is an entity already", 2) end
	last_entity = last_entity + 1
	local id = last_entity
	fields.id = id
	world.spawn(context.world, id, fields)
	self.entities[id], context.spawned[fields] = fields, true
	return fields
end

---@param entity skyloom.Entity
---@return boolean removed false if it had been removed before
function Room:remove(entity)
	expect_room(self, "remove")
	if type(entity) ~= "table" then error(("room:remove takes an entity, not a %s"):format(type(entity)), 2) end
	if self.entities[entity.id] ~= entity then return false end
	self.entities[entity.id] = nil
	return true
end

---The entities that are within `radius` of that point now, in order of id.
---@param x number
---@param y number
---@param radius number
---@return skyloom.Entity[]
function Room:near(x, y, radius)
	expect_room(self, "near")
	return world.near(context.world, x, y, radius, nil, self.entities)
end

---Where the entities were on that player's screen when it sent its last input.
---@param player skyloom.RoomPlayer
---@return skyloom.Past
function Room:rewind(player)
	expect_room(self, "rewind")
	if type(player) ~= "table" or player.push == nil then
		error(("room:rewind takes one of room.players, not %s"):format(tostring(player)), 2)
	end
	return rewind.to_view_of(player)
end

---Marks an entity's latest move as a jump, so that `rewind` never finds it part of the way.
---@param entity skyloom.Entity
function Room:moved(entity)
	expect_room(self, "moved")
	if type(entity) ~= "table" then error(("room:moved takes an entity, not a %s"):format(type(entity)), 2) end
	if self.entities[entity.id] == entity then world.mark_jump(context.world, entity.id) end
end

---Sends one push to every player but `except`.
---@param name string
---@param data any
---@param except? integer
function Room:broadcast(name, data, except)
	expect_room(self, "broadcast")
	player_routes.broadcast(name, data, except)
end

---Posts a letter for `mail[name]` of a player, who need not be here or online. It takes effect exactly once.
---An input, a call, `on_join` or `on_create` that then raises or refuses posts nothing.
---@param to integer
---@param name string
---@param data any anything that can be stored
function Room:post(to, name, data)
	expect_room(self, "post")
	local body = letters.encode(to, name, data)
	outbox.post(to, name, body)
end

---@param player integer
---@param message? string sent to the player's client
---@return boolean was_here
function Room:kick(player, message)
	expect_room(self, "kick")
	if math.type(player) ~= "integer" then error(("room:kick takes a player's id, not a %s"):format(type(player)), 2) end
	expect_text(message, "room:kick: the message")
	return seats.leave(player, "kicked", message)
end

---Closes the room, once the running hook has ended or waits.
---@param reason? string passed to `on_close` and the clients
function Room:close(reason)
	expect_room(self, "close")
	expect_text(reason, "room:close: the reason")
	context.close(reason or "closed")
end

---@param plan skyloom.RoomPlan
---@param capacity integer
---@return skyloom.Room
return function(plan, capacity)
	local room = { id = plan.id, code = plan.code, kind = plan.kind, capacity = capacity, tags = plan.tags or {} }
	room.tick, room.time, room.late, room.count, room.locked = 0, 0.0, 0.0, 0, false
	room.players, room.entities, room.state = {}, {}, {}
	return setmetatable(room, meta)
end
