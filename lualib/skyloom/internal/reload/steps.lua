-- A service's part in a reload, which the control service leads through the debug protocol. This alone stays loaded
-- afterwards.
local skynet = require "skynet"
local code = require "skyloom.internal.code"

-- Little of what a small service makes while it prepares is garbage.
local KIBIBYTES_BEFORE_COLLECTING = 1024

local steps = {}

---@class skyloom.reload.Turn
---@field id integer
---@field job? skyloom.reload.Job once it is prepared. While it runs, only its coroutine may hold it: see `Graph.live`
---@field limit integer the service's own, on its memory
---@field report? table
---@field waiter? thread

---@type skyloom.reload.Turn?
local turn
local kept = {}

local function finish()
	if not turn then return end
	local limit = turn.limit
	turn = nil
	if collectgarbage "isrunning" then collectgarbage() end
	code.swap_memory_limit(limit)
end

---@return skyloom.reload.Job class whose code goes when the job does
local function load_job()
	collectgarbage("step", -KIBIBYTES_BEFORE_COLLECTING)
	local Job = require "skyloom.internal.reload.job"
	for name in pairs(package.loaded) do
		if type(name) == "string" and name:find "^skyloom%.internal%.reload%." then package.loaded[name] = nil end
	end
	return Job
end

---@param id integer
---@param edited table<string, string> bytecode by path
---@param is_thorough boolean
---@return table? report, string? refusal, string[]? sought
function steps.prepare(id, edited, is_thorough)
	finish()
	local mine = { id = id, limit = code.swap_memory_limit() }
	turn = mine
	local job = load_job().create(edited, kept)
	code.set_reloading(true)
	local ok, report = pcall(job.prepare, job, is_thorough)
	code.set_reloading(false)
	if ok and turn == mine then
		mine.job = job
		return report:plain()
	end
	return nil, tostring(report), job:sought()
end

---@param id integer
---@param shared string[] the names of `sharetable` that have new content
function steps.commit(id, shared)
	local sharetable = package.loaded["skynet.sharetable"]
	if sharetable then sharetable.update(table.unpack(shared)) end
	local mine = turn
	local job = mine and mine.id == id and mine.job
	if not (mine and job) then return end
	mine.job = nil
	local ok, report = xpcall(job.commit, debug.traceback, job)
	code.set_reloading(false)
	mine.report = ok and report:plain() or { changes = {}, notes = {}, failures = { report } }
	if mine.waiter then skynet.wakeup(mine.waiter) end
end

---Follows `commit`, or takes its place.
---@param id integer
---@param is_committed boolean
---@return table? report
function steps.close(id, is_committed)
	local mine = turn
	if not mine or mine.id ~= id then return nil end
	if is_committed and not mine.report then
		mine.waiter = coroutine.running()
		skynet.wait()
	end
	if turn == mine then finish() end
	return mine.report
end

return steps
