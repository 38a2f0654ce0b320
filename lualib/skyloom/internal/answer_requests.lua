-- Takes clients' requests in a service that has no sockets of its own, and answers those whose handler raises.
local skynet = require "skynet"
local refusal = require "skyloom.internal.refusal"
local requests = require "skyloom.internal.requests"

---@param serve fun(ticket: integer, player: integer)
return function(serve)
	skynet.register_protocol {
		name = "socket",
		id = skynet.PTYPE_SOCKET,
		unpack = function() end,
		dispatch = function()
			local ticket, player = requests.take()
			local ok, failure = xpcall(serve, refusal.trace, ticket, player)
			if not ok then refusal.answer(ticket, failure, player) end
		end,
	}
end
