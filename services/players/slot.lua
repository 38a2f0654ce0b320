-- One player's place in an agent: its queue, in which jobs run one at a time, and the saves that fall between them.
local skynet = require "skynet"
local Record = require "skyloom.internal.players.record"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"
local players = require "skyloom.internal.players.player"
local router = require "skyloom.internal.gateway.router"
local time = require "skyloom.internal.kit.time"

local stat, clock, running = skynet.stat, time.now, coroutine.running

-- A command that has ended this often, and never waited, is trusted not to wait.
local RUNS_TO_BE_TRUSTED = 100

---@alias skyloom.Job fun(seat: skyloom.Seat, argument: any)

---@class skyloom.Seat
---@field id integer
---@field holds integer the logins that have this player, or are about to
---@field busy boolean a job is running
---@field waiting? skyloom.Queue of `{ job, argument }`
---@field pressing? integer how many of those end a login or the agent
---@field doing? string the command, hook or mail handler that is running
---@field thread? thread its coroutine
---@field since? number when it began, by `time.now`
---@field request? integer its request, if it is a command
---@field warned_of? number the `since` of the last one that was logged as stuck
---@field was_cut? boolean a job has been ended where it waited, and what it held up has yet to run
---@field due? boolean a snapshot is to be taken when the job ends
---@field player? skyloom.Player while it is loaded
---@field record? skyloom.Record the same
---@field arrived? boolean `on_login` has run, and `on_logout` has not
---@field leaving? boolean the player is being logged out
---@field expulsion? skyloom.Job the last job in the queue that ends a kicked login
---@field delivery? skyloom.Delivery while a mail handler runs
---@field command? function the one that is running, until it saves
---@field began_at? integer the agent's count of messages when that began
---@field mail? "queued"|"owed" a look at the mailbox is in the queue, or has failed
---@field failed_letters? integer how many this load has kept for the next login
---@field is_noticed? boolean a notice of mail is waiting for others to join it
---@field in_rounds? boolean
---@field visited_at? integer what `rounds` passed to the last visit that took a snapshot
---@field complaint? string the last failure to save that was logged
local Seat = {}
Seat.__index = Seat

---@type table<integer, skyloom.Seat> by id, those that are loaded or have a job
local seats = {}
Seat.all = seats

---@type table<function, number> how often each command has ended without waiting; minus infinity once it has waited
local prompt_runs = setmetatable({}, { __mode = "k" })

---@param id integer
---@return skyloom.Seat
function Seat.of(id)
	local seat = seats[id]
	if not seat then
		seat = setmetatable({ id = id, holds = 0, busy = false }, Seat)
		seats[id] = seat
	end
	return seat
end

---@param seat skyloom.Seat
---@param ok boolean
---@param failure any
local function end_job(seat, ok, failure)
	seat.doing, seat.thread, seat.request = nil, nil, nil
	if seat.command then seat:judge_command() end
	if not ok then logger.error(("player %d: %s"):format(seat.id, failure)) end
	if seat.due then seat:autosave() end
end

---Runs `job` in this coroutine, and then the jobs that have come meanwhile; or queues it, if one is running.
---@param job skyloom.Job
---@param argument any
function Seat:run(job, argument)
	if self.busy then
		local waiting = self.waiting or Queue.new()
		waiting:push { job, argument }
		self.waiting = waiting
		return
	end
	self.busy = true
	while true do
		-- Running out of memory here must not leave the seat busy for good.
		local ok, failure = pcall(end_job, self, xpcall(job, logger.traceback, self, argument))
		if not ok then pcall(logger.error, "cannot end a job of player", self.id, failure) end
		local waiting = self.waiting
		if not waiting then break end
		local entry = waiting:pop()
		job, argument = entry[1], entry[2]
		if not waiting:peek() then self.waiting = nil end
	end
	self.busy = false
	if not self.record then seats[self.id] = nil end
