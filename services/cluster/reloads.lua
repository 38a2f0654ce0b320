-- Reloads that another node asks for. One may outlast a call's timeout, so that node polls for the result.
local skynet = require "skynet"
local settings = require "skyloom.internal.cluster.settings"
local time = require "skyloom.internal.kit.time"

local reloads = {}

---@type table<integer, { ok: boolean?, text: string? }>
local jobs = {}
local last_number = 0

---@param arguments table<string, string>
---@return integer number
function reloads.begin(arguments)
	local job = {}
	last_number = last_number + 1
	jobs[last_number] = job
	skynet.fork(function()
		local answered, ok, text = pcall(require "skyloom.internal.kit.control", "reload", arguments)
		job.ok, job.text = answered and ok, answered and text or tostring(ok)
		skynet.wakeup(job)
	end)
	return last_number
end

---@param number integer
---@return boolean? ok nil if it is still running
---@return string? text
function reloads.await(number)
	local job = jobs[number] or error("the node has restarted meanwhile", 0)
	if job.ok == nil then time.sleep(settings.timeout / 2, job) end
	if job.ok ~= nil then jobs[number] = nil end
	return job.ok, job.text
end

return reloads
