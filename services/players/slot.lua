-- One player's slot in an agent: a queue whose jobs run one at a time, and the saves between them.
local skynet = require "skynet"
local Player = require "skyloom.internal.players.player"
local Queue = require "skyloom.internal.kit.queue"
local Record = require "skyloom.internal.players.record"
local logger = require "skyloom.internal.api.logger"
local router = require "skyloom.internal.gateway.router"
local time = require "skyloom.internal.kit.time"

local stat, clock, running = skynet.stat, time.now, coroutine.running

-- A command that has run this often without ever waiting is trusted not to wait.
local RUNS_TO_BE_TRUSTED = 100

---@alias skyloom.Job fun(slot: skyloom.Slot, argument: any)

---@class skyloom.Slot
---@field id integer
---@field holds integer how many logins have this player, or are about to
---@field busy boolean a job is running
---@field waiting? skyloom.Queue of `{ job, argument }`
---@field urgent? integer how many of those are urgent
---@field handler? string the name of the command, hook or mail handler that is running
---@field thread? thread its coroutine
---@field began_at? number when it began, by `time.now`
---@field request? integer its request, if it is a command
---@field warned_for? number the `began_at` of the last one logged as stuck
---@field was_killed? boolean a handler was killed, and the urgent jobs that it blocked have yet to run
---@field needs_save? boolean take a snapshot when the job ends
---@field player? skyloom.Player while it is loaded
---@field record? skyloom.Record likewise
---@field logged_in? boolean `on_login` has run, and `on_logout` has not
---@field leaving? boolean the player is being logged out
---@field kick_job? skyloom.Job the last queued job that ends a kicked login
---@field delivery? skyloom.Delivery while a mail handler runs
---@field command? function the one that is running, until it saves
---@field message_count? integer the agent's count of messages when that began
---@field mail? "queued"|"due" a read of the letters is queued, or autosave must queue one
---@field failed_letters? integer how many this load has kept for the next login
---@field mail_delayed? boolean a mail notice is waiting to be merged with later ones
---@field in_autosave? boolean
---@field saved_activity? integer the `activity` of the last visit that took a snapshot
---@field last_failure? string the last save failure that was logged
local Slot = {}
Slot.__index = Slot

---@type table<integer, skyloom.Slot> by id, those that are loaded or have a job
local slots = {}
Slot.all = slots

---@type table<function, number> by command; minus infinity once it has waited
local waitless_runs = setmetatable({}, { __mode = "k" })

---@param id integer
---@return skyloom.Slot
function Slot.of(id)
	local slot = slots[id]
	if not slot then
		slot = setmetatable({ id = id, holds = 0, busy = false }, Slot)
		slots[id] = slot
	end
	return slot
end

---@param slot skyloom.Slot
---@param ok boolean
---@param failure any
local function end_job(slot, ok, failure)
	slot.handler, slot.thread, slot.request = nil, nil, nil
	if slot.command then slot:note_waits() end
	if not ok then logger.error(("player %d: %s"):format(slot.id, failure)) end
	if slot.needs_save then slot:autosave() end
end

---Queues `job` if another is running. Otherwise runs it in this coroutine, and then any that were queued meanwhile.
---@param job skyloom.Job
---@param argument any
function Slot:run(job, argument)
	if self.busy then
		local waiting = self.waiting or Queue.new()
		waiting:push { job, argument }
		self.waiting = waiting
		return
	end
	self.busy = true
	while true do
		-- Running out of memory here must not leave the slot busy for good.
		local ok, failure = pcall(end_job, self, xpcall(job, logger.traceback, self, argument))
		if not ok then pcall(logger.error, "cannot end a job of player", self.id, failure) end
		local waiting = self.waiting
		if not waiting then break end
		local entry = waiting:pop()
		job, argument = entry[1], entry[2]
		if not waiting:peek() then self.waiting = nil end
	end
	self.busy = false
	if not self.record then slots[self.id] = nil end
end

---As `run`, but ahead of the jobs that are waiting.
---@param job skyloom.Job
---@param argument any
function Slot:run_next(job, argument)
	if not self.waiting then return self:run(job, argument) end
	self.waiting:push_front { job, argument }
