-- 4 senders, each with its own receiver, one-way messages.
local skynet = require "skynet"
local report = require "report"

skynet.start(function()
	local sends, senders, receivers = 1000000, {}, {}
	for i = 1, 4 do
		senders[i], receivers[i] = skynet.newservice("peer"), skynet.newservice("peer")
	end
	report.rate("rate", 4 * sends, function()
		report.parallel(4, function(i)
			skynet.call(senders[i], "lua", "flood", receivers[i], sends)
			assert(skynet.call(receivers[i], "lua", "count") == sends)
		end)
	end)
	report.finish()
end)
