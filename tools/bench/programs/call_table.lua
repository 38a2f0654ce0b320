-- 16 coroutines passing a player record to a service and back.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local player = { id = 90210, name = "wanderer", level = 42, pos = { x = 1.5, y = -2.25 }, bag = {} }
	for i = 1, 20 do player.bag[i] = { item = 1000 + i, count = i, bound = i % 2 == 0 } end
	local peer, calls = skynet.newservice("peer"), 5000
	report.rate("rate", 16 * calls, function()
		report.parallel(16, function()
			for _ = 1, calls do
				assert(skynet.call(peer, "lua", "echo", player).bag[20].count == 20)
			end
		end)
	end)
	report.finish()
end)
