-- Lets each key do something a number of times in `throttle_seconds`, at once or spread out.
local node = require "skyloom.internal.node"
local refusal = require "skyloom.internal.refusal"
local limits = require("limits").values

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
---@return number now, number owed, number step all in milliseconds
function Throttle:look_up(key)
	local now, period = node.clock(), limits.throttle_seconds * 1000
	if now >= self.turns_at then self.recent, self.older, self.turns_at = {}, self.recent, now + period end
	return now, math.max((self.recent[key] or self.older[key] or now) - now, 0), period / limits[self.limit]
end

---Raises `rate_limited` if `key` has nothing left.
---@param key string
function Throttle:check(key)
	local _, owed, step = self:look_up(key)
	local wait = owed - step * (limits[self.limit] - 1)
	-- What is less than this is an error of rounding.
	if wait > step / 1000 then
		refusal.raise("rate_limited", ("%s (try again in %d s)"):format(self.complaint, math.ceil(wait / 1000)))
	end
end

---@param key string
---@param times integer negative to give some back
function Throttle:spend(key, times)
	local now, owed, step = self:look_up(key)
	self.recent[key] = now + owed + times * step
end

return Throttle
