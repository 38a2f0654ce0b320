-- The services of which the cluster runs one copy: by name, the function that finds or starts it.
local skynet = require "skynet"
local identity = require "skyloom.internal.cluster.identity"

local starters = {}
for _, name in ipairs { "skyloom.leaderboards", "skyloom.matchmaking", table.unpack(identity.names_in "singletons") } do
	starters[name] = function(...)
		local address, failure = skynet.call("skyloom.cluster", "lua", "singleton", name, ...)
		return address or error(failure, 0)
	end
end

return function() return starters end
