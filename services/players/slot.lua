-- One player's slot in an agent: a queue whose jobs run one at a time.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local logger = require "skyloom.internal.api.logger"

---@alias skyloom.Job fun(slot: skyloom.Slot, argument: any)

---@class skyloom.Slot
---@field id integer
---@field holds integer how many logins have this player, or are about to
---@field busy boolean a job is running
---@field waiting skyloom.Queue|false of `{ job, argument }`
---@field urgent? integer how many of those are urgent
---@field was_killed? boolean a unit was killed, and the urgent jobs that it blocked have yet to run
---@field kick_job? skyloom.Job the last queued job that ends a kicked login
---@field player? skyloom.Player while it is loaded
---@field record? skyloom.Record likewise
---@field journal skyloom.internal.Journal likewise
---@field logged_in? boolean `on_login` has run, and `on_logout` has not
---@field is_disconnected? boolean `on_disconnect` has run, and `on_reconnect` has not
---@field leaving? boolean the player is being logged out
---@field is_closed? boolean it has been, and its state is final
---@field unit skyloom.Unit|false the one that is running
---@field posts skyloom.Posts|false since the last commit
---@field outputs skyloom.Output[]|false likewise
---@field held skyloom.Output|false the first of the outputs at the gate
---@field last_held? skyloom.Output|false
---@field wanted? integer the revision that is to be stored at once
---@field is_flushing? boolean a fork sees to that
---@field last_failure? string why the last save failed
---@field mailbox? skyloom.Mailbox
local Slot = {}
Slot.__index = Slot

---@type table<integer, skyloom.Slot> by id, those that are loaded or have a job
local slots = {}
Slot.all = slots

---@param id integer
---@return skyloom.Slot
function Slot.of(id)
	local slot = slots[id]
	if not slot then
		-- A field that is false is quicker to read than one that is missing.
		---@diagnostic disable-next-line: missing-fields -- it gets a journal when it is loaded
		slot = {
			id = id,
			holds = 0,
			busy = false,
			waiting = false,
			unit = false,
			posts = false,
			outputs = false,
			held = false,
		}
		setmetatable(slot, Slot)
		slots[id] = slot
	end
	return slot
end

---@param slot skyloom.Slot
---@param failure any
local function log_failure(slot, failure) logger.error(("player %d: %s"):format(slot.id, failure)) end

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
		local ok, failure = xpcall(job, logger.traceback, self, argument)
		-- Running out of memory here must not leave the slot busy for good.
		if not ok then pcall(log_failure, self, failure) end
		local waiting = self.waiting
		if not waiting then break end
		local entry = waiting:pop()
		job, argument = entry[1], entry[2]
		if not waiting:peek() then self.waiting = false end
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
	self.was_killed = true
	skynet.fork(function()
		self.busy = false
		self:run(job)
	end)
end

return Slot
