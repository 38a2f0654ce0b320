local skynet = require "skynet.manager"
local socket = require "skynet.socket"

skynet.start(function()
	local input, count = assert(socket.stdin()), 0
	while socket.readline(input) == tostring(count) do count = count + 1 end
	print(count .. " lines")
	skynet.abort()
end)
