-- Timers that repeat without drift and can be cancelled. Times are in seconds, in steps of a millisecond.
--!reload replay now
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local scheduling = require "skyloom.internal.api.scheduling"
local time = require "skyloom.internal.kit.time"

local timer = {}

---@class skyloom.Timer
---@field package callback function
---@field package origin integer the node's clock when it was set
---@field package period number nanoseconds
---@field package repeats boolean
---@field package count integer the number of the latest period that ran, from 1
---@field package fire fun()
---@field package pending? thread the coroutine of the next run, until that starts
local Timer = {}
Timer.__index = Timer

-- The timers that may still run. A reload finds their callbacks here.
---@type table<skyloom.Timer, true>
local active = {}

---@param self skyloom.Timer
local function arm(self)
	self.pending = scheduling.start_at(self.origin + math.floor((self.count + 1) * self.period + 0.5), self.fire)
end

---@param self skyloom.Timer
local function fire(self)
	self.pending = nil
	if not self.repeats then
		active[self] = nil
		return self.callback()
	end
	local missed = math.max(math.floor((skynet.hpc() - self.origin) / self.period) - self.count - 1, 0)
	self.count = self.count + missed + 1
	local ok, failure = xpcall(self.callback, logger.traceback, missed)
	if not ok then logger.error("a repeating timer failed, and goes on:", failure) end
	if active[self] then arm(self) end
end

---@param period number
---@param callback function
---@param repeats boolean
---@return skyloom.Timer
local function start(period, callback, repeats)
	if type(callback) ~= "function" then error("a timer takes a function second, not a " .. type(callback), 3) end
	local self = { callback = callback, origin = skynet.hpc(), period = period, repeats = repeats, count = 0 }
	setmetatable(self, Timer)
	function self.fire() return fire(self) end
	active[self] = true
	arm(self)
	return self
end

---Stops the timer. A run that has begun is not interrupted.
---@return boolean was_active false if it had been cancelled, or had fired for the last time
function Timer:cancel()
	if not active[self] then return false end
	active[self] = nil
	if self.pending then scheduling.kill(self.pending) end
	self.pending = nil
	return true
end

---Runs `callback` once, in a coroutine of its own, and never early.
---@param seconds number
---@param callback fun()
---@return skyloom.Timer
function timer.after(seconds, callback)
	return (start(time.to_nanoseconds("timer.after", seconds, 0), callback, false))
end

---Runs `callback` at each multiple of `seconds` from now. Runs never overlap: periods that pass during a run, or while
---the service is busy, become one late run, which is told how many were missed.
---@param seconds number
---@param callback fun(missed: integer)
---@return skyloom.Timer
function timer.every(seconds, callback)
	return (start(time.to_nanoseconds("timer.every", seconds, 0.001), callback, true))
end

---@type fun(): number seconds since the node started; it never goes back
timer.now = time.now

return timer
