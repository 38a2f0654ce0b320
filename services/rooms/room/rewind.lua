-- Lag compensation: where a room's entities were on one player's screen.
local JitterBuffer = require "skyloom.internal.rooms.room.jitter_buffer"
local seats = require "skyloom.internal.rooms.room.seats"
local settings = require "skyloom.internal.rooms.settings"
local context = require "skyloom.internal.rooms.room.context"
local world = require "skyloom.internal.rooms.sync.world"

local rewind = {}

---The positions of a room's entities at a recent time. None of its functions yields.
---@class skyloom.Past
---@field tick number that time; it may have a fraction
---@field seconds number how long before `room.time` it is
local Past = {}
local meta = { __index = Past }

---@param past any
---@param method string
local function expect_past(past, method)
	if getmetatable(past) ~= meta then error(("call it with a colon, as past:%s(...)"):format(method), 3) end
end

---The entities that were within `radius` of that point, and are still in the room, in order of id.
---@param x number
---@param y number
---@param radius number
---@return skyloom.Entity[]
function Past:near(x, y, radius)
	expect_past(self, "near")
	return world.near(context.world, x, y, radius, self.tick, context.room.entities)
end

---@param entity skyloom.Entity
---@return number? x nil if it had no position then, had not been spawned, or has been removed
---@return number? y
function Past:position(entity)
	expect_past(self, "position")
	if type(entity) ~= "table" then error(("past:position takes an entity, not a %s"):format(type(entity)), 2) end
	if context.room.entities[entity.id] ~= entity then return nil end
	return world.position(context.world, entity.id, self.tick)
end

---@param queued number the ticks for which an input has been in the jitter buffer; they do not count toward the limit
---@return number tick
local function earliest_tick(queued)
	local seconds, rate = context.game.rewind_seconds or settings.DEFAULTS.rewind_seconds, context.tick_rate
	local excused = seconds > 0 and math.min(queued, JitterBuffer.MOST_HELD * rate) or 0
	return math.max(context.room.tick - excused - seconds * rate, 0)
end

---@return integer tick nothing before it will be asked for
function rewind.oldest_tick() return math.floor(earliest_tick(math.huge)) end

---@param player skyloom.RoomPlayer
---@return skyloom.Past
function rewind.to_view_of(player)
	local seat, now = seats.unfinished[player.id] or {}, context.room.tick
	local tick = math.min(math.max(seat.drawn_tick or now, earliest_tick(seat.queued_ticks or 0)), now)
	return setmetatable({ tick = tick, seconds = (now - tick) / context.tick_rate }, meta)
end

return rewind
