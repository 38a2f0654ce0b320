-- Starts the service that each line of the standard input names.
local skynet = require "skynet"
local socket = require "skynet.socket"
local logger = require "skyloom.internal.api.logger"

local function serve()
	local input, failure = socket.stdin()
	if not input then return logger.warn("the console cannot read the standard input:", failure) end
	for line in function() return socket.readline(input) or nil end do
		if line:find "%S" then
			local started, problem = pcall(skynet.newservice, line)
			if not started then logger.warn(problem) end
		end
	end
	skynet.exit()
end

skynet.start(function() skynet.fork(serve) end)
