-- Lets each key do something a number of times in `throttle_seconds`, at once or spread out.
local limits = require("skyloom.internal.gateway.limits").values
local refusal = require "skyloom.internal.kit.refusal"
local time = require "skyloom.internal.kit.time"

---A key that is idle for a whole period has its full allowance back, so only two generations of keys are kept.
---@class skyloom.Throttle
---@field limit string the name of the limit
---@field message string
---@field counts "success"|"failure" the kind of result that uses up the allowance
---@field recent table<string, number> the time until which each key has used up its allowance
---@field older table<string, number>
---@field rotates_at number
local Throttle = {}
Throttle.__index = Throttle

---@param limit string
---@param message string
---@param counts "success"|"failure"
---@return skyloom.Throttle
function Throttle.new(limit, message, counts)
	local self = { limit = limit, message = message, counts = counts, recent = {}, older = {}, rotates_at = 0 }
	return setmetatable(self, Throttle)
end

---@private
---@param key string
---@return number now, number owed, number step all in seconds
function Throttle:look_up(key)
	local now, period = time.now(), limits.throttle_seconds
	if now >= self.rotates_at then self.recent, self.older, self.rotates_at = {}, self.recent, now + period end
	return now, math.max((self.recent[key] or self.older[key] or now) - now, 0), period / limits[self.limit]
end

---@private
---@param key string
---@param times integer negative to give some back
function Throttle:spend(key, times)
	local now, owed, step = self:look_up(key)
	self.recent[key] = now + owed + times * step
end

---Returns the result of `work(...)`, or raises `rate_limited` without calling it. The work counts while it runs, to
---limit concurrent calls too, and afterwards only if its result is of the kind `counts`.
---@param key string
---@param work function
---@return any result
function Throttle:run(key, work, ...)
	local _, owed, step = self:look_up(key)
	local wait = owed - step * (limits[self.limit] - 1)
	if wait > step / 1000 then -- anything less is a rounding error
		local seconds = math.ceil(wait - time.EPSILON)
		refusal.raise("rate_limited", ("%s (the limit %s; try again in %d s)"):format(self.message, self.limit, seconds))
	end
	self:spend(key, 1)
	local ok, result = pcall(work, ...)
	if not ok or (result and "success" or "failure") ~= self.counts then self:spend(key, -1) end
	if not ok then error(result, 0) end
	return result
end

return Throttle
