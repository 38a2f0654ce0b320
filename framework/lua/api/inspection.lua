-- The parts of `skynet` that show, trace and end a service's coroutines.
local skynet = require "skynet"
local scheduling = require "skyloom.internal.api.scheduling"

local STARTING_COROUTINE = 2
local SESSIONS_SHOWN = 9

local inspection = {}

local plain_timeout = skynet.timeout

-- Where each timer that has not fired was set, while `trace_timeout` is on.
---@type table<thread, string>
local timer_origins = setmetatable({}, { __mode = "k" })

---@param task thread|"BREAK"
---@return string
local function describe(task)
	if type(task) == "string" then return task end
	return timer_origins[task] or debug.traceback(task)
end

---@param what? table|integer|thread|"init"
---@return (integer|string)?
function inspection.task(what)
	if what == "init" then
		local starting = scheduling.init_lists()[STARTING_COROUTINE]
		return starting and describe(starting)
	end
	if what == nil then return scheduling.count() end
	local waiting = scheduling.list()
	if type(what) == "number" then return waiting[what] and describe(waiting[what]) or "No session" end
	for session, task in pairs(waiting) do
		if type(what) == "table" then what[("%s session: %d"):format(task, session)] = describe(task) end
		if type(what) == "thread" and task == what then return session end
	end
end

---@return table<string, string>
function inspection.uniqtask()
	local sessions_at = {}
	for session, task in pairs(scheduling.list()) do
		local place = describe(task)
		sessions_at[place] = sessions_at[place] or {}
		table.insert(sessions_at[place], session)
	end
	local report = {}
	for place, sessions in pairs(sessions_at) do
		table.sort(sessions)
		local shown = table.concat(sessions, ",", 1, math.min(#sessions, SESSIONS_SHOWN))
		report[("%d\tsessions:[%s%s]\n"):format(#sessions, shown, #sessions > SESSIONS_SHOWN and "..." or "")] = place
	end
	return report
end

---@param thread thread|string a coroutine, or a pattern that its `tostring` matches
---@return thread?
function inspection.killthread(thread)
	if type(thread) == "thread" then return scheduling.kill(thread) and thread or nil end
	for _, task in pairs(scheduling.list()) do
		if type(task) == "thread" and tostring(task):find(thread) then return inspection.killthread(task) end
	end
end

---@param hundredths number
---@param callback function
---@return thread
local function traced_timeout(hundredths, callback)
	local timer = plain_timeout(hundredths, function()
		timer_origins[coroutine.running()] = nil
		return callback()
	end)
	timer_origins[timer] = debug.traceback(("TIMER %d+%s : "):format(skynet.now(), hundredths), 2)
	return timer
end

---@param on boolean
function inspection.trace_timeout(on)
	rawset(skynet, "timeout", on and traced_timeout or plain_timeout)
end

---@param tag string
---@param address skynet.Address
---@return lightuserdata message, integer size
function inspection.tracecall(tag, address, ...)
	skynet.tracelog(tag, "tracecall begin")
	require("skyloom.internal.api.requests").redirect(address, 0, skynet.PTYPE_TRACE, 0, tag)
	local message, size = skynet.rawcall(address, ...)
	skynet.tracelog(tag, "tracecall end")
	return message, size
end

return inspection
