-- Opens the node that the key `node` names. A line on `port` names a node and a word for it. Outcomes are logged.
local cluster = require "skynet.cluster"
local skynet = require "skynet.manager"
local socket = require "skynet.socket"

skynet.start(function()
	local node = skynet.getenv "node"
	skynet.dispatch("lua", function(_, _, word)
		skynet.error("asked:", word)
		if word == "hang" then skynet.wait() end
		if word == "slow" then skynet.sleep(150 * skynet.getenv "skynet_cluster_timeout") end
		skynet.retpack(word .. " from " .. node)
	end)
	cluster.register "self"
	cluster.open(node)
	socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(id)
		socket.start(id)
		for line in function() return socket.readline(id) or nil end do
			local callee, word = line:match "(%S+) (%S+)"
			skynet.error(word .. ":", pcall(cluster.call, callee, "@self", word))
		end
	end)
end)
