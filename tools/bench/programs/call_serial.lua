-- One caller, one callee, one call in flight.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local caller, callee, calls = skynet.newservice("peer"), skynet.newservice("peer"), 500000
	report.rate("rate", calls, function()
		assert(skynet.call(caller, "lua", "drive", callee, calls) == calls)
	end)
	report.finish()
end)
