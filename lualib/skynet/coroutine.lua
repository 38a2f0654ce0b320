-- A program's own coroutines. Lua's plain ones may call and sleep too; this adds "blocked" and `thread`.
--!reload run *
local coroutines = require "skyloom.internal.api.coroutines"

local exports = {
	close = coroutine.close,
	isyieldable = coroutine.isyieldable,
	running = coroutine.running,
	yield = coroutine.yield,
}

-- For each coroutine made here, the service's coroutine that last resumed it, or false before the first time.
---@type table<thread, thread|false>
local hosts = setmetatable({}, { __mode = "k" })

---@param body function
---@return thread
function exports.create(body)
	local thread = coroutine.create(body)
	hosts[thread] = false
	return thread
end

---@param thread thread
---@return boolean succeeded, any ...
function exports.resume(thread, ...)
	if hosts[thread] ~= nil and not coroutines.is_blocked(thread) then
		hosts[thread] = coroutines.current() or coroutine.running()
	end
	return coroutine.resume(thread, ...)
end

---@param succeeded boolean
local function unwrap(succeeded, ...)
	if not succeeded then error(..., 0) end
	return ...
end

---@param body function
---@return function
function exports.wrap(body)
	local thread = exports.create(body)
	return function(...) return unwrap(exports.resume(thread, ...)) end
end

---@param thread thread
---@return string status Lua's, or "blocked" while it waits in a call or a sleep
function exports.status(thread) return coroutines.is_blocked(thread) and "blocked" or coroutine.status(thread) end

---@param thread? thread the running one, if left out
---@return thread? host the service's coroutine within which it runs
---@return boolean is_itself
function exports.thread(thread)
	thread = thread or coroutine.running()
	if hosts[thread] == nil then return thread, true end
	return hosts[thread] or nil, false
end

return exports
