-- A C service's sockets. Skynet passes these cases too.
local skynet = require "skynet.manager"
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local observer = require "observer"
local socket = require "skynet.socket"

local DATA, CONNECTED, CLOSED, ACCEPTED, ERROR, DATAGRAM = 1, 2, 3, 4, 5, 6
local HOST, event = net.HOST, observer.event
local puppet, listener, port

local function tell(...) return tonumber(observer.ask(puppet, ...)) end

-- Returns Lua's end of a new connection, and the C service's, which is started.
local function pair()
	local client = net.dial(port)
	local kind, id, server, address = table.unpack(event())
	case.equal({ kind, id, address:match "^(.*):%d+$" }, { ACCEPTED, listener, HOST })
	tell("start", server)
	case.equal(event(), { CONNECTED, server, 0, "start" })
	return client, server
end

case("it_listens", function()
	puppet, port = skynet.launch "puppet", tonumber(skynet.getenv "port")
	listener = tell("listen", port, HOST)
	case.equal(event(), { CONNECTED, listener, port, HOST })
	tell("start", listener)
	case.equal(event(), { CONNECTED, listener, 0, "start" })
	case.equal(tell("listen", port, HOST), -1)
end)

case("it_reads_and_writes_and_hears_of_the_end", function()
	local client, server = pair()
	socket.write(client, "ping")
	case.equal(event(), { DATA, server, 4, "ping" })
	case.equal({ tell("write", server, "high"), tell("write_low", server, "low") }, { 0, 0 })
	case.equal(socket.read(client, 7), "highlow")
	socket.close(client)
	case.equal(event(), { CLOSED, server, 0, "" })
	case.equal(tell("write", 9999, "lost"), -1)
end)

case("it_closes_and_shuts_down", function()
	for _, verb in ipairs { "close", "shutdown" } do
		local client, server = pair()
		tell(verb, server)
		case.equal(event(), { CLOSED, server, 0, "" })
		case.equal(socket.readall(client) or "", "")
	end
end)

case("it_pauses_and_describes_a_socket", function()
	local client, server = pair()
	socket.write(client, "abc")
	event()
	tell("pause", server)
	case.eventually(function()
		return observer.ask(puppet, "info", server):find(("^2 %d 3 0 127.0.0.1:%%d+$"):format(puppet))
	end)
	socket.write(client, "later")
	net.round_trip()
	case.equal(observer.count(), 0)
	tell("start", server)
	case.equal(event(), { CONNECTED, server, 0, "transfer" })
	case.equal(event(), { DATA, server, 5, "later" })
end)

case("a_socket_passes_from_c_to_lua", function()
	local client, server = pair()
	assert(socket.start(server))
	socket.write(client, "for lua")
	case.equal(socket.read(server, 7), "for lua")
end)

case("it_connects_or_hears_why_not", function()
	local accepted = inbox()
	local other_port, other = net.listen(accepted.put)
	local id = tell("connect", other_port, HOST)
	case.equal(event(), { CONNECTED, id, 0, HOST })
	accepted.take()
	socket.close(other)
	id = tell("connect", skynet.getenv "port3", HOST)
	local failure = event()
	case.equal({ failure[1], failure[2], failure[4]:match "refused" }, { ERROR, id, "refused" })
	tell("start", 9999)
	case.equal(event(), { ERROR, 9999, 0, "invalid socket" })
end)

case("it_reads_a_descriptor", function()
	local id = tell("bind", 0, "piped")
	case.equal(event(), { CONNECTED, id, 0, "binding" })
	case.equal(event(), { DATA, id, 5, "piped" })
end)

case("it_sends_and_answers_datagrams", function()
	local udp_port = skynet.getenv "port2"
	local server = tell("udp_listen", udp_port, HOST)
	local dialled, plain = tell("udp_dial", udp_port, HOST), tell "udp"
	case.equal(tell("udp_connect", plain, udp_port), 0)
	for _, client in ipairs { dialled, plain } do
		tell("write", client, "knock")
		case.equal(event(), { DATAGRAM, server, 5, "knock" })
		case.equal(tell("udp_answer", server, "who"), 0)
		case.equal(event(), { DATAGRAM, client, 3, "who" })
	end
end)

case.run()
