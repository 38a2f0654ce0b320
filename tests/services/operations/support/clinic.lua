-- A game with something wrong for the dashboard to find. Each fault begins when a client asks for it.
local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	gateway.open { agent = "patient", agents = 2, listen = "ws://127.0.0.1:" .. skynet.getenv "port" }
end)
