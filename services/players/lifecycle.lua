-- The jobs that load a player, run its hooks, read its mail, and finally save and unload it.
local skynet = require "skynet"
local Player = require "skyloom.internal.players.player"
local Record = require "skyloom.internal.players.record"
local Slot = require "skyloom.internal.players.slot"
local autosave = require "skyloom.internal.players.autosave"
local config = require "skyloom.internal.api.config"
local groups = require "skyloom.internal.gateway.groups"
local logger = require "skyloom.internal.api.logger"
local mail = require "skyloom.internal.players.mail"
local router = require "skyloom.internal.gateway.router"
local services = require "skyloom.internal.api.services"
local stuck = require "skyloom.internal.players.stuck"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"

local slots = Slot.all

-- Well above the timeout of a call to another node or a payment provider.
local STUCK_TIMEOUT = 60

---@alias skyloom.Respond fun(ok: boolean, ...: any)

-- Once `stopping` is set, no player is loaded and no command or letter begins.
local lifecycle = { stopping = false }

---@type skyloom.AgentOptions
local game
---@type number, number by `time.now`, when the shutdown began and when the node gives up on it
local stopped_at, stop_deadline

---@param options skyloom.AgentOptions read at each use, so that a change to it takes effect
function lifecycle.configure(options)
	game = options
end

function lifecycle.begin_stop()
	lifecycle.stopping, stopped_at = true, time.now()
	stop_deadline = stopped_at + config.seconds("shutdown_timeout", 30, 0.1, 86400)
end

---@param slot skyloom.Slot
---@param name "on_login"|"on_logout"
local function run_hook(slot, name)
	if not game[name] then return end
	slot:begin_handler(name)
	local ok, failure = xpcall(game[name], logger.traceback, slot.player)
	slot:end_handler()
	if not ok then logger.error(("%s failed for player %d: %s"):format(name, slot.id, failure)) end
end

---@return boolean
local function is_stopping()
	return lifecycle.stopping
end

---Reads nothing after a kill, since each further letter could block the urgent job for another timeout.
---@type skyloom.Job
local function read_mail(slot)
	slot.mail = slot.was_killed and "due" or nil
	if slot.logged_in and not lifecycle.stopping and not slot.was_killed then mail.read(slot, game, is_stopping) end
end

---@param id integer
function lifecycle.check_mail(id)
	local slot = slots[id]
	if not slot or slot.mail == "queued" then return end
	slot.mail = "queued"
	slot:run(read_mail)
end

---A room's `on_leave` comes before `on_logout`, and so before the next login. A shutdown has waited for rooms already.
---@param id integer
local function await_rooms(id)
	local directory = not lifecycle.stopping and services.resolve "skyloom.rooms"
	if directory then pcall(skynet.call, directory, "lua", "await_departures", id) end
end

---@type skyloom.Job
local function run_logout(slot)
	if slot.logged_in then
		slot.logged_in = nil
		slot:autosave() -- in case the hook never returns
		await_rooms(slot.id)
		-- If another node has the player, the hook would undo what `on_login` has done there.
		if not slot.record.lost then run_hook(slot, "on_logout") end
	end
	groups.leave_all(slot.id)
end

---Finishes a job whose handler has been killed.
---@type skyloom.Job
local function after_kill(slot)
	if slot.logged_in then slot.mail = slot.mail or "due" else run_logout(slot) end
end

---In a shutdown, game code gets half of the time that is left, and `on_logout` and the save get the rest.
---@param slot skyloom.Slot
function lifecycle.check_stuck(slot)
	if not slot.handler then return end
	local timeout = game.stuck_timeout or STUCK_TIMEOUT
	if lifecycle.stopping then
		timeout = math.min(timeout, (math.max(slot.began_at, stopped_at) + stop_deadline) / 2 - slot.began_at)
	end
	if stuck.check(slot, timeout) then slot:restart(after_kill) end
end

---Queues a job, and kills a handler that blocks it past `stuck_timeout`.
---@param slot skyloom.Slot
---@param job skyloom.Job
---@param argument any
function lifecycle.run_urgent(slot, job, argument)
	slot:run(slot:mark_urgent(job), argument)
	lifecycle.check_stuck(slot)
end

---@param slot skyloom.Slot
---@param activity integer
local function visit(slot, activity)
	lifecycle.check_stuck(slot)
	if slot.mail == "due" then skynet.fork(lifecycle.check_mail, slot.id) end
	slot:visit(activity)
	-- A player whose last save failed is kept in memory until it succeeds.
	if not slot.busy and slot.holds == 0 and (slot.record:is_stored() or slot.record.lost) then
		slot:unload()
		slots[slot.id] = nil
	end
end

---Raises at a fault in the state or in an upgrade.
---@param slot skyloom.Slot
---@return string? failure one that is probably temporary
local function load(slot)
	local record, state = Record.load(slot.id, game.upgrades or {})
	if not record then return state end
	state = state or {}
	for key, value in pairs(values.decode(Record.encode(game.state or {}))) do
		if state[key] == nil then state[key] = value end
	end
	if not router.claim(slot.id, record.epoch) then return "it has been loaded elsewhere" end
	slot.record, slot.player = record, Player.new(slot, state)
	autosave.add(slot, visit)
end

---@param slot skyloom.Slot
---@param respond skyloom.Respond
function lifecycle.hold(slot, respond)
	if not slot.record and not lifecycle.stopping then
		local ok, failure = pcall(load, slot)
		local log = ok and logger.warn or logger.error
		if failure then log(("cannot load player %d: %s"):format(slot.id, failure)) end
	end
	local held = slot.record ~= nil and not slot.record.lost and not lifecycle.stopping
	if not held then slot.holds = slot.holds - 1 end
	respond(true, held)
end

---@param slot skyloom.Slot
function lifecycle.log_in(slot)
	if not slot.record or lifecycle.stopping then return end
	if not slot.logged_in then
		slot.logged_in = true
		run_hook(slot, "on_login")
	end
	if slot.mail ~= "queued" then read_mail(slot) end
	-- A node that had not yet heard of this login could not announce its letters.
	if router.may_miss_mail then slot.mail = slot.mail or "due" end
end

---Saves a player that has logged out, and unloads it unless a snapshot may yet be stored.
---@param slot skyloom.Slot
---@return boolean saved
function lifecycle.last_save(slot)
	slot.leaving = true
	local storable = slot:snapshot()
	local stored = slot:commit()
	if stored or slot.record.lost then slot:unload() end
	slot.leaving = nil
	return storable and stored
end

---Runs `on_logout`. The save is a job of its own, so that it runs next even if the hook is killed.
---@param slot skyloom.Slot
---@param report fun(saved: boolean)
function lifecycle.log_out(slot, report)
	slot.leaving = true
	slot:run_next(slot:mark_urgent(function() report(lifecycle.last_save(slot)) end))
	run_logout(slot)
end

---@param slot skyloom.Slot
---@param respond? skyloom.Respond gets whether the player was saved, and if not, whether it may yet be
function lifecycle.release(slot, respond)
	local function report(saved)
		if respond then respond(true, saved, slot.record ~= nil) end
	end
	slot.holds = slot.holds - 1
	if not slot.record then return report(not lifecycle.stopping) end
	if slot.holds == 0 then return lifecycle.log_out(slot, report) end
	if respond then report(slot:snapshot() and slot:commit()) end
end

return lifecycle