end

---Marks a job urgent: a handler that blocks it is killed after `stuck_timeout`. Queue the result at once.
---@param job skyloom.Job
---@return skyloom.Job
function Slot:mark_urgent(job)
	self.urgent = (self.urgent or 0) + 1
	return function(_, argument)
		self.urgent = self.urgent > 1 and self.urgent - 1 or nil
		self.was_killed = self.urgent and self.was_killed
		return job(self, argument)
	end
end

---Continues with `job` and then the queue, after the running job's coroutine has been killed.
---@param job skyloom.Job
function Slot:restart(job)
	self.was_killed, self.needs_save = true, true
	end_job(self, true)
	skynet.fork(function()
		self.busy = false
		self:run(job)
	end)
end

---Notes that game code runs in this coroutine, until `end_handler` or the end of the job.
---@param name string
function Slot:begin_handler(name)
	self.handler, self.thread, self.began_at = name, running(), clock()
end

function Slot:end_handler()
	self.handler, self.thread = nil, nil
end

---The state cannot be saved while a command waits half done, so it is encoded first. That costs as much as the state
---is large, so it is skipped for a command that has run `RUNS_TO_BE_TRUSTED` times without waiting.
---@param command function about to run
---@param name string
---@param request integer
function Slot:begin_command(command, name, request)
	if (waitless_runs[command] or 0) < RUNS_TO_BE_TRUSTED then self:snapshot() end
	self.command, self.message_count, self.request = command, stat "message", request
	self:begin_handler(name)
end

---Notes whether the command has waited. Call it when it ends or saves: waits after a save do not count.
function Slot:note_waits()
	local command = assert(self.command)
	self.command = nil
	waitless_runs[command] = stat "message" == self.message_count and (waitless_runs[command] or 0) + 1 or -math.huge
end

---A save is tried every few seconds, so the same failure is logged once.
---@private
---@param failure string?
---@param log fun(line: string)
function Slot:report(failure, log)
	if failure and failure ~= self.last_failure then log(("cannot save player %d: %s"):format(self.id, failure)) end
	self.last_failure = failure
end

---Call it only between jobs, or from a job outside game code. It never yields.
---@return boolean ok false if the state cannot be stored
function Slot:snapshot()
	local ok, state = pcall(Record.encode, self.player.state, self.record.state)
	if ok then
		self.record:snapshot(state)
	else
		self:report(state, logger.error)
	end
	return ok
end

---Waits until the snapshots so far are stored.
---@param record? skyloom.Record
---@return boolean ok
function Slot:commit(record)
	record = record or self.record --[[@as skyloom.Record]]
	if record:is_stored() then return true end
	local was_lost = record.lost
	local ok, failure = record:commit()
	self:report(failure, logger.warn)
	if record.lost and not was_lost then skynet.send("skyloom.gateway", "lua", "evict", self.id) end
	return ok
end

---Stores the snapshots so far, while the player's jobs continue. It never yields.
function Slot:flush()
	local record = self.record
	if record and not record.lost and not record:is_stored() then skynet.fork(self.commit, self, record) end
end

function Slot:autosave()
	self.needs_save = nil
	if self.record and not self.record.lost then self:snapshot() end
	self:flush()
end

---Called at each autosave interval. It never yields.
---@param activity integer unchanged while no game code runs in this agent
function Slot:visit(activity)
	if self.busy then
		self.needs_save = true
	elseif self.saved_activity ~= activity then
		self.saved_activity = activity
		return self:autosave()
	end
	self:flush()
end

local function nothing() end

---@param posts (integer|string)[]
function Slot:post(posts)
	(self.delivery or self.record):post(posts)
	if not self.needs_save and not self.busy then
		skynet.fork(function()
			Slot.of(self.id):run(nothing)
		end)
	end
	self.needs_save = true
end

function Slot:unload()
	router.release(self.id)
	Player.detach(self.player)
	self.player, self.record, self.last_failure, self.failed_letters = nil, nil, nil, nil
end

return Slot
