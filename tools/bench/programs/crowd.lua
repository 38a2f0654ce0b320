-- Brings `size` things of one `kind` into being at once, and ends them all: the rate, and the memory that goes back.
local skynet = require "skynet"
require "skynet.manager"
local report = require "report"

local SETTLE_SECONDS = 5

---Each calls `at_peak` while all its things exist.
---@type table<string, fun(size: integer, at_peak: fun())>
local kinds = {}

function kinds.services(size, at_peak)
	local services = {}
	for i = 1, size do services[i] = skynet.newservice("peer") end
	at_peak()
	for i = 1, size do
		assert(skynet.call(services[i], "lua", "get", "bo") == 7)
		skynet.kill(services[i])
	end
end

function kinds.timers(size, at_peak)
	local left, done = size, {}
	local function fire()
		left = left - 1
		if left == 0 then skynet.wakeup(done) end
	end
	for _ = 1, size do skynet.timeout(1, fire) end
	at_peak()
	skynet.wait(done)
end

function kinds.coroutines(size, at_peak)
	local waiting = {}
	report.parallel(size, function(i)
		if i < size then
			waiting[i] = {}
			return skynet.wait(waiting[i])
		end
		at_peak()
		for _, token in ipairs(waiting) do skynet.wakeup(token) end
	end)
end

skynet.start(function()
	local size = tonumber(skynet.getenv "size") --[[@as integer]]
	local before, peak = report.resident_bytes(), 0
	report.rate("rate", size, function()
		kinds[skynet.getenv "kind"](size, function() peak = report.resident_bytes() end)
	end)
	collectgarbage()
	skynet.sleep(SETTLE_SECONDS * 100)
	report.figure("kept", 100 * math.max(report.resident_bytes() - before, 0) / (peak - before), "%peak")
	report.finish()
end)
