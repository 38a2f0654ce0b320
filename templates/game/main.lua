-- Starts the game's services, and lets players in.
local skynet = require "skynet"
local gateway = require "skyloom.gateway"

skynet.start(function()
	skynet.newservice "mine"
	local urls = gateway.open { agent = "player", listen = "ws://127.0.0.1:" .. skynet.getenv "port", static = "web" }
	skynet.error("play at " .. urls[1]:gsub("^ws", "http"))
end)
