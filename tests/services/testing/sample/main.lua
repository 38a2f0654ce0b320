local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	skynet.newservice "tools"
	gateway.open {
		agent = "player",
		listen = "tcp://127.0.0.1:1",
		proxy_protocol = true,
		trusted_proxies = { "127.0.0.1" },
	}
end)
