-- A unit is a command, a mail handler or a hook of one player. Its effects since its last commit point stand together,
-- or are undone together.
local Latch = require "skyloom.internal.kit.latch"
local Transaction = require "skyloom.internal.players.transaction"
local call_failures = require "skyloom.internal.kit.call_failures"
local effects = require "skyloom.internal.players.effects"
local journal = require "skyloom.internal.vm.journal"
local logger = require "skyloom.internal.api.logger"
local observer = require "skyloom.internal.api.observer"
local refusal = require "skyloom.internal.kit.refusal"
local saves = require "skyloom.internal.players.saves"
local scheduling = require "skyloom.internal.api.scheduling"
local units = require "skyloom.internal.kit.units"
local upkeep = require "skyloom.internal.players.upkeep"

local running, observe, are_pending, trace = units.running, observer.observe, effects.are_pending, refusal.trace
local begin_unit, end_unit = journal.begin_unit, journal.end_unit
local current_thread, setmetatable, xpcall = coroutine.running, setmetatable, xpcall

-- A rerun has the database to itself, so only a unit that waits between a read and a write needs more than two.
local MAX_RUNS = 100

---@class skyloom.Unit
---@field slot skyloom.Slot
---@field kind "command"|"mail"|"hook"
---@field name? string
---@field thread thread
---@field seen_at? number when the upkeep or an urgent job first found it waiting, by `time.now`
---@field is_rerun boolean
---@field request integer|false a command's
---@field is_done boolean its body has found nothing left to commit
---@field letter? integer a mail handler's, until it is consumed
---@field urgency? skyloom.Urgency
---@field has_committed boolean it has passed a commit point, though inside `db.transaction` the commit is put off
---@field is_calling? boolean it waits for a service that may be acting already
---@field was_warned? boolean it has been logged as stuck
---@field transaction? skyloom.Transaction
---@field savepoint? skyloom.Savepoint while it is inside `db.transaction`
---@field owes_commit? boolean it has passed a commit point there
---@field failure? string it is doomed: it fails for this reason, whatever it catches
---@field has_conflict? boolean
---@field decided? skyloom.Latch opens with whether the pending effects were kept
local Unit = {}
Unit.__index = Unit

---@param reason? string
---@param is_conflict? boolean
function Unit:doom(reason, is_conflict)
	if self.failure then return end
	self.failure, self.has_conflict = reason, is_conflict
	self.transaction:roll_back()
end

---@private
function Unit:check_doom()
	if self.failure then error("the handler cannot be committed: " .. self.failure, 0) end
end

---Only the unit's own coroutine may ask.
---@return boolean
function Unit:can_rerun() return not self.has_committed and not observer.has_spawned() end

---@return boolean
function Unit:holds_database() return self.transaction ~= nil and self.transaction.id ~= nil end

---@private
---@param is_kept boolean
function Unit:decide(is_kept)
	local decided = self.decided
	self.decided = nil
	if decided then decided:open(is_kept) end
end

---For a timer or a fork: waits until the effects so far are kept or undone.
---@param seconds number
---@return boolean? is_kept nil after a timeout
function Unit:await(seconds)
	local decided = self.decided or Latch()
	self.decided = decided
	decided:await(seconds)
	return decided.value
end

---A commit point. It waits only if the unit has written to the database, and keeps the locks of one that has read.
---@param urgency? skyloom.Urgency
function Unit:commit(urgency)
	local transaction = self.transaction
	if transaction and not self.savepoint then transaction:check_for_writes() end
	if self.failure then self:check_doom() end
	if self.savepoint then
		-- What has been done cannot be taken back, so the unit must not run again even if this commit never comes.
		self.owes_commit, self.has_committed = true, true
		return
	elseif transaction and transaction.has_written then
		transaction:commit(self.letter)
		self:check_doom()
	elseif self.letter or are_pending(self.slot) then
		effects.commit(self.slot, urgency or self.urgency or "now", self.letter)
	end
	self.letter, self.has_committed = nil, true
	if transaction then transaction:forget_reads() end
	if self.decided then self:decide(true) end
end

---A commit point that also lets go of the database.
---@param urgency? skyloom.Urgency
function Unit:commit_all(urgency)
	local transaction = self.transaction
	if transaction and transaction.id and not self.savepoint then
		transaction:check_for_writes(not self.slot.record.failure)
		if transaction.id and not transaction.has_written then transaction:let_go() end
	end
	return self:commit(urgency)
end

---The database is not held while a unit waits for anything else, except inside `db.transaction`.
function Unit:before_wait()
	if self.savepoint or not self:holds_database() then return end
	self.transaction:check_for_writes()
	if self.transaction.has_written or self.failure then return self:commit() end
	self.transaction:let_go()
	self:check_doom()
end

function Unit:before_call()
	self:check_doom()
	self:before_wait()
	-- The service must not deliver what a failed commit would refund.
	if not self.savepoint and journal.size(self.slot.journal) > 0 then effects.encode(self.slot) end
	self.is_calling = true
end

---@param may_have_acted boolean
function Unit:after_call(may_have_acted)
	self.is_calling = nil
	if may_have_acted then self:commit() end
