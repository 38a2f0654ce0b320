-- Logs the memory of each service and of the process, and ends.
local memory = require "skynet.memory"
local skynet = require "skynet"

skynet.start(function()
	memory.dump()
	memory.dumpinfo()
	skynet.exit()
end)
