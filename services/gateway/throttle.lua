-- Lets each key do something a number of times in `throttle_seconds`, at once or spread out.
local refusal = require "skyloom.internal.kit.refusal"
local time = require "skyloom.internal.kit.time"
local limits = require("skyloom.internal.gateway.limits").values

---A key that has been quiet for the whole period owes nothing, so two generations of keys are all that is kept.
---@class skyloom.Throttle
---@field limit string the name of the limit
---@field complaint string
---@field recent table<string, number> the time until which each key has used up its allowance
---@field older table<string, number>
---@field turns_at number
local Throttle = {}
Throttle.__index = Throttle

---@param limit string
---@param complaint string
---@return skyloom.Throttle
function Throttle.new(limit, complaint)
	return setmetatable({ limit = limit, complaint = complaint, recent = {}, older = {}, turns_at = 0 }, Throttle)
end

---@private
---@param key string
---@return number now, number owed, number step all in seconds
function Throttle:look_up(key)
	local now, period = time.now(), limits.throttle_seconds
	if now >= self.turns_at then self.recent, self.older, self.turns_at = {}, self.recent, now + period end
	return now, math.max((self.recent[key] or self.older[key] or now) - now, 0), period / limits[self.limit]
end

---@private
---@param key string
function Throttle:check(key)
	local _, owed, step = self:look_up(key)
	local wait = owed - step * (limits[self.limit] - 1)
	-- What is less than this is an error of rounding.
	if wait > step / 1000 then
		local seconds = math.ceil(wait)
		refusal.raise("rate_limited", ("%s (the limit %s; try again in %d s)"):format(self.complaint, self.limit, seconds))
	end
end

---@private
---@param key string
---@param times integer negative to give some back
function Throttle:spend(key, times)
	local now, owed, step = self:look_up(key)
	self.recent[key] = now + owed + times * step
end

---Gives what `work(...)` does; or raises `rate_limited`, without calling it, if `key` has nothing left. The work counts
---while it runs, so that many at once are held too, and afterwards only if `counts` says so of its result.
---@param key string
---@param counts fun(result: any): any
---@param work function
---@return any result
function Throttle:run(key, counts, work, ...)
	self:check(key)
	self:spend(key, 1)
	local ok, result = pcall(work, ...)
	if not (ok and counts(result)) then self:spend(key, -1) end
	if not ok then error(result, 0) end
	return result
end

return Throttle
