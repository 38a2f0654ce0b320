-- A room's loop: the players' buffered inputs, the game's tick, and the sync. A room that has nothing to do sleeps,
-- since only a message can give it something.
local skynet = require "skynet"
local inputs = require "skyloom.internal.rooms.room.inputs"
local refusal = require "skyloom.internal.kit.refusal"
local scheduling = require "skyloom.internal.api.scheduling"
local settings = require "skyloom.internal.rooms.settings"
local sync = require "skyloom.internal.rooms.room.sync"
local context = require "skyloom.internal.rooms.room.context"
local tick_inputs = require "skyloom.internal.rooms.room.tick_inputs"
local time = require "skyloom.internal.kit.time"
local world = require "skyloom.internal.rooms.sync.world"

-- A client may leave this many frames unacknowledged, plus a second's worth for the round trip.
local UNACKED_FRAMES = 4
local SECONDS_BETWEEN_WARNINGS, LONGEST_SLEEP = 10, 86400

local ticks = {}

---@type integer, integer in ticks a second, and in nanoseconds on the node's clock
local rate, started_at
---@type thread? the coroutine that waits for the next tick, or for the end of a sleep
local pending
local counters = { ticks = 0, overruns = 0, skipped = 0, worst_late = 0.0 }
local warned_at = -math.huge
local occupied_at = 0

---@param tick number
---@return integer nanoseconds
local function due_at(tick) return started_at + math.ceil(tick * 1e9 / rate) end

---@return integer
local function latest_due_tick() return math.floor((skynet.hpc() - started_at) / 1e9 * rate + time.EPSILON) end

---@return number seconds until the room closes if nobody joins
local function time_left()
	local room = context.room
	if room.count > 0 then occupied_at = room.time end
	return (context.game.empty_seconds or settings.DEFAULTS.empty_seconds) - (room.time - occupied_at)
end

---@param tick integer
---@return boolean was_busy the game's code has run
local function step(tick)
	local room = context.room
	room.tick, room.time = tick, tick / rate
	room.late = math.max((skynet.hpc() - started_at) / 1e9 - room.time, 0.0)
	counters.ticks, counters.worst_late = counters.ticks + 1, math.max(counters.worst_late, room.late)
	local had_inputs = tick_inputs.run()
	local on_tick = context.game.on_tick
	if on_tick and not context.closing then on_tick(room, 1 / rate) end
	return had_inputs or on_tick ~= nil
end

---@param missed integer
local function note_overrun(missed)
	counters.overruns = counters.overruns + 1
	if time.now() - warned_at < SECONDS_BETWEEN_WARNINGS then return end
	warned_at = time.now()
	context.log.warn("the tick overran", { behind = missed, overruns = counters.overruns, skipped = counters.skipped })
end

---Catching up takes one period at most, so a room that is too slow does not fall ever further behind.
---@param missed integer the ticks that fell due while the room was busy
local function catch_up(missed)
	local first, last = context.room.tick + 1, context.room.tick + missed
	local ticks_before, deadline = counters.ticks, time.now() + 1 / rate
	for tick = math.max(first, last + 1 - rate), last do
		if context.closing or time.now() >= deadline then break end
		step(tick)
		sync.skip()
	end
	counters.skipped = counters.skipped + missed - (counters.ticks - ticks_before)
	note_overrun(missed)
end

---@return boolean is_idle
local function run_due_ticks()
	world.prefetch(context.world)
	local missed = math.max(latest_due_tick() - context.room.tick - 1, 0)
	local last = context.room.tick + missed + 1
	if missed > 0 then catch_up(missed) end
	if context.closing then return false end
	local was_busy = step(last)
	local is_settled = sync.run()
	context.publish()
	if time_left() <= 0 then context.close "empty" end
	return is_settled and not was_busy and missed == 0
end

local on_timer

local function await_next_tick() pending = scheduling.start_at(due_at(context.room.tick + 1), on_timer) end

local function wake()
	local room = context.room
	ticks.stop()
	room.tick = math.max(latest_due_tick(), room.tick)
	room.time, room.late = room.tick / rate, 0.0
	if room.count > 0 then occupied_at = room.time end
	tick_inputs.count_missed()
	await_next_tick()
end

local function sleep()
	local seconds = context.room.count == 0 and time_left() or math.huge
	-- Its message is enough to wake the room, in time for the tick that closes it.
	local alarm = context.room.tick + math.ceil(math.min(seconds, LONGEST_SLEEP) * rate - time.EPSILON) - 1
	pending = scheduling.start_at(due_at(alarm), function() end)
	scheduling.before_next_message(wake)
end

function on_timer()
	local _ <close> = context.keep_alive()
	pending = nil
	inputs.set_ticking(false) -- the tick may wait, even for an input
	local ok, result = xpcall(run_due_ticks, refusal.trace)
	if not ok then
		context.log_failure("the room has crashed", result)
		context.close "crashed"
	end
	if context.closing then return end
	inputs.set_ticking(not result and (context.game.on_tick or context.game.tick_input) ~= nil)
	if result then sleep() else await_next_tick() end
end

function ticks.start()
	rate, started_at, context.window = context.tick_rate, skynet.hpc(), UNACKED_FRAMES + context.tick_rate
	await_next_tick()
end

function ticks.stop()
	inputs.set_ticking(false)
	if pending then scheduling.kill(pending) end
	pending = nil
end

---@return skyloom.RoomStats
function ticks.stats()
	local stats = { players = context.room.count, entities = 0 }
	for name, count in pairs(counters) do
		stats[name] = count
	end
	for _ in pairs(context.room.entities) do
		stats.entities = stats.entities + 1
	end
	stats.frames, stats.bytes, stats.held_back, stats.partial = world.traffic(context.world)
	return stats
end

return ticks
