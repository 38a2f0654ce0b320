-- Sends a note to the address in its argument from its first line, and one from its last, each to a new node.
local cluster = require "skynet.cluster"
local skynet = require "skynet"

local address = tonumber((...))

cluster.send("early", address, "note", "first")

skynet.start(function()
	cluster.get_sender "early"
	cluster.send("late", address, "note", "last")
	skynet.exit()
end)
