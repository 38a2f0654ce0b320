-- 1,000 independent caller/callee pairs.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local pairs_n, calls, callers, callees = 1000, 1000, {}, {}
	for i = 1, pairs_n do
		callers[i], callees[i] = skynet.newservice("peer"), skynet.newservice("peer")
	end
	report.rate("rate", pairs_n * calls, function()
		report.parallel(pairs_n, function(i)
			assert(skynet.call(callers[i], "lua", "drive", callees[i], calls) == calls)
		end)
	end)
	report.finish()
end)
