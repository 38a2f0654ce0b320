-- The stock "gate" service, with this service as its watchdog.
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

local gate, events
skynet.dispatch("lua", function(_, source, kind, ...)
	if kind == "agent" or source == gate then events.put(kind, ...) end
end)

local function command(...) return skynet.call(gate, "lua", ...) end

local function open_gate(maxclient)
	gate, events = skynet.newservice "gate", inbox()
	local host, port = command("open", { address = net.HOST, port = 0, maxclient = maxclient, nodelay = true })
	case.equal(host, net.HOST)
	return port
end

local function connect(port)
	local client = net.dial(port)
	local kind, event, fd, address = events.take()
	case.equal({ kind, event, address:match "^(.*):%d+$" }, { "socket", "open", net.HOST })
	return client, fd
end

case("nothing_is_read_until_accept_and_then_the_watchdog_gets_the_packets", function()
	local client, fd = connect(open_gate())
	socket.write(client, net.packet "early")
	net.round_trip()
	case.equal({ events.count(), net.netstat(fd).read }, { 0, 0 })
	command("accept", fd)
	case.equal({ events.take() }, { "socket", "data", fd, "early" })
end)

case("forward_delivers_with_the_fd_as_session_and_the_client_number_as_source", function()
	local client, fd = connect(open_gate())
	local agent = skynet.newservice("gate_agent", skynet.self())
	command("forward", fd, 77, agent)
	net.trickle(client, "\0", "\5hel", "lo\0\2hi")
	case.equal({ events.take() }, { "agent", agent, fd, 77, "hello" })
	case.equal({ events.take() }, { "agent", agent, fd, 77, "hi" })
	case.equal({ net.read_packet(client), net.read_packet(client) }, { "HELLO", "HI" })
end)

case("a_second_forward_moves_the_connection_and_accept_takes_it_back", function()
	local client, fd = connect(open_gate())
	for _, body in ipairs { "lobby", "room" } do
		local agent = skynet.newservice("gate_agent", skynet.self())
		command("forward", fd, 1, agent)
		socket.write(client, net.packet(body))
		case.equal({ events.take() }, { "agent", agent, fd, 1, body })
	end
	command("accept", fd)
	socket.write(client, net.packet "back")
	case.equal({ events.take() }, { "socket", "data", fd, "back" })
end)

case("a_client_that_leaves_is_reported_after_its_last_packet", function()
	local client, fd = connect(open_gate())
	command("accept", fd)
	socket.write(client, net.packet "quit")
	socket.close(client)
	case.equal({ events.take() }, { "socket", "data", fd, "quit" })
	case.equal({ events.take() }, { "socket", "close", fd })
	case.fails(command, "forward", fd)
	command("kick", fd)
end)

case("kick_sends_what_was_written_then_closes_and_reports_close", function()
	local client, fd = connect(open_gate())
	command("accept", fd)
	socket.write(client, net.packet "cheat")
	events.take()
	socket.write(fd, net.packet "banned")
	command("kick", fd)
	case.equal(socket.readall(client), "\0\6banned")
	case.equal({ events.take() }, { "socket", "close", fd })
end)

case("the_connection_that_would_reach_maxclient_is_turned_away", function()
	local port = open_gate(3)
	connect(port)
	connect(port)
	case.equal(socket.read(net.dial(port)), false)
end)

case("a_service_can_take_a_connection_from_the_gate_inside_a_packet", function()
	local client, fd = connect(open_gate())
	command("accept", fd)
	socket.write(client, net.packet "login" .. "\0\9half")
	events.take()
	socket.start(fd)
	socket.write(client, " more")
	case.equal(net.read_packet(fd), "half more")
end)

case("close_frees_the_port_and_leaves_the_clients", function()
	local port = open_gate()
	local client, fd = connect(port)
	command "close"
	case.equal(socket.open(net.HOST, port), nil)
	command("accept", fd)
	socket.write(client, net.packet "on")
	case.equal({ events.take() }, { "socket", "data", fd, "on" })
end)

case("a_client_that_leaves_makes_room_under_maxclient", function()
	local port = open_gate(2)
	local client, fd = connect(port)
	command("accept", fd)
	case.equal(socket.read(net.dial(port)), false)
	socket.close(client)
	case.equal({ events.take() }, { "socket", "close", fd })
	connect(port)
end)

case("more_packets_than_the_credit_covers_all_arrive_in_order", function()
	local client, fd = connect(open_gate())
	command("accept", fd)
	for i = 1, 3000 do socket.write(client, net.packet(tostring(i))) end
	for i = 1, 3000 do case.equal(select(4, events.take()), tostring(i)) end
end)

case("forward_takes_the_name_of_an_agent", function()
	local client, fd = connect(open_gate())
	assert(case.fails(command, "forward", fd, 0, "lobby"):find "no service is called lobby")
	require("skynet.manager").name("lobby", skynet.newservice("gate_agent", skynet.self()))
	command("forward", fd, 0, "lobby")
	socket.write(client, net.packet "hi")
	case.equal({ select(3, events.take()) }, { fd, gate, "hi" })
end)

case.run()