end

---As `run`, but ahead of the jobs that are waiting.
---@param job skyloom.Job
---@param argument any
function Seat:run_next(job, argument)
	if not self.waiting then return self:run(job, argument) end
	self.waiting:push_front { job, argument }
end

---Makes a job into one that game code ahead of it cannot hold up for ever. It must be queued next.
---@param job skyloom.Job
---@return skyloom.Job
function Seat:urge(job)
	self.pressing = (self.pressing or 0) + 1
	return function(_, argument)
		self.pressing = self.pressing > 1 and self.pressing - 1 or nil
		self.was_cut = self.pressing and self.was_cut
		return job(self, argument)
	end
end

---Goes on with `job` and then the queue, after the running job's coroutine has been killed.
---@param job skyloom.Job
function Seat:restart(job)
	self.was_cut, self.due = true, true
	end_job(self, true)
	skynet.fork(function()
		self.busy = false
		self:run(job)
	end)
end

---Notes that game code runs in this coroutine, until `end_doing` or the end of the job.
---@param name string
function Seat:begin_doing(name)
	self.doing, self.thread, self.since = name, running(), clock()
end

function Seat:end_doing()
	self.doing, self.thread = nil, nil
end

---No snapshot can be taken while a command waits, so what came before it is put in one first, for `flush`. To do so
---before every command would make each cost as much as the state is large.
---@param command function about to run
---@param name string
---@param request integer
function Seat:begin_command(command, name, request)
	if (prompt_runs[command] or 0) < RUNS_TO_BE_TRUSTED then self:snapshot() end
	self.command, self.began_at, self.request = command, stat "message", request
	self:begin_doing(name)
end

---Call it when the command ends or saves: no later wait holds back what came before it.
function Seat:judge_command()
	local command = assert(self.command)
	self.command = nil
	prompt_runs[command] = stat "message" == self.began_at and (prompt_runs[command] or 0) + 1 or -math.huge
end

---A save is tried every few seconds, so the same failure is logged once.
---@private
---@param failure string?
---@param tell fun(line: string)
function Seat:report(failure, tell)
	if failure and failure ~= self.complaint then tell(("cannot save player %d: %s"):format(self.id, failure)) end
	self.complaint = failure
end

---Only between jobs, or from a job that runs no game code meanwhile. It never yields.
---@return boolean ok false if the state cannot be stored
function Seat:snapshot()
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
function Seat:commit(record)
	record = record or self.record --[[@as skyloom.Record]]
	if record:is_stored() then return true end
	local was_lost = record.lost
	local ok, failure = record:commit()
	self:report(failure, logger.warn)
	if record.lost and not was_lost then skynet.send("skyloom.gateway", "lua", "evict", self.id) end
	return ok
end

---Stores the snapshots so far, while the player's jobs go on. It never yields.
function Seat:flush()
	local record = self.record
	if record and not record.lost and not record:is_stored() then skynet.fork(self.commit, self, record) end
end

---Takes a snapshot, and flushes it.
function Seat:autosave()
	self.due = nil
	if self.record and not self.record.lost then self:snapshot() end
	self:flush()
end

---The turn of this player in a round. It never yields.
---@param activity integer it stays the same for as long as no game code runs in this agent
function Seat:visit(activity)
	if self.busy then
		self.due = true
	elseif self.visited_at ~= activity then
		self.visited_at = activity
		return self:autosave()
	end
	self:flush()
end

local function nothing() end

---@param posts (integer|string)[]
function Seat:post(posts)
	(self.delivery or self.record):post(posts)
	if not self.due and not self.busy then
		skynet.fork(function()
			Seat.of(self.id):run(nothing)
		end)
	end
	self.due = true
end

function Seat:unload()
	router.release(self.id)
	players.retire(self.player)
	self.player, self.record, self.complaint, self.failed_letters = nil, nil, nil, nil
end

return Seat
