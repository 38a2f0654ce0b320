-- 500 agents calling one db service.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local agents_n, calls, db, agents = 500, 2000, skynet.newservice("peer"), {}
	for i = 1, agents_n do agents[i] = skynet.newservice("peer") end
	report.rate("rate", agents_n * calls, function()
		report.parallel(agents_n, function(i)
			assert(skynet.call(agents[i], "lua", "drive", db, calls) == calls)
		end)
	end)
	report.finish()
end)
