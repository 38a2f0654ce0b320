-- A room's beat: the game's ticks, and behind them the sync that sends what they changed.
local homes = require "skyloom.internal.rooms.room.player_routes"
local refusal = require "skyloom.internal.kit.refusal"
local rules = require "skyloom.internal.rooms.rules"
local seats = require "skyloom.internal.rooms.room.seats"
local stage = require "skyloom.internal.rooms.room.context"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local worlds = require "skyloom.internal.rooms.sync.world"

-- A client may leave this many frames unacknowledged, and a second's worth is allowed for their way there and back.
local ACK_INTERVAL = 4
local DEFAULT_EMPTY_SECONDS = 10
local SECONDS_BETWEEN_WARNINGS = 10
local NONE = {}

local ticks = {}

local rate, started_at, beat_timer
local tally = { ticks = 0, overruns = 0, skipped = 0, worst_late = 0.0 }
local warned_at = -math.huge
local occupied_at = 0
local private, decimals

function ticks.update_rules()
	local game = stage.game
	local new_private = values.encode("private", game.private or NONE)
	local new_decimals = values.encode("decimals", game.decimals or NONE)
	if new_private == private and new_decimals == decimals then return end
	rules.check_fields(('the room "%s"'):format(stage.room.kind), game)
	worlds.set_rules(stage.world, new_private, new_decimals)
	private, decimals = new_private, new_decimals
	stage.publish(true)
end

---@param events any[]
local function report_views(events)
	local entities = stage.room.entities
	for index = 1, #events, 3 do
		local seat, id, entered = seats.taken[events[index]], events[index + 1], events[index + 2]
		-- An earlier hook may have removed it. The game then hears of neither its entering nor its leaving.
		local entity = seat and (entered and entities or seat.seen)[id]
		if entity then
			seat.seen[id] = entered and entity or nil
			stage.notify(entered and "on_enter_view" or "on_leave_view", seat.player, entity)
		end
	end
end

function ticks.sync()
	local room, game = stage.room, stage.game
	ticks.update_rules()
	local wants_events = not stage.closing and (game.on_enter_view or game.on_leave_view) ~= nil
	local far_frames, events = worlds.sync(
		stage.world, room.tick, stage.window, game.view, wants_events,
		room.entities, room.state, room.players, stage.spawned, homes.streams
	)
	if far_frames then homes.send_frames(far_frames) end
	if events then report_views(events) end
end

---@param tick integer
local function step(tick)
	local room = stage.room
	room.tick, room.time = tick, tick / rate
	room.late = math.max(timer.now() - started_at - room.time, 0.0)
	tally.ticks, tally.worst_late = tally.ticks + 1, math.max(tally.worst_late, room.late)
	if stage.game.on_tick then stage.game.on_tick(room, 1 / rate) end
end

---@param missed integer
local function note_overrun(missed)
	tally.overruns = tally.overruns + 1
	if timer.now() - warned_at < SECONDS_BETWEEN_WARNINGS then return end
	warned_at = timer.now()
	stage.log.warn("the tick overran", { behind = missed, overruns = tally.overruns, skipped = tally.skipped })
end

---@param missed integer the ticks that fell due while the room was busy
local function beat(missed)
	local room = stage.room
	local last = room.tick + missed + 1
	if missed > 0 then
		-- Ticks are made up for during one period at most, so a room that is too slow does not fall ever further behind.
		local ticks_before, deadline = tally.ticks, timer.now() + 1 / rate
		for tick = math.max(room.tick + 1, last - rate), last - 1 do
			if stage.closing or timer.now() >= deadline then break end
			step(tick)
			worlds.locate(stage.world, room.entities) -- as a sync would
		end
		tally.skipped = tally.skipped + missed - (tally.ticks - ticks_before)
		note_overrun(missed)
	end
	if stage.closing then return end
	step(last)
	ticks.sync()
	stage.publish()
	if room.count > 0 then occupied_at = room.time end
	if room.time - occupied_at >= (stage.game.empty_seconds or DEFAULT_EMPTY_SECONDS) then stage.close "empty" end
end

---@param missed integer
local function run_beat(missed)
	local _ <close> = stage.work()
	local ok, failure = xpcall(beat, refusal.trace, missed)
	if ok then return end
	stage.log_failure("the room has crashed", failure)
	stage.close "crashed"
end

---@param tick_rate integer
function ticks.start(tick_rate)
	rate, started_at, stage.window = tick_rate, timer.now(), ACK_INTERVAL + tick_rate
	beat_timer = timer.every(1 / rate, run_beat)
end

function ticks.stop()
	if beat_timer then beat_timer:cancel() end
end

---@return skyloom.RoomStats
function ticks.stats()
	local stats = { players = stage.room.count, entities = 0 }
	for name, count in pairs(tally) do
		stats[name] = count
	end
	for _ in pairs(stage.room.entities) do
		stats.entities = stats.entities + 1
	end
	stats.frames, stats.bytes, stats.held_back = worlds.traffic(stage.world)
	return stats
end

return ticks
