-- Sends a large message to the echo server at the key `url`, and logs how that went.
local net = require "net"
local skynet = require "skynet"
local websocket = require "http.websocket"

skynet.start(function()
	local ok, failure = pcall(function()
		local id, data = websocket.connect(skynet.getenv "url"), net.pattern(300000)
		websocket.write(id, data)
		assert(websocket.read(id) == data, "the bytes differ")
		websocket.close(id, 1000)
	end)
	skynet.error("outcome:", ok and "echoed" or tostring(failure))
end)
