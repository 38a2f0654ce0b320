-- A program's own coroutines. Lua's plain ones may call and sleep too; this adds "blocked" and `thread`.
--!reload run *
local internals = require "skyloom.internal.api.coroutines"

local coroutines = {
	close = coroutine.close,
	isyieldable = coroutine.isyieldable,
	running = coroutine.running,
	yield = coroutine.yield,
}

-- For each coroutine made here, the service's coroutine that last resumed it, or false before the first time.
---@type table<thread, thread|false>
local carriers = setmetatable({}, { __mode = "k" })

---@param body function
---@return thread
function coroutines.create(body)
	local thread = coroutine.create(body)
	carriers[thread] = false
	return thread
end

---@param thread thread
---@return boolean succeeded, any ...
function coroutines.resume(thread, ...)
	if carriers[thread] ~= nil and not internals.is_blocked(thread) then
		carriers[thread] = internals.current() or coroutine.running()
	end
	return coroutine.resume(thread, ...)
end

---@param succeeded boolean
local function outcome(succeeded, ...)
	if not succeeded then error(..., 0) end
	return ...
end

---@param body function
---@return function
function coroutines.wrap(body)
	local thread = coroutines.create(body)
	return function(...) return outcome(coroutines.resume(thread, ...)) end
end

---@param thread thread
---@return string status Lua's, or "blocked" while it waits in a call or a sleep
function coroutines.status(thread) return internals.is_blocked(thread) and "blocked" or coroutine.status(thread) end

---@param thread? thread the running one, if left out
---@return thread? carrier the service's coroutine within which it runs
---@return boolean is_itself
function coroutines.thread(thread)
	thread = thread or coroutine.running()
	if carriers[thread] == nil then return thread, true end
	return carriers[thread] or nil, false
end

return coroutines
