-- Measures how long a coroutine runs, without the time for which it waits.
local coroutines = require "skyloom.internal.api.coroutines"

local profile = { resume = coroutine.resume, wrap = coroutine.wrap }

---@type table<thread, true>
local started = setmetatable({}, { __mode = "k" })

---@param thread? thread the running one, if left out
function profile.start(thread)
	thread = thread or coroutine.running()
	if started[thread] then error(("profile.start was called twice for %s"):format(thread), 2) end
	coroutines.start_stopwatch(thread)
	started[thread] = true
end

---@param thread? thread the running one, if left out
---@return number seconds
function profile.stop(thread)
	thread = thread or coroutine.running()
	if not started[thread] then error(("profile.stop needs a profile.start for %s"):format(thread), 2) end
	started[thread] = nil
	return coroutines.stop_stopwatch(thread)
end

return profile
