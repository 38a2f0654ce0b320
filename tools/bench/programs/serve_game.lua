-- Starts the first game for a load that comes from one address, as fast as it is answered.
local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	gateway.open {
		agent = skynet.getenv "agent" or "player",
		listen = { "ws://127.0.0.1:" .. skynet.getenv "port", "tcp://127.0.0.1:" .. skynet.getenv "port2" },
		limits = { connections_per_address = 20000, accounts_per_address = 20000, requests_per_second = 1000000 },
	}
end)
