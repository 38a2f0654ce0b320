-- Visits every loaded player at an interval to save it, a few at a time, so that the agent is never busy for long.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"
local time = require "skyloom.internal.kit.time"

-- The manual allows five seconds of lost changes, so this leaves one for the commit.
local INTERVAL = 4
-- Visits that fall due within a step share a wake-up, and their saves a commit.
local STEP = 0.05
-- After this much work, yield to the agent's other messages.
local SLICE = 0.001
-- The generational collector is faster, but its pauses grow with the heap. From this size, collect incrementally.
local LARGE_HEAP_KIB = 8 * 1024

---@alias skyloom.Visit fun(slot: skyloom.Slot, activity: integer)

local autosave = {}

---@type skyloom.Queue of `{ slot, visit, at }`, in order of time
local queue = Queue.new()
local running = false
-- How many of the agent's messages were this module's own timers.
local wake_ups = 0
local is_incremental = false

local function watch_heap()
	if is_incremental or collectgarbage "count" < LARGE_HEAP_KIB then return end
	is_incremental = true
	collectgarbage("incremental", 200, 100, 11) -- a step for each 2 KiB, in place of 8
end

local function visit_those_due()
	local now = time.now()
	local activity = skynet.stat "message" - wake_ups
	while queue:peek() and queue:peek().at <= now + time.EPSILON and time.now() < now + SLICE do
		local entry = queue:peek()
		local slot = entry.slot
		-- In this order, so that running out of memory at any point leaves the slot in the queue.
		if slot.record then
			queue:push(entry)
			entry.at = now + INTERVAL
		else
			slot.in_autosave = nil
		end
		queue:pop()
		if slot.record then entry.visit(slot, activity) end
	end
end

local function loop()
	local has_failed = false
	while queue:peek() do
		local wait = queue:peek().at - time.now()
		time.sleep((wait > time.EPSILON or has_failed) and math.max(wait, STEP) or 0)
		wake_ups = wake_ups + 1
		watch_heap()
		-- The agent may be at its `memlimit` for a while, and its players must be saved afterwards.
		local ok, failure = pcall(visit_those_due)
		has_failed = not ok
		if has_failed then pcall(logger.error, "cannot autosave:", failure) end
	end
	running = false
end

---Visits the slot while its player is loaded. `visit` must not yield. Its `activity` changes only when the agent
---has handled a message.
---@param slot skyloom.Slot
---@param visit skyloom.Visit
function autosave.add(slot, visit)
	watch_heap()
	if slot.in_autosave then return end
	queue:push { slot = slot, visit = visit, at = time.now() + INTERVAL }
	slot.in_autosave = true
	if not running then
		running = true
		skynet.fork(loop)
	end
end

return autosave
