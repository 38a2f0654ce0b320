-- 8 compute-bound services woken by one sender: must use every worker.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local rounds, peers = 100, {}
	for i = 1, 8 do peers[i] = skynet.newservice("peer") end
	report.rate("rate", 8 * rounds, function()
		for _ = 1, rounds do
			report.parallel(8, function(i) skynet.call(peers[i], "lua", "spin", 200000) end)
		end
	end)
	report.finish()
end)
