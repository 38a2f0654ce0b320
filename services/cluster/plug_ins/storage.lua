-- Fences a replaced singleton out of the database. Each start of a singleton increments an epoch there before its first
-- request, and the database refuses requests that carry an older epoch.
local skynet = require "skynet"
local new_queue = require "skynet.queue"
local bus = require "skyloom.internal.cluster.bus"
local db_service = require "skyloom.internal.db.db_service"
local singleton = require "skyloom.internal.kit.singleton"

local INCREMENT = [[INSERT INTO skyloom_singletons AS stored VALUES (?, ?)
	ON CONFLICT (name) DO UPDATE SET epoch = excluded.epoch WHERE stored.epoch < excluded.epoch]]
local CONTROLS = { begin = true, begin_migration = true, commit = true, roll_back = true }

---@type integer|false|nil false if there is nothing to fence
local epoch
local in_turn = new_queue()

---False for a copy that `skynet.newservice` has started. One whose lease has ended is killed, and gets no answer.
---@return boolean
local function is_the_singleton()
	return (skynet.call("skyloom.bus", "lua", "is_bound"))
end

---The lease is checked between the read and the write, so a write that is held up cannot overtake a successor's.
---@param call function
---@return integer? epoch, string? failure
local function increment(call)
	while true do
		local is_read, last = call("last_singleton_epoch", SERVICE_NAME)
		if not is_read then return nil, last end
		local wanted = last + 1
		assert(is_the_singleton())
		local is_written, changed = call("execute", INCREMENT, SERVICE_NAME, wanted)
		if not is_written then return nil, changed end
		if changed == 1 then return wanted end
	end
end

---A migration waits for as long as another service's takes, so the claim before it must too.
---@param call function
---@return integer? epoch, string? failure
local function increment_in_migration(call)
	local began, transaction = call "begin_migration"
	if not began then return nil, transaction end
	local is_open = true
	local _ <close> = setmetatable({}, { __close = function()
		if is_open then skynet.fork(call, transaction, "roll_back") end
	end })
	local wanted, failure = increment(function(...) return call(transaction, ...) end)
	if not wanted then return nil, failure end
	is_open = false
	local committed, reason = call(transaction, "commit")
	if not committed then return nil, reason end
	return wanted
end

---@param call function
---@param operation string the one that is waiting
---@return string? failure
local function claim(call, operation)
	if epoch == nil and not (db_service.engine() == "postgresql" and is_the_singleton()) then epoch = false end
	if epoch ~= nil then return end
	local failure
	epoch, failure = (operation == "begin_migration" and increment_in_migration or increment)(call)
	return failure
end

---@param call fun(...): boolean, any sends a request to the db service
---@return fun(...): boolean, any
return function(call)
	if not singleton.starter(SERVICE_NAME) then return call end

	local function in_transaction(transaction, operation, ...)
		if CONTROLS[operation] then return call(transaction, operation) end
		return call(transaction, "fenced", SERVICE_NAME, epoch, operation, ...)
	end

	return function(first, ...)
		local failure = epoch == nil and in_turn(claim, call, first)
		if failure then return false, failure end
		if epoch and not bus.has_lease() then return false, "this singleton's node has lost its lease" end
		if not epoch or CONTROLS[first] then return call(first, ...) end
		if math.type(first) then return in_transaction(first, ...) end
		return call("fenced", SERVICE_NAME, epoch, first, ...)
	end
end
