-- The time that a quiet service's calls take, while one pair calls flat out and a third service computes in long turns.
local skynet = require "skynet"
local report = require "report"

local SAMPLES, TURN_MS = 500, 50

local function keep_calling(...)
	while true do skynet.call(...) end
end

skynet.start(function()
	local caller, callee = skynet.newservice("peer"), skynet.newservice("peer")
	local thinker, quiet = skynet.newservice("peer"), skynet.newservice("peer")
	skynet.fork(keep_calling, caller, "lua", "drive", callee, 1000000)
	skynet.fork(keep_calling, thinker, "lua", "compute", TURN_MS)

	local times = {}
	for i = 1, SAMPLES do
		skynet.sleep(1)
		local start = skynet.hpc()
		assert(skynet.call(quiet, "lua", "get", "bo") == 7)
		times[i] = (skynet.hpc() - start) / 1e3
	end
	table.sort(times)
	report.figure("p99", times[SAMPLES * 99 // 100], "us")
	report.finish()
end)
