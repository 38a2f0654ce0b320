-- Runs `f(...)` in a fork for at most thirty seconds; returns "returned", "raised" or "hung", then any results.
local skynet = require "skynet"

return function(f, ...)
	local token, results = {}, nil
	skynet.fork(function(...)
		results = table.pack(pcall(f, ...))
		skynet.wakeup(token)
	end, ...)
	skynet.timeout(3000, function() skynet.wakeup(token) end)
	skynet.wait(token)
	if not results then return "hung" end
	return results[1] and "returned" or "raised", table.unpack(results, 2, results.n)
end
