-- The scores that players' handlers have stored with their commits, as letters to this service.
local skynet = require "skynet"
local Latch = require "skyloom.internal.kit.latch"
local log = require "skyloom.log"
local storage = require "skyloom.internal.db.storage"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"

local RECIPIENT, RETRY_DELAY = 0, 1

local deliveries = {}

---@type fun(letter: integer, change: skyloom.internal.BoardChange)
local apply
---@type skyloom.Latch?, skyloom.Latch? each opens at the end of its round; a notice during one asks for the next
local this_round, next_round
local is_failing = false

---The changes go to the database together, in order.
---@param letters skyloom.Letter[]
---@return any failure
local function apply_all(letters)
	local done, left, failure = Latch(), #letters, nil
	for _, letter in ipairs(letters) do
		skynet.fork(function()
			local ok, problem = pcall(function() apply(letter.id, values.decode(letter.body)) end)
			left, failure = left - 1, failure or not ok and problem
			if left == 0 then done:open() end
		end)
	end
	if left > 0 then done:await() end
	return failure
end

---@return any failure
local function deliver_all()
	repeat
		local ok, letters, more = storage.try("read_mail", RECIPIENT, {})
		local failure = not ok and letters or apply_all(letters)
		if failure then return failure end
	until not more
end

local function run_rounds()
	while next_round do
		this_round, next_round = next_round, nil
		local failure = deliver_all()
		if failure and not is_failing then log.warn("stored scores wait for the database", { cause = tostring(failure) }) end
		if failure and not is_failing then deliveries.retry() end
		is_failing = failure and true or false
		this_round:open()
	end
	this_round = nil
end

---@package
function deliveries.retry()
	timer.after(RETRY_DELAY, function()
		if not is_failing then return end
		deliveries.request()
		deliveries.retry()
	end)
end

---Delivers what has been stored so far. It never yields.
function deliveries.request()
	if next_round then return end
	next_round = Latch()
	if not this_round then skynet.fork(run_rounds) end
end

---Waits until the scores that have been announced are in their boards, unless the database is failing.
function deliveries.await()
	local round = next_round or this_round
	if round and not is_failing then round:await() end
end

---@param on_change fun(letter: integer, change: skyloom.internal.BoardChange) must consume the letter, or raise
function deliveries.start(on_change)
	apply = on_change
	deliveries.request()
end

return deliveries
