-- Visits every loaded player once a round, a few at a time, so that no turn of the agent is long.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"
local time = require "skyloom.internal.kit.time"

-- A round takes four seconds, which leaves one of the promised five for the commit.
local ROUND = 4
-- Visits that fall due within a step share a wake-up, and their saves a commit.
local STEP = 0.05
-- After this long at work, the agent's other messages have a turn.
local SLICE = 0.001
-- The generational collector is the faster one, but it stops the agent for as long as the heap is large.
local LARGE_HEAP_KIB = 8 * 1024

---@alias skyloom.Visit fun(seat: skyloom.Seat, activity: integer)

local rounds = {}

---@type skyloom.Queue of `{ seat, visit, at }`, in order of time
local queue = Queue.new()
local running = false
-- How many of the agent's messages were this module's own timers.
local wake_ups = 0
local collects_in_steps = false

local function watch_heap()
	if collects_in_steps or collectgarbage "count" < LARGE_HEAP_KIB then return end
	collects_in_steps = true
	collectgarbage("incremental", 200, 100, 11) -- a step for each 2 KiB, in place of 8
end

local function visit_those_due()
	local now = time.now()
	local activity = skynet.stat "message" - wake_ups
	while queue:peek() and queue:peek().at <= now and time.now() < now + SLICE do
		local entry = queue:peek()
		local seat = entry.seat
		-- In this order, so that running out of memory at any point leaves the seat in the queue.
		if seat.record then
			queue:push(entry)
			entry.at = now + ROUND
		else
			seat.in_rounds = nil
		end
		queue:pop()
		if seat.record then entry.visit(seat, activity) end
	end
end

local function go_round()
	local has_failed = false
	while queue:peek() do
		local wait = queue:peek().at - time.now()
		time.sleep((wait > 0 or has_failed) and math.max(wait, STEP) or 0)
		wake_ups = wake_ups + 1
		watch_heap()
		-- The agent may be at its `memlimit` for a while, and its players must be saved afterwards.
		local ok, failure = pcall(visit_those_due)
		has_failed = not ok
		if has_failed then pcall(logger.error, "cannot autosave:", failure) end
	end
	running = false
end

---The seat is visited for as long as it is loaded. `visit` must not yield. Its second argument stays the same
---for as long as the agent handles no message.
---@param seat skyloom.Seat
---@param visit skyloom.Visit
function rounds.add(seat, visit)
	watch_heap()
	if seat.in_rounds then return end
	queue:push { seat = seat, visit = visit, at = time.now() + ROUND }
	seat.in_rounds = true
	if not running then
		running = true
		skynet.fork(go_round)
	end
end

return rounds
