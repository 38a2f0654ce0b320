-- The units that are running in this service (services/players/unit.lua), for the modules that a unit may call.
-- A unit takes any call for one to the game's own services, so ours say here what they are.
local coroutines = require "skyloom.internal.api.coroutines"
local observer = require "skyloom.internal.api.observer"

local current_thread, observe = coroutines.current, observer.observe

local units = {}

---@type table<thread, skyloom.Unit>
local running = {}
units.running = running

---@return skyloom.Unit? unit the one that this code is a part of, which its forks and timers are not
function units.current() return running[current_thread()] end

local RESUME = setmetatable({}, { __close = function() observe(true) end })

---Hides waits, calls and sends from the unit, until the result is closed.
---@return table|false closable false if they are hidden already, or this is no unit
function units.pause() return observe(false) and RESUME end

---Runs `body(...)`, which changes nothing that matters and needs no database, so it is no commit point.
---@param body function
---@return any ...
function units.look_up(body, ...)
	local _ <close> = units.pause()
	return body(...)
end

---@param unit skyloom.Unit
---@param ok boolean
---@return any ...
local function end_action(unit, ok, ...)
	unit:after_call(ok or require("skyloom.internal.kit.call_failures").may_have_acted(...))
	if not ok then error(..., 0) end
	return ...
end

---Runs `body(...)` as one call to a game's service: it is a commit point unless it refuses or raises.
---@param body function
---@return any ...
function units.act(body, ...)
	local paused <close> = units.pause()
	if not paused then return body(...) end
	local unit = units.current() --[[@as skyloom.Unit]]
	unit:before_call()
	return end_action(unit, pcall(body, ...))
end

return units
