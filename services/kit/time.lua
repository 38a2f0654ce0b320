-- Time in seconds, the one unit of all our Lua. Only calls of Skynet's API count in hundredths.
local skynet = require "skynet"

local MAX_SECONDS = 100 * 365 * 86400

-- Two times that differ by less than EPSILON differ only by rounding.
local time = { EPSILON = 1e-6 }

---@return number seconds since the node started; it never goes back
function time.now() return skynet.hpc() / 1e9 end

---@param seconds number
---@param token? any lets `skynet.wakeup(token)` end the sleep early
function time.sleep(seconds, token) skynet.sleep(seconds * 100, token) end

---Checks a duration that a game has passed in, and converts it for the native timers.
---@param caller string the function's name, for the error
---@param seconds any
---@param min number
---@return number nanoseconds
function time.to_nanoseconds(caller, seconds, min)
	if type(seconds) ~= "number" or not (seconds >= min and seconds <= MAX_SECONDS) then
		local given = type(seconds) == "string" and ("%q"):format(seconds) or tostring(seconds)
		error(("%s takes a number of seconds, from %s to 100 years, not %s"):format(caller, min, given), 3)
	end
	return seconds * 1e9
end

return time
