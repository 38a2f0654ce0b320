-- WebSocket echo on `http.websocket`; each message goes back with its own type.
-- A message that starts with "hold" keeps its handler waiting for good.
local skynet = require "skynet"
local socket = require "skynet.socket"
local websocket = require "http.websocket"

local events = {}
function events.message(id, data, kind)
	if data:sub(1, 4) == "hold" then skynet.wait() end
	websocket.write(id, data, kind)
end

skynet.start(function()
	local listener = socket.listen("127.0.0.1", tonumber(skynet.getenv "port"), 4096)
	socket.start(listener, function(id, address)
		skynet.fork(websocket.accept, id, events, skynet.getenv "protocol", address)
	end)
end)
