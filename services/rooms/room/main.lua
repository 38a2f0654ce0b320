-- The service skyloom.room: one room, from its opening to its close. Only the directory starts it.
local skynet = require "skynet"
local departures = require "skyloom.internal.rooms.room.departures"
local homes = require "skyloom.internal.rooms.room.player_routes"
local inputs = require "skyloom.internal.rooms.room.inputs"
local log = require "skyloom.log"
local new_room = require "skyloom.internal.rooms.room.object"
local outcome = require "skyloom.internal.kit.outcome"
local router = require "skyloom.internal.gateway.router"
local rules = require "skyloom.internal.rooms.rules"
local seats = require "skyloom.internal.rooms.room.seats"
local service = require "skyloom.service"
local serving = require "skyloom.internal.gateway.serving"
local stage = require "skyloom.internal.rooms.room.context"
local suggest = require "skyloom.internal.kit.suggest"
local ticks = require "skyloom.internal.rooms.room.ticks"
local values = require "skyloom.internal.wire.values"
local worlds = require "skyloom.internal.rooms.sync.world"

local DEFAULT_CAPACITY, DEFAULT_TICK_RATE = 16, 20

local is_open = false

router.filter = function(data, player) return stage.visible(data, player and math.tointeger(player)) end

---@param reason string
local function wind_up(reason)
	if is_open then
		stage.notify("on_close", reason)
		if reason ~= "crashed" then
			local ok, failure = pcall(ticks.sync)
			if not ok then stage.log_failure("the last state was not sent", failure) end
		end
	end
	for id in pairs(seats.taken) do
		if reason == "crashed" then seats.leave(id, reason) else seats.leave(id, "closed", reason) end
	end
	stage.emptied:open()
	stage.await_work()
	skynet.exit()
end

function stage.close(reason)
	if stage.closing then return end
	stage.closing = reason
	ticks.stop()
	stage.report "closing"
	skynet.fork(wind_up, reason)
end

---@param plan skyloom.RoomPlan
---@return integer capacity
local function open(plan)
	stage.game = rules.load(plan.kind)
	local game = stage.game
	local rate = game.tick_rate or DEFAULT_TICK_RATE
	stage.room = new_room(plan, plan.capacity or plan.reserved and #plan.reserved or game.capacity or DEFAULT_CAPACITY)
	stage.group, stage.log = "skyloom.room " .. plan.id, log.with { room = plan.id, kind = plan.kind }
	local introduction = values.to_json { id = plan.id, code = plan.code, kind = plan.kind, tick_rate = rate }
	stage.world = worlds.create(introduction, game.cell or (game.view or math.huge) / 2)
	if game.on_create then game.on_create(stage.room, plan.data) end
	rules.check_capacity("the room", stage.room.capacity)
	ticks.update_rules()
	if not stage.closing then
		is_open = true
		ticks.start(rate)
	end
	return stage.room.capacity
end

---@param name string
---@param data string encoded
---@return any
local function call(name, data)
	local calls = stage.game.calls or {}
	if not calls[name] then
		error(('the room "%s" has no call "%s"%s'):format(stage.room.kind, name, suggest(name, calls)), 0)
	end
	local result = calls[name](stage.room, values.decode(data))
	stage.publish()
	return result
end

local command = { join = seats.join, presence = seats.presence }
-- From other nodes.
command.input, command.roam, command.grant = inputs.from_afar, seats.roam, homes.grant

---@param directory integer
---@param plan string encoded
function command.open(directory, plan)
	local _ <close> = stage.work()
	stage.directory = directory
	local ok, result = outcome.of(open, values.decode(plan))
	if not ok and not stage.closing then skynet.fork(wind_up, "crashed") end
	return ok, result
end

function command.call(name, data)
	local _ <close> = stage.work()
	return outcome.of(call, name, data)
end

function command.leave(player, patience, join)
	return outcome.of(departures.leave, player, patience, join)
end

function command.await_departure(player)
	return outcome.of(departures.await, player)
end

function command.reclaim(player, node)
	return outcome.of(seats.reclaim, player, node)
end

function command.stats()
	return outcome.of(ticks.stats)
end

function command.close(reason, patience)
	return outcome.of(departures.close, reason, patience)
end

serving.start(inputs.from_here)
skynet.info_func(function() return is_open and ticks.stats() or nil end)
service.start { commands = command }
