-- A player's stay in an agent, as jobs in its queue: the load, the hooks, its mail and the last save.
local skynet = require "skynet"
local Record = require "skyloom.internal.players.record"
local Seat = require "skyloom.internal.players.slot"
local config = require "skyloom.internal.api.config"
local groups = require "skyloom.internal.gateway.groups"
local logger = require "skyloom.internal.api.logger"
local mailbox = require "skyloom.internal.players.mailbox"
local players = require "skyloom.internal.players.player"
local rounds = require "skyloom.internal.players.autosave"
local router = require "skyloom.internal.gateway.router"
local services = require "skyloom.internal.api.services"
local stuck = require "skyloom.internal.players.stuck"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"

local seats = Seat.all

-- Well above what a call to another node or to a payment provider takes to give up.
local STUCK_TIMEOUT = 60

---@alias skyloom.Respond fun(ok: boolean, ...: any)

-- Once `stopping` is set, no player is loaded and no command or letter begins.
local stay = { stopping = false }

---@type skyloom.AgentOptions
local game
---@type number, number by `time.now`, when the shutdown began and when the node gives up on it
local stopped_at, stop_deadline

---@param options skyloom.AgentOptions read at each use, so that a change to it takes effect
function stay.configure(options)
	game = options
end

function stay.begin_stop()
	stay.stopping, stopped_at = true, time.now()
	stop_deadline = stopped_at + config.seconds("shutdown_timeout", 30, 0.1, 86400)
end

---@param seat skyloom.Seat
---@param name "on_login"|"on_logout"
local function run_hook(seat, name)
	if not game[name] then return end
	seat:begin_doing(name)
	local ok, failure = xpcall(game[name], logger.traceback, seat.player)
	seat:end_doing()
	if not ok then logger.error(("%s failed for player %d: %s"):format(name, seat.id, failure)) end
end

---@return boolean
local function is_stopping()
	return stay.stopping
end

---After a cut, each further letter could hold up the same job for as long again.
---@type skyloom.Job
local function read_mail(seat)
	seat.mail = seat.was_cut and "owed" or nil
	if seat.arrived and not stay.stopping and not seat.was_cut then mailbox.read(seat, game, is_stopping) end
end

---@param id integer
function stay.check_mail(id)
	local seat = seats[id]
	if not seat or seat.mail == "queued" then return end
	seat.mail = "queued"
	seat:run(read_mail)
end

---A room's `on_leave` comes before `on_logout`, and so before the next login. In a shutdown, rooms have had their time.
---@param id integer
local function await_rooms(id)
	local directory = not stay.stopping and services.resolve "skyloom.rooms"
	if directory then pcall(skynet.call, directory, "lua", "await_departures", id) end
end

---@type skyloom.Job
local function depart(seat)
	if seat.arrived then
		seat.arrived = nil
		seat:autosave() -- in case the hook never returns
		await_rooms(seat.id)
		-- It would undo what `on_login` has done on the player's new node.
		if not seat.record.lost then run_hook(seat, "on_logout") end
	end
	groups.leave_all(seat.id)
end

---Does what was to follow the game's code in a job that has been ended.
---@type skyloom.Job
local function carry_on(seat)
	if seat.arrived then seat.mail = seat.mail or "owed" else depart(seat) end
end

---In a shutdown, game code gets half of the time that is left, and `on_logout` and the save get the rest.
---@param seat skyloom.Seat
function stay.check_stuck(seat)
	if not seat.doing then return end
	local timeout = game.stuck_timeout or STUCK_TIMEOUT
	if stay.stopping then
		timeout = math.min(timeout, (math.max(seat.since, stopped_at) + stop_deadline) / 2 - seat.since)
	end
	if stuck.check(seat, timeout) then seat:restart(carry_on) end
end

---Queues a job that a stuck one cannot hold up for ever.
---@param seat skyloom.Seat
---@param job skyloom.Job
---@param argument any
function stay.press(seat, job, argument)
	seat:run(seat:urge(job), argument)
	stay.check_stuck(seat)
end

---@param seat skyloom.Seat
---@param activity integer
local function visit(seat, activity)
	stay.check_stuck(seat)
	if seat.mail == "owed" then skynet.fork(stay.check_mail, seat.id) end
	seat:visit(activity)
	-- A player whose logout could not be saved has stayed in memory for this.
	if not seat.busy and seat.holds == 0 and (seat.record:is_stored() or seat.record.lost) then
		seat:unload()
		seats[seat.id] = nil
	end
end

---Raises at a fault in the state or in an upgrade.
---@param seat skyloom.Seat
---@return string? trouble what may well pass by itself
local function load(seat)
	local record, state = Record.load(seat.id, game.upgrades or {})
	if not record then return state end
	state = state or {}
	for key, value in pairs(values.decode(Record.encode(game.state or {}))) do
		if state[key] == nil then state[key] = value end
	end
	if not router.claim(seat.id, record.epoch) then return "it has been loaded elsewhere" end
	seat.record, seat.player = record, players.new(seat, state)
	rounds.add(seat, visit)
end

---@param seat skyloom.Seat
---@param respond skyloom.Respond
function stay.take_hold(seat, respond)
	if not seat.record and not stay.stopping then
		local ok, failure = pcall(load, seat)
		local tell = ok and logger.warn or logger.error
		if failure then tell(("cannot load player %d: %s"):format(seat.id, failure)) end
	end
	local held = seat.record ~= nil and not seat.record.lost and not stay.stopping
	if not held then seat.holds = seat.holds - 1 end
	respond(true, held)
end

---@param seat skyloom.Seat
function stay.arrive(seat)
	if not seat.record or stay.stopping then return end
	if not seat.arrived then
		seat.arrived = true
		run_hook(seat, "on_login")
	end
	if seat.mail ~= "queued" then read_mail(seat) end
	-- A node that had not heard of this login yet has announced its letters to nobody.
	if router.may_miss_mail then seat.mail = seat.mail or "owed" end
end

---Saves a player that has departed, and unloads it unless there is a snapshot that may yet be stored.
---@param seat skyloom.Seat
---@return boolean saved
function stay.put_away(seat)
	seat.leaving = true
	local storable = seat:snapshot()
	local stored = seat:commit()
	if stored or seat.record.lost then seat:unload() end
	seat.leaving = nil
	return storable and stored
end

---Runs `on_logout`. The save is a job of its own, which comes next even if this one is ended in that hook.
---@param seat skyloom.Seat
---@param report fun(saved: boolean)
function stay.leave(seat, report)
	seat.leaving = true
	seat:run_next(seat:urge(function() report(stay.put_away(seat)) end))
	depart(seat)
end

---@param seat skyloom.Seat
---@param respond? skyloom.Respond is told whether the player has been saved, and if not, whether it may yet be
function stay.release(seat, respond)
	local function report(saved)
		if respond then respond(true, saved, seat.record ~= nil) end
	end
	seat.holds = seat.holds - 1
	if not seat.record then return report(not stay.stopping) end
	if seat.holds == 0 then return stay.leave(seat, report) end
	if respond then report(seat:snapshot() and seat:commit()) end
end

return stay
