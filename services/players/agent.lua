-- The agent service: what the gateway and the clients ask of it, as jobs in each player's queue.
local skynet = require "skynet"
local Record = require "skyloom.internal.players.record"
local Seat = require "skyloom.internal.players.slot"
local arguments = require "skyloom.internal.gateway.arguments"
local db_service = require "skyloom.internal.db.db_service"
local dispatch = require "skyloom.internal.kit.dispatch"
local requests = require "skyloom.internal.gateway.requests"
local serving = require "skyloom.internal.gateway.serving"
local stay = require "skyloom.internal.players.lifecycle"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"

local PAUSE_BETWEEN_SAVES = 0.2
-- A notice of mail waits one step longer for each so many failed letters.
local FAILED_LETTERS_PER_STEP, NOTICE_STEP = 100, 0.001

local host = {}

---@type skyloom.AgentOptions read at each use, so that a change to it takes effect
local game
---@type { left: integer, unsaved: integer, respond: skyloom.Respond? } counts players
local shutdown = { left = 0, unsaved = 0 }
local seats = Seat.all

---@param request integer
---@param seat skyloom.Seat
local function run_command(request, _, seat)
	if stay.stopping or not seat.arrived or seat.expulsion or seat.was_cut then
		return requests.refuse(request, "unavailable", "the login is ending")
	end
	local name, args = requests.open(request)
	local command = game.commands[name]
	if type(command) ~= "function" then
		return requests.refuse(request, "unknown_command", ('there is no command "%s"'):format(name))
	end
	if game.arguments then args = arguments.hold(args, game.arguments[name]) end
	seat:begin_command(command, name, request)
	requests.reply(request, (command(seat.player, args)))
end

---@type skyloom.Job
local function serve(seat, request) return serving.run(run_command, request, seat.id, seat) end

local function report_if_stopped()
	if shutdown.left == 0 and shutdown.respond then shutdown.respond(true, shutdown.unsaved) end
end

---@type skyloom.Job
local function stop(seat)
	local deadline = time.now() + db_service.timeout()
	local function finish(saved)
		while seat.record and time.now() < deadline do
			time.sleep(PAUSE_BETWEEN_SAVES)
			saved = stay.put_away(seat)
		end
		shutdown.left = shutdown.left - 1
		if not saved then shutdown.unsaved = shutdown.unsaved + 1 end
		report_if_stopped()
	end
	if seat.record then stay.leave(seat, finish) else finish(true) end
end

---Each look at a mailbox passes over the letters that have failed, so the more there are, the more notices share one.
---@param seat skyloom.Seat
local function notice_mail(seat)
	if seat.is_noticed then return end
	local steps = (seat.failed_letters or 0) // FAILED_LETTERS_PER_STEP
	if steps > 0 then
		seat.is_noticed = true
		time.sleep(steps * NOTICE_STEP)
		seat.is_noticed = nil
	end
	stay.check_mail(seat.id)
end

-- What the gateway, the db service and the cluster ask for.
local command = {}

---@param ids integer[] players, of any agent, who have new letters
function command.mail(ids)
	for _, id in ipairs(ids) do
		if seats[id] then skynet.fork(notice_mail, seats[id]) end
	end
end

---Notices of letters may have been lost.
function command.recheck_mail()
	for _, seat in pairs(seats) do
		seat.mail = seat.mail or "owed"
	end
end

---Another node has loaded the player without asking, which it does when it cannot reach this one.
function command.superseded(id, epoch)
	local record = seats[id] and seats[id].record
	if not record or record.epoch > epoch then return end
	record.lost = true
	skynet.send("skyloom.gateway", "lua", "evict", id, {})
end

function command.role() return "agent" end

---Loads the player unless it is live, and answers whether the caller now has a hold on it.
function command.hold(id)
	local seat = Seat.of(id)
	seat.holds = seat.holds + 1
	if seat.record and not seat.leaving then
		stay.take_hold(seat, skynet.response()) -- a takeover does not wait for the command that is running
	else
		seat:run(stay.take_hold, skynet.response())
	end
