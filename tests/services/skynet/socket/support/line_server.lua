-- A line protocol on `skynet.socket`: "NAME [NUMBER]". A command that returns true ends the connection;
-- any other is answered with "ok".
local skynet = require "skynet"
local socket = require "skynet.socket"

local commands, subscribers = {}, {}

local function block(number, size) return string.rep(string.pack(">I8", number), size // 8) end

function commands.ping() skynet.sleep(0) end

function commands.subscribe(id) subscribers[id] = true end

function commands.publish(_, number)
	local data = block(number, 512 * 1024)
	for id in pairs(subscribers) do socket.write(id, data) end
end

function commands.download(id, count)
	local blocks = {}
	for number = 1, count do blocks[number] = block(number, 1024) end
	socket.write(id, table.concat(blocks))
	return true
end

function commands.reverse(id)
	socket.write(id, "ok\n")
	local data = socket.readall(id) or ""
	skynet.sleep(20)
	socket.write(id, data:reverse())
	return true
end

function commands.hold(id)
	socket.write(id, "ok\n")
	skynet.wait()
end

function commands.farewell(id, count)
	commands.download(id, count)
	require("skynet.manager").abort()
end

local function serve(id)
	socket.start(id)
	while true do
		local line = socket.readline(id)
		if not line then break end
		local name, number = line:match "(%a+) ?(%d*)"
		if commands[name](id, tonumber(number)) then break end
		socket.write(id, "ok\n")
	end
	subscribers[id] = nil
	socket.close(id)
end

skynet.start(function()
	local listener = socket.listen("127.0.0.1", tonumber(skynet.getenv "port"), 4096)
	socket.start(listener, function(id) skynet.fork(serve, id) end)
end)
