-- The agent service. It turns the requests of clients and the gateway into jobs in each player's queue (slot.lua).
local skynet = require "skynet"
local Record = require "skyloom.internal.players.record"
local Slot = require "skyloom.internal.players.slot"
local arguments = require "skyloom.internal.gateway.arguments"
local db_service = require "skyloom.internal.db.db_service"
local dispatch = require "skyloom.internal.kit.dispatch"
local lifecycle = require "skyloom.internal.players.lifecycle"
local requests = require "skyloom.internal.gateway.requests"
local serving = require "skyloom.internal.gateway.serving"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"

local RETRY_DELAY = 0.2
-- A mail notice is delayed by one step for each so many failed letters.
local FAILED_LETTERS_PER_STEP, NOTICE_STEP = 100, 0.001

local agent = {}

---@type skyloom.AgentOptions read at each use, so that a change to it takes effect
local game
---@type { left: integer, unsaved: integer, respond: skyloom.Respond? } counts players
local shutdown = { left = 0, unsaved = 0 }
local slots = Slot.all

---@param request integer
---@param slot skyloom.Slot
local function run_command(request, _, slot)
	if lifecycle.stopping or not slot.logged_in or slot.kick_job or slot.was_killed then
		return requests.refuse(request, "unavailable", "the login is ending")
	end
	local name, args = requests.open(request)
	local command = game.commands[name]
	if type(command) ~= "function" then
		return requests.refuse(request, "unknown_command", ('there is no command "%s"'):format(name))
	end
	if game.arguments then args = arguments.validate(args, game.arguments[name]) end
	slot:begin_command(command, name, request)
	requests.reply(request, (command(slot.player, args)))
end

---@type skyloom.Job
local function serve(slot, request) return serving.run(run_command, request, slot.id, slot) end

local function report_if_stopped()
	if shutdown.left == 0 and shutdown.respond then shutdown.respond(true, shutdown.unsaved) end
end

---@type skyloom.Job
local function stop(slot)
	local deadline = time.now() + db_service.timeout()
	local function finish(saved)
		while slot.record and time.now() < deadline do
			time.sleep(RETRY_DELAY)
			saved = lifecycle.last_save(slot)
		end
		shutdown.left = shutdown.left - 1
		if not saved then shutdown.unsaved = shutdown.unsaved + 1 end
		report_if_stopped()
	end
	if slot.record then lifecycle.log_out(slot, finish) else finish(true) end
end

---Each read of the mail must skip the failed letters, so the more there are, the more notices share one read.
---@param slot skyloom.Slot
local function on_mail(slot)
	if slot.mail_delayed then return end
	local steps = (slot.failed_letters or 0) // FAILED_LETTERS_PER_STEP
	if steps > 0 then
		slot.mail_delayed = true
		time.sleep(steps * NOTICE_STEP)
		slot.mail_delayed = nil
	end
	lifecycle.check_mail(slot.id)
end

-- The commands for the gateway, the db service, the cluster and the admin port.
local command = {}

---@param ids integer[] players, of any agent, who have new letters
function command.mail(ids)
	for _, id in ipairs(ids) do
		if slots[id] then skynet.fork(on_mail, slots[id]) end
	end
end

---Notices of letters may have been lost.
function command.recheck_mail()
	for _, slot in pairs(slots) do
		slot.mail = slot.mail or "due"
	end
end

---Another node has loaded the player without asking, which it does when it cannot reach this one.
function command.superseded(id, epoch)
	local record = slots[id] and slots[id].record
	if not record or record.epoch > epoch then return end
	record.lost = true
	skynet.send("skyloom.gateway", "lua", "evict", id, {})
end

function command.role() return "agent" end

---Loads the player if need be, and replies whether the caller holds it.
function command.hold(id)
	local slot = Slot.of(id)
	slot.holds = slot.holds + 1
	if slot.record and not slot.leaving then
		lifecycle.hold(slot, skynet.response()) -- a takeover does not wait for the command that is running
	else
		slot:run(lifecycle.hold, skynet.response())
	end
end

---Returns the player's state as text, without waiting for a running command.
function command.show(id)
	local player = slots[id] and slots[id].player
	return player and require "skyloom.internal.kit.show"(player.state)
end

