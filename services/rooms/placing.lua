-- How `join_any` finds a player a seat, on one node or among those of a cluster.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local timer = require "skyloom.timer"

-- How long others wait for one choice. It may open a room whose `on_create` calls `join_any`, and so waits for itself.
local CHOICE_SECONDS = 10
-- After these errors another room is tried: the directory's view of a room may be out of date.
local STALE = { room_full = true, room_locked = true, no_such_room = true }

local placing = {}

---@alias skyloom.RoomChoice { id: string, is_new: boolean? }

---The calls that are choosing a room of one kind.
---@class skyloom.ChoiceQueue
---@field waiters skyloom.Queue of `{ has_turn: boolean }`
---@field latest? string the id of the last choice

---@type table<string, skyloom.ChoiceQueue> by kind, while somebody is choosing
local queues = {}

---@param queue skyloom.ChoiceQueue
---@param has_turn boolean
---@return boolean was_waiting
local function wake_first(queue, has_turn)
	local waiter = queue.waiters:pop()
	if not waiter then return false end
	waiter.has_turn = has_turn
	skynet.wakeup(waiter)
	return true
end

---@param kind string
local function fail_waiters(kind)
	local queue = queues[kind]
	if not queue.waiters:peek() then return end
	local text = 'rooms.join_any has waited %d s for a room "%s" to open: on_create is slow, or waits for a join_any'
	logger.error(text:format(CHOICE_SECONDS, kind))
	while queue.waiters:peek() do wake_first(queue, false) end
end

---Runs `choose(queue, kind, ...)` for one player of a kind at a time, so that a crowd opens no spare rooms.
---@param choose fun(queue: skyloom.ChoiceQueue, kind: string, ...: any): skyloom.RoomChoice
---@param kind string
---@return skyloom.RoomChoice
function placing.in_turn(choose, kind, ...)
	local queue = queues[kind]
	if queue then
		local waiter = { has_turn = false }
		queue.waiters:push(waiter)
		skynet.wait(waiter)
		if not waiter.has_turn then refusal.raise("unavailable", "a room of that kind is taking too long to open") end
	else
		queue = { waiters = Queue.new() }
		queues[kind] = queue
	end
	local timeout = timer.every(CHOICE_SECONDS, function() fail_waiters(kind) end)
	local ok, result = pcall(choose, queue, kind, ...)
	timeout:cancel()
	if not wake_first(queue, true) then queues[kind] = nil end
	if not ok then error(result, 0) end
	return result
end

---Tries one room after another, and stops at one that was opened for this player.
---@param choose fun(tried: table<string, true>): skyloom.RoomChoice
---@param join fun(id: string): boolean, any answers as `outcome.encoded` does
---@return skyloom.RoomInfo
function placing.seat(choose, join)
	local tried = {}
	while true do
		local choice = choose(tried)
		local ok, result = join(choice.id)
		local is_stale = not ok and type(result) == "table" and STALE[result.code]
		if choice.is_new or not is_stale then return outcome.decode(ok, result) end
		tried[choice.id] = true
	end
end

return placing
