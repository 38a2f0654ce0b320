-- Skynet's own C gate, from a checkout.
local skynet = require "skynet.manager"
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local observer = require "observer"
local socket = require "skynet.socket"

local packets = inbox()
skynet.register_protocol {
	name = "client",
	id = skynet.PTYPE_CLIENT,
	pack = function(text) return text end,
	unpack = skynet.tostring,
	dispatch = function(_, _, packet)
		skynet.ignoreret()
		packets.put(packet)
	end,
}

case("it_passes_packets_both_ways", function()
	local port = tonumber(skynet.getenv "port")
	local gate = skynet.launch("gate", "S", ".observer", net.HOST .. ":" .. port, 0, 16)
	local client = net.dial(port)
	local id = tonumber(observer.take():match "^(%d+) open %d+ 127.0.0.1:")
	skynet.send(gate, "text", "start", id)
	socket.write(client, net.packet "hello")
	case.equal(observer.take(), id .. " data hello")

	skynet.send(gate, "text", "forward", id, skynet.address(skynet.self()), ":0")
	skynet.send(gate, "client", net.packet "welcome" .. string.pack("<i4", id))
	case.equal(net.read_packet(client), "welcome")
	local body = net.pattern(60000)
	socket.write(client, net.packet(body):rep(50))
	for _ = 1, 50 do case.equal(packets.take(), body) end

	socket.close(client)
	case.equal(observer.take(), id .. " close")
	skynet.kill(gate)
end)

case.run()