end

---Answers with the player's state as text, at once, whatever command is running.
function command.show(id)
	local player = seats[id] and seats[id].record and seats[id].player
	return player and require "skyloom.internal.kit.show"(player.state)
end

---Answers at once with the state's bytes, for the caller to sort and page. One that cannot be stored is paged here.
function command.show_part(id, path, from)
	local player = seats[id] and seats[id].record and seats[id].player
	if not player then return end
	local is_storable, bytes = pcall(Record.encode, player.state)
	if is_storable then return bytes end
	return nil, pcall(require "skyloom.internal.players.state_part", player.state, path, from)
end

function command.arrive(id)
	Seat.of(id):run(stay.arrive)
end

function command.catch_up(id)
	stay.press(Seat.of(id), function(_, respond) respond(true) end, skynet.response())
end

function command.release(id)
	if seats[id] and not stay.stopping then stay.press(seats[id], stay.release) end
end

---As `release`, but the requests that wait ahead of it do not run.
function command.expel(id)
	local seat = seats[id]
	if not seat or stay.stopping then return end
	local function expulsion()
		if seat.expulsion == expulsion then seat.expulsion = nil end
		stay.release(seat)
	end
	seat.expulsion = expulsion
	stay.press(seat, expulsion)
end

---Answers behind the player's jobs, and after one more attempt to save it if no login holds it.
function command.unload(id)
	stay.press(Seat.of(id), function(seat, respond)
		if seat.record and seat.holds == 0 then return stay.leave(seat, function() respond(true) end) end
		respond(true)
	end, skynet.response())
end

function command.log_out(id)
	stay.press(Seat.of(id), stay.release, skynet.response())
end

function command.stop()
	stay.begin_stop()
	for id, seat in pairs(seats) do
		if seat.busy then seat:flush() end
		shutdown.left = shutdown.left + 1
		skynet.fork(function() stay.press(Seat.of(id), stop) end)
	end
	-- The rounds come too seldom for a short `shutdown_timeout`.
	while shutdown.left > 0 do
		time.sleep(PAUSE_BETWEEN_SAVES)
		for _, seat in pairs(seats) do
			stay.check_stuck(seat)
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
local function renew(seat, defaults)
	if not seat.record then return end
	local player, upgrades = seat.player --[[@as skyloom.Player]], game.upgrades or {}
	-- On a copy, so that one which fails leaves the state as it was.
	if seat.record.version < #upgrades then
		player.state = seat.record:upgrade(values.decode(Record.encode(player.state)), upgrades)
	end
	for key, value in pairs(values.decode(defaults)) do
		if player.state[key] == nil then player.state[key] = value end
	end
	seat.due = true
end

---Gives the players who are online the upgrades and defaults that a reload has added, before their next command.
function host.__reload()
	if not game then return end
	local added = take_new_defaults()
	local defaults = Record.encode(added)
	for id, seat in pairs(seats) do
		if next(added) ~= nil or not seat.record or seat.record.version < #(game.upgrades or {}) then
			skynet.fork(function() Seat.of(id):run_next(renew, defaults) end)
		end
	end
end

---@param options skyloom.AgentOptions
function host.start(options)
	if game then error("agent.start has been called already in this service", 3) end
	game = options
	stay.configure(options)
	take_new_defaults()
	db_service.watch_mail()

	serving.start(function(request, id)
		local seat = seats[id] or Seat.of(id)
		seat:run(serve, request)
	end)

	dispatch(function(name)
		return command[name] or error(('an agent has no command "%s" (reach a player by mail)'):format(name))
	end)
	skynet.info_func(function()
		local count = 0
		for _ in pairs(seats) do
			count = count + 1
		end
		return { players = count }
	end)
	skynet.start(function() end)
end

return host