end

observer.set(function(event, failure)
	local _ <close> = units.pause()
	local unit = units.current() --[[@as skyloom.Unit]]
	if event == "call" then
		unit:before_call()
	elseif event == "reply" then
		unit:after_call(not failure or call_failures.is_inconclusive(failure))
	elseif event == "send" then
		unit:commit()
	else
		unit.is_calling = nil -- an earlier call may have failed before it was sent
		unit:before_wait()
	end
end)

---As `storage.try`.
---@return boolean ok, any ...
function Unit:use_database(...)
	if self.failure then return false, self.failure end
	local _ <close> = units.pause()
	self.transaction = self.transaction or Transaction.new(self)
	return self.transaction:run(...)
end

---@private
---@param is_kept boolean
function Unit:end_savepoint(is_kept)
	local savepoint, owes_commit = self.savepoint, self.owes_commit
	self.savepoint, self.owes_commit = nil, nil
	if self.transaction then self.transaction:end_savepoint(is_kept) end
	if not is_kept then
		effects.undo(self.slot, savepoint)
		self:decide(false)
	end
	if owes_commit then self:commit() elseif is_kept then self:check_doom() end
end

---@private
---@param ok boolean
---@return any ...
function Unit:return_from_savepoint(ok, ...)
	local _ <close> = units.pause()
	self:end_savepoint(ok)
	if not ok then error(..., 0) end
	return ...
end

---Runs `body(...)`, and undoes its effects if it raises. A commit point inside it is put off until it has ended.
---@param body function
---@param on_error fun(failure: any): any
---@return any ...
function Unit:run_in_savepoint(body, on_error, ...)
	self.savepoint = effects.savepoint(self.slot)
	return self:return_from_savepoint(xpcall(body, on_error, ...))
end

---@param post skyloom.Posts
function Unit:post(post) effects.post(self.slot, post) end

---Calls `send(...)` once the unit's effects are stored.
---@param send function
function Unit:defer(send, ...) effects.output(self.slot, { send, ... }) end

---Waits until the player's earlier commits are stored, unless the database is failing or held.
function Unit:await_saves()
	if not self:holds_database() and not self.slot.record.failure then saves.await(self.slot) end
end

---Commits, if that lets pushes leave, and waits until they have.
function Unit:flush_pushes()
	local _ <close> = units.pause()
	if self.slot.outputs then self:commit_all() end
	if self.slot.held then self:await_saves() end
end

---@private
function Unit:leave()
	local slot = self.slot
	end_unit(slot.journal)
	slot.unit, running[self.thread] = false, nil
end

---@private
function Unit:undo()
	effects.undo(self.slot)
	self:leave()
	if self.transaction then self.transaction:roll_back() end
	self:decide(false)
end

---Ends a unit that is waiting, as if it had raised. A call that it waits for may have run, so that is a commit point.
function Unit:kill()
	scheduling.kill(self.thread)
	if self.is_calling and not self.savepoint then
		local ok, failure = pcall(self.commit, self)
		if not ok then logger.error(failure) end
	end
	self:undo()
end

---@type skyloom.Unit? one that has ended with nothing to clear
local spare

---Runs `body(unit, argument)` in this coroutine, which must be a job of the slot, and again after a conflict.
---@param slot skyloom.Slot
---@param kind "command"|"mail"|"hook"
---@param body fun(unit: skyloom.Unit, argument: any)
---@param argument any
---@return skyloom.Unit unit the last run
---@return (skyloom.Refusal|string)? failure
function Unit.run(slot, kind, body, argument)
	if not upkeep.is_ticking then upkeep.start() end
	local thread, watcher = current_thread(), slot.journal
	for run = 1, MAX_RUNS do
		local unit = spare or setmetatable({ name = "", request = false, is_done = false }, Unit)
		spare, unit.slot, unit.thread, unit.kind, unit.is_rerun, unit.has_committed = nil, slot, thread, kind, run > 1, false
		if slot.posts or slot.outputs or not begin_unit(watcher) then
			effects.commit_strays(slot)
			assert(begin_unit(watcher))
		end
		running[thread] = unit
		slot.unit = unit
		local ok, failure = xpcall(body, trace, unit, argument)
		if unit.is_done and not unit.decided then
			end_unit(watcher)
			slot.unit, running[thread] = false, nil
			if not (unit.seen_at or unit.urgency or unit.is_calling) then
				spare, unit.is_done, unit.request, unit.slot = unit, false, false, nil
			end
			return unit
		end
		observe(false)
		-- A coroutine of the game's may have stopped inside `db.transaction`.
		if ok and unit.savepoint then ok, failure = false, "the handler ended inside db.transaction" end
		if ok then ok, failure = xpcall(unit.commit_all, trace, unit) end
		if ok then
			unit:leave()
			return unit
		end
		unit:undo()
		if not (unit.has_conflict and unit:can_rerun()) or run == MAX_RUNS then
			return unit, unit.failure and "the handler cannot be committed: " .. unit.failure or failure
		end
	end
	error "unreachable"
end

return Unit
