-- Starts 10,000 services: the rate, and the resident memory that each one costs.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local services, before = 10000, report.resident_bytes()
	report.rate("rate", services, function()
		for _ = 1, services do
			assert(skynet.call(skynet.newservice("peer"), "lua", "get", "bo") == 7)
		end
	end)
	report.figure("memory", (report.resident_bytes() - before) / services / 1024, "KiB")
	report.finish()
end)
