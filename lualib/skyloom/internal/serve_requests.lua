-- Lets a service that runs game code take clients' requests, which come as socket messages.
local skynet = require "skynet"
local requests = require "skyloom.internal.requests"

---@param serve fun(ticket: integer, player: integer)
return function(serve)
	-- The game may use sockets of its own here. Their events have no source, and go on to the socket library.
	require "skynet.socket"
	local on_socket_event = assert(skynet.dispatch "socket")
	skynet.dispatch("socket", function(session, source, ...)
		if source == 0 then return on_socket_event(session, source, ...) end
		return serve(requests.take())
	end)
end
