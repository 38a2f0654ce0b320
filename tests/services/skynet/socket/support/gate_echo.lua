-- Echo through a gate; connections take turns over 4 agents. The key `gate` names another gate than the stock one.
-- A packet that starts with "slow" costs its agent 5 ms of CPU, and one that starts with "hold" keeps its handler
-- waiting for good. Neither gets an answer.
local skynet = require "skynet"
local socket = require "skynet.socket"

local function on_packet(fd, _, packet)
	if packet:sub(1, 4) == "slow" then
		local finish = skynet.hpc() + 5000000
		repeat until skynet.hpc() >= finish
	elseif packet:sub(1, 4) == "hold" then
		skynet.wait()
	else
		socket.write(fd, string.pack(">s2", packet))
	end
end

if ... == "agent" then
	skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT, unpack = skynet.tostring, dispatch = on_packet }
	skynet.start(function() end)
	return
end

skynet.start(function()
	local gate, agents, accepted = skynet.newservice(skynet.getenv "gate" or "gate"), {}, 0
	for i = 1, 4 do agents[i] = skynet.newservice(SERVICE_NAME, "agent") end
	skynet.dispatch("lua", function(_, _, _, event, fd)
		if event == "open" then
			accepted = accepted + 1
			pcall(skynet.call, gate, "lua", "forward", fd, 0, agents[accepted % 4 + 1])
		elseif event == "close" or event == "error" then
			skynet.call(gate, "lua", "kick", fd)
		end
	end)
	local port = tonumber(skynet.getenv "port")
	skynet.call(gate, "lua", "open", { address = "127.0.0.1", port = port, maxclient = 19000 })
end)