---Returns the encoded state at once, for the caller to sort and page. A state that cannot be encoded is paged here.
function command.show_part(id, path, from)
	local player = slots[id] and slots[id].player
	if not player then return end
	local is_storable, bytes = pcall(Record.encode, player.state)
	if is_storable then return bytes end
	return nil, pcall(require "skyloom.internal.players.state_part", player.state, path, from)
end

---Runs `on_login` if it has not run, and reads the mail.
function command.log_in(id)
	Slot.of(id):run(lifecycle.log_in)
end

---Replies after the jobs that are already queued.
function command.catch_up(id)
	lifecycle.run_urgent(Slot.of(id), function(_, respond) respond(true) end, skynet.response())
end

function command.release(id)
	if slots[id] and not lifecycle.stopping then lifecycle.run_urgent(slots[id], lifecycle.release) end
end

---As `release`, but the requests that are waiting do not run.
function command.kick(id)
	local slot = slots[id]
	if not slot or lifecycle.stopping then return end
	local function kick_job()
		if slot.kick_job == kick_job then slot.kick_job = nil end
		lifecycle.release(slot)
	end
	slot.kick_job = kick_job
	lifecycle.run_urgent(slot, kick_job)
end

---Replies after the player's jobs and, if no login holds it, after one more attempt to save it.
function command.unload(id)
	lifecycle.run_urgent(Slot.of(id), function(slot, respond)
		if slot.record and slot.holds == 0 then return lifecycle.log_out(slot, function() respond(true) end) end
		respond(true)
	end, skynet.response())
end

function command.log_out(id)
	lifecycle.run_urgent(Slot.of(id), lifecycle.release, skynet.response())
end

function command.stop()
	lifecycle.begin_stop()
	for id, slot in pairs(slots) do
		if slot.busy then slot:flush() end
		shutdown.left = shutdown.left + 1
		skynet.fork(function() lifecycle.run_urgent(Slot.of(id), stop) end)
	end
	-- Autosave checks too seldom for a short `shutdown_timeout`.
	while shutdown.left > 0 do
		time.sleep(RETRY_DELAY)
		for _, slot in pairs(slots) do
			lifecycle.check_stuck(slot)
		end
	end
end

function command.await_stop()
	shutdown.respond = skynet.response()
	report_if_stopped()
end

---@type table<any, true> the fields of `state` that every loaded player has been given
local defaulted = {}

---@return table added the defaults that are new since the last call
local function take_new_defaults()
	local added = {}
	for key, value in pairs(game.state or {}) do
		if not defaulted[key] then defaulted[key], added[key] = true, value end
	end
	return added
end

---@type skyloom.Job
local function apply_reload(slot, defaults)
	if not slot.record then return end
	local player, upgrades = slot.player --[[@as skyloom.Player]], game.upgrades or {}
	-- Upgrade a copy, so that a failure leaves the state as it was.
	if slot.record.version < #upgrades then
		player.state = slot.record:upgrade(values.decode(Record.encode(player.state)), upgrades)
	end
	for key, value in pairs(values.decode(defaults)) do
		if player.state[key] == nil then player.state[key] = value end
	end
	slot.needs_save = true
end

---Applies the upgrades and defaults that a reload has added to the loaded players, before their next command.
function agent.__reload()
	if not game then return end
	local added = take_new_defaults()
	local defaults = Record.encode(added)
	for id, slot in pairs(slots) do
		if next(added) ~= nil or not slot.record or slot.record.version < #(game.upgrades or {}) then
			skynet.fork(function() Slot.of(id):run_next(apply_reload, defaults) end)
		end
	end
end

---@param options skyloom.AgentOptions
function agent.start(options)
	if game then error("agent.start has been called already in this service", 3) end
	game = options
	lifecycle.configure(options)
	take_new_defaults()
	db_service.watch_mail()
	require("skyloom.internal.api.services").limit_handlers()

	serving.start(function(request, id)
		local slot = slots[id] or Slot.of(id)
		slot:run(serve, request)
	end)

	dispatch(function(name)
		return command[name] or error(('an agent has no command "%s" (reach a player by mail)'):format(name))
	end)
	skynet.info_func(function()
		local count = 0
		for _ in pairs(slots) do
			count = count + 1
		end
		return { players = count }
	end)
	skynet.start(function() end)
end

return agent
