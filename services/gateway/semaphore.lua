-- Limits how many coroutines do something at once. Others wait in order, and fail if that took over `queue_timeout`.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local limits = require("skyloom.internal.gateway.limits").values
local refusal = require "skyloom.internal.kit.refusal"
local time = require "skyloom.internal.kit.time"

---@class skyloom.Semaphore
---@field running integer
---@field waiters skyloom.Queue of coroutines
local Semaphore = {}
Semaphore.__index = Semaphore

---@return skyloom.Semaphore
function Semaphore.new()
	return setmetatable({ running = 0, waiters = Queue.new() }, Semaphore)
end

---Wakes the next waiter, and passes on the outcome of a `pcall`.
---@private
---@param ok boolean
---@return any ...
function Semaphore:release(ok, ...)
	local waiter = self.waiters:pop()
	if waiter then
		skynet.wakeup(waiter)
	else
		self.running = self.running - 1
	end
	if not ok then error(..., 0) end
	return ...
end

local function refuse()
	refusal.raise("rate_limited", "too many logins are waiting")
end

---Returns the results of `work(...)`, or raises `rate_limited` without calling it.
---@param max_running integer
---@param max_waiting integer
---@param work function
---@return any ...
function Semaphore:run(max_running, max_waiting, work, ...)
	if self.running < max_running then
		self.running = self.running + 1
	else
		if #self.waiters >= max_waiting then refuse() end
		local since = time.now()
		local thread = coroutine.running()
		self.waiters:push(thread)
		skynet.wait(thread)
		if time.now() - since > limits.queue_timeout then work = refuse end
	end
	return self:release(pcall(work, ...))
end

return Semaphore
