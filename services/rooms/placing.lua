-- How `join_any` finds a player a seat, on one node or among those of a cluster.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local timer = require "skyloom.timer"

-- How long the others wait for one choice. It may open a room, whose `on_create` may itself be one of those who wait.
local CHOICE_SECONDS = 10
-- A room may have changed since it last told the directory.
local STALE = { room_full = true, room_locked = true, no_such_room = true }

local placing = {}

---@param room { tags: table }
---@param tags? table
---@return boolean
function placing.has_tags(room, tags)
	for name, value in pairs(tags or {}) do
		if room.tags[name] ~= value then return false end
	end
	return true
end

---Those who are choosing a room of one kind.
---@class skyloom.RoomLine
---@field waiters skyloom.Queue of `{ has_turn: boolean }`
---@field latest? string the id of the last choice

---@type table<string, skyloom.RoomLine> by kind, while somebody is choosing
local lines = {}

---@param line skyloom.RoomLine
---@param has_turn boolean
---@return boolean was_waiting
local function wake_first(line, has_turn)
	local waiter = line.waiters:pop()
	if not waiter then return false end
	waiter.has_turn = has_turn
	skynet.wakeup(waiter)
	return true
end

---@param kind string
local function turn_waiters_away(kind)
	local line = lines[kind]
	if not line.waiters:peek() then return end
	local text = 'rooms.join_any has waited %d s for a room "%s" to open: on_create is slow, or waits for a join_any'
	logger.error(text:format(CHOICE_SECONDS, kind))
	while line.waiters:peek() do wake_first(line, false) end
end

---Runs `choose(line, kind, ...)` for one player of a kind at a time, so that a crowd opens no spare rooms.
---@param choose fun(line: skyloom.RoomLine, kind: string, ...: any): string, boolean
---@param kind string
---@return string id, boolean is_new
function placing.in_turn(choose, kind, ...)
	local line = lines[kind]
	if line then
		local waiter = { has_turn = false }
		line.waiters:push(waiter)
		skynet.wait(waiter)
		if not waiter.has_turn then refusal.raise("unavailable", "a room of that kind is taking too long to open") end
	else
		line = { waiters = Queue.new() }
		lines[kind] = line
	end
	local alarm = timer.every(CHOICE_SECONDS, function() turn_waiters_away(kind) end)
	local ok, id, is_new = pcall(choose, line, kind, ...)
	alarm:cancel()
	if not wake_first(line, true) then lines[kind] = nil end
	if not ok then error(id, 0) end
	return id, is_new
end

---Tries one room after another, up to one that was opened for this player.
---@param choose fun(tried: table<string, true>): string, boolean gives a room's id, and whether it is new
---@param join fun(id: string): boolean, any answers as `outcome.of` does
---@return skyloom.RoomInfo
function placing.seat(choose, join)
	local tried = {}
	while true do
		local id, is_new = choose(tried)
		local ok, result = join(id)
		if ok or is_new or not (type(result) == "table" and STALE[result.code]) then return outcome.open(ok, result) end
		tried[id] = true
	end
end

return placing
