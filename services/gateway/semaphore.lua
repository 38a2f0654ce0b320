-- Lets a few coroutines do something at once, and the others wait their turn, though not for long.
local skynet = require "skynet"
local Queue = require "skyloom.internal.kit.queue"
local refusal = require "skyloom.internal.kit.refusal"
local time = require "skyloom.internal.kit.time"
local limits = require("skyloom.internal.gateway.limits").values

---@class skyloom.Semaphore
---@field inside integer
---@field waiters skyloom.Queue of coroutines
local Semaphore = {}
Semaphore.__index = Semaphore

---@return skyloom.Semaphore
function Semaphore.new()
	return setmetatable({ inside = 0, waiters = Queue.new() }, Semaphore)
end

---Hands the caller's place to the next in line, and passes on the outcome of a `pcall`.
---@private
---@param ok boolean
---@return any ...
function Semaphore:leave(ok, ...)
	local waiter = self.waiters:pop()
	if waiter then
		skynet.wakeup(waiter)
	else
		self.inside = self.inside - 1
	end
	if not ok then error(..., 0) end
	return ...
end

local function turn_away()
	refusal.raise("rate_limited", "too many logins are waiting")
end

---Gives what `work(...)` does, or raises `rate_limited` without calling it.
---@param width integer how many may be inside
---@param depth integer how many may wait
---@param work function
---@return any ...
function Semaphore:pass(width, depth, work, ...)
	if self.inside < width then
		self.inside = self.inside + 1
	else
		if #self.waiters >= depth then turn_away() end
		local since = time.now()
		local thread = coroutine.running()
		self.waiters:push(thread)
		skynet.wait(thread)
		if time.now() - since > limits.queue_timeout then work = turn_away end
	end
	return self:leave(pcall(work, ...))
end

return Semaphore
