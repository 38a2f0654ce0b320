local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	local web, tcp = "127.0.0.1:" .. skynet.getenv "port", "127.0.0.1:" .. skynet.getenv "port2"
	gateway.open {
		agent = "player",
		listen = { "ws://" .. web, "tcp://" .. tcp },
		static = "web",
	}
	skynet.error(("Play at http://%s/"):format(web))
end)
