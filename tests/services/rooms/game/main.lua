local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	gateway.open {
		agent = "player",
		listen = { "ws://127.0.0.1:" .. skynet.getenv "port", "tcp://127.0.0.1:" .. skynet.getenv "port2" },
		grace = tonumber(skynet.getenv "grace" or 300),
		limits = load("return " .. (skynet.getenv "limits" or "{}"))(),
	}
end)
