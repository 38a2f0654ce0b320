local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	gateway.open { agent = "player", listen = "tcp://127.0.0.1:1", limits = { unsent_bytes = 100000 } }
end)
