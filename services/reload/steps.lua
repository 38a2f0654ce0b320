-- A service's part in a reload. The control service calls these steps through the debug protocol, which keeps this
-- module alive after the others are unloaded.
local skynet = require "skynet"
local code = require "skyloom.internal.loading.code"
local files = require "skyloom.internal.reload.files"
local logger = require "skyloom.internal.api.logger"

-- Little of what a small service makes while it prepares is garbage.
local KIBIBYTES_BEFORE_COLLECTING = 1024

local steps = {}

---@class skyloom.reload.Attempt
---@field id integer
---@field job? skyloom.reload.Job once it is prepared. While it runs, only its coroutine may hold it: see `Graph.live`
---@field limit? integer the service's memory limit, while that is lifted
---@field report? table
---@field waiter? thread

---@type skyloom.reload.Attempt?
local current
local kept = {}

---@param attempt? skyloom.reload.Attempt
local function release(attempt)
	if not (attempt and attempt.limit) then return end
	local limit = attempt.limit
	attempt.job, attempt.limit = nil, nil
	if collectgarbage "isrunning" then collectgarbage() end
	code.swap_memory_limit(limit)
end

---@param id integer
---@param edited table<string, string> bytecode by path
---@param outlines table<integer, string>
---@param role? "dry"|"canary"
---@return table? report, string? refusal, string[]? tried
function steps.prepare(id, edited, outlines, role)
	release(current)
	local mine = { id = id, limit = code.swap_memory_limit() }
	current = mine
	collectgarbage("step", -KIBIBYTES_BEFORE_COLLECTING)
	local job = require("skyloom.internal.reload.job").create(edited, outlines, kept)
	code.set_reloading(true)
	local ok, report = pcall(job.prepare, job, role)
	code.set_reloading(false)
	files.unload()
	if ok and current == mine then
		mine.job = job
		return report and report:plain() or {}
	end
	return nil, logger.describe(report), job:tried()
end

---@param mine skyloom.reload.Attempt
---@return table report
local function commit(mine)
	local job = mine.job --[[@as skyloom.reload.Job]]
	mine.job = nil
	local ok, report = xpcall(job.commit, debug.traceback, job)
	code.set_reloading(false)
	return ok and report:plain() or { failures = { report } }
end

---@param id integer
---@param shared string[] the names of `sharetable` that have new content
function steps.commit(id, shared)
	local sharetable = package.loaded["skynet.sharetable"]
	if sharetable then sharetable.update(table.unpack(shared)) end
	local mine = current
	if not (mine and mine.id == id and mine.job) then return end
	mine.report = commit(mine)
	release(mine)
	if mine.waiter then skynet.wakeup(mine.waiter) end
end

---Follows `commit`, or takes its place.
---@param id integer
---@param is_committed boolean
---@return table? report
function steps.close(id, is_committed)
	local mine = current
	if not mine or mine.id ~= id then return nil end
	if is_committed and not mine.report then
		mine.waiter = coroutine.running()
		skynet.wait()
	end
	release(mine)
	if current == mine then current = nil end
	return mine.report
end

return steps
