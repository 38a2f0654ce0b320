-- TCP echo through the stock `gate` service and one agent per connection (2-byte big-endian length frames).
local skynet = require "skynet"
local socket = require "skynet.socket"

if ... == "agent" then
	skynet.register_protocol {
		name = "client",
		id = skynet.PTYPE_CLIENT,
		unpack = skynet.tostring,
		dispatch = function(fd, _, packet)
			skynet.ignoreret()
			socket.write(fd, string.pack(">s2", packet))
		end,
	}
	skynet.start(function()
		skynet.dispatch("lua", function(_, _, gate, fd)
			skynet.call(gate, "lua", "forward", fd)
		end)
	end)
	return
end

skynet.start(function()
	local gate = skynet.newservice("gate")
	skynet.dispatch("lua", function(_, _, _, event, fd)
		if event == "open" then
			skynet.send(skynet.newservice(SERVICE_NAME, "agent"), "lua", gate, fd)
		end
	end)
	local port = tonumber(skynet.getenv "port")
	skynet.call(gate, "lua", "open", { address = "127.0.0.1", port = port, maxclient = 65536, nodelay = true })
end)
