-- Each of these raises if a start finds what the last one left.
local skynet = require "skynet"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local sharedata = require "skynet.sharedata"
local socket = require "skynet.socket"

skynet.start(function()
	if db.get "broken" then error "the game is broken" end
	db.set("starts", (db.get "starts" or 0) + 1)
	skynet.setenv("started", "yes")
	sharedata.new("prices", { sword = db.get "starts" })
	skynet.uniqueservice "counter"
	socket.listen("127.0.0.1", 2)
	gateway.open { agent = "player", listen = "tcp://127.0.0.1:1" }
end)
