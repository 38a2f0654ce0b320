-- A room's loop: the game's ticks, and after them the sync that sends what they changed.
local player_routes = require "skyloom.internal.rooms.room.player_routes"
local refusal = require "skyloom.internal.kit.refusal"
local settings = require "skyloom.internal.rooms.settings"
local seats = require "skyloom.internal.rooms.room.seats"
local context = require "skyloom.internal.rooms.room.context"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local world = require "skyloom.internal.rooms.sync.world"

-- A client may leave this many frames unacknowledged, plus a second's worth for the round trip.
local UNACKED_FRAMES = 4
local SECONDS_BETWEEN_WARNINGS = 10
local NONE = {}

local ticks = {}

local rate, started_at, tick_timer
local counters = { ticks = 0, overruns = 0, skipped = 0, worst_late = 0.0 }
local warned_at = -math.huge
local occupied_at = 0
local private, decimals

function ticks.update_settings()
	local game = context.game
	local new_private = values.encode("private", game.private or NONE)
	local new_decimals = values.encode("decimals", game.decimals or NONE)
	if new_private == private and new_decimals == decimals then return end
	settings.check_fields(('the room "%s"'):format(context.room.kind), game)
	world.set_rules(context.world, new_private, new_decimals)
	private, decimals = new_private, new_decimals
	context.publish(true)
end

---@param events any[]
local function report_views(events)
	local entities = context.room.entities
	for index = 1, #events, 3 do
		local seat, id, entered = seats.taken[events[index]], events[index + 1], events[index + 2]
		-- An earlier hook may have removed it. The game then hears of neither its entering nor its leaving.
		local entity = seat and (entered and entities or seat.seen)[id]
		if entity then
			seat.seen[id] = entered and entity or nil
			context.run_hook(entered and "on_enter_view" or "on_leave_view", seat.player, entity)
		end
	end
end

function ticks.sync()
	local room, game = context.room, context.game
	ticks.update_settings()
	local wants_events = not context.closing and (game.on_enter_view or game.on_leave_view) ~= nil
	local remote_frames, events = world.sync(
		context.world, room.tick, context.window, game.view, wants_events,
		room.entities, room.state, room.players, context.spawned, player_routes.streams
	)
	if remote_frames then player_routes.send_frames(remote_frames) end
	if events then report_views(events) end
end

---@param tick integer
local function step(tick)
	local room = context.room
	room.tick, room.time = tick, tick / rate
	room.late = math.max(timer.now() - started_at - room.time, 0.0)
	counters.ticks, counters.worst_late = counters.ticks + 1, math.max(counters.worst_late, room.late)
	if context.game.on_tick then context.game.on_tick(room, 1 / rate) end
end

---@param missed integer
local function note_overrun(missed)
	counters.overruns = counters.overruns + 1
	if timer.now() - warned_at < SECONDS_BETWEEN_WARNINGS then return end
	warned_at = timer.now()
	context.log.warn("the tick overran", { behind = missed, overruns = counters.overruns, skipped = counters.skipped })
end

---@param missed integer the ticks that fell due while the room was busy
local function run_due_ticks(missed)
	local room = context.room
	local last = room.tick + missed + 1
	if missed > 0 then
		-- Catching up takes one period at most, so a room that is too slow does not fall ever further behind.
		local ticks_before, deadline = counters.ticks, timer.now() + 1 / rate
		for tick = math.max(room.tick + 1, last - rate), last - 1 do
			if context.closing or timer.now() >= deadline then break end
			step(tick)
			world.locate(context.world, room.entities) -- as a sync would
		end
		counters.skipped = counters.skipped + missed - (counters.ticks - ticks_before)
		note_overrun(missed)
	end
	if context.closing then return end
	step(last)
	ticks.sync()
	context.publish()
	if room.count > 0 then occupied_at = room.time end
	local empty_seconds = context.game.empty_seconds or settings.DEFAULTS.empty_seconds
	if room.time - occupied_at >= empty_seconds then context.close "empty" end
end

---@param missed integer
local function on_timer(missed)
	local _ <close> = context.keep_alive()
	local ok, failure = xpcall(run_due_ticks, refusal.trace, missed)
	if ok then return end
	context.log_failure("the room has crashed", failure)
	context.close "crashed"
end

---@param tick_rate integer
function ticks.start(tick_rate)
	rate, started_at, context.window = tick_rate, timer.now(), UNACKED_FRAMES + tick_rate
	tick_timer = timer.every(1 / rate, on_timer)
end

function ticks.stop()
	if tick_timer then tick_timer:cancel() end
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
	stats.frames, stats.bytes, stats.held_back = world.traffic(context.world)
	return stats
end

return ticks
