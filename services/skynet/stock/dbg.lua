-- Prints the answer of ".launcher" to the command in its arguments, and ends.
local listing = require "skyloom.internal.skynet.console.listing"
local skynet = require "skynet"

local words = { ... }

skynet.start(function()
	io.write(listing(skynet.call(".launcher", "lua", table.unpack(words))))
	skynet.exit()
end)
