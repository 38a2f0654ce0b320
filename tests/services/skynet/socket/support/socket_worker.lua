-- Works on a socket that another service accepted.
local skynet = require "skynet"
local socket = require "skynet.socket"

local commands = setmetatable({}, { __index = socket })

function commands.write_and_exit(id, data)
	socket.start(id)
	socket.write(id, data)
	skynet.exit()
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, command, ...) skynet.retpack(commands[command](...)) end)
end)
