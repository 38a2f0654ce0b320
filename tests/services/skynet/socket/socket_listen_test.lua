-- skynet.socket: listening and connecting.
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

case("listen_on_port_zero_returns_the_address_and_the_chosen_port", function()
	local id, host, port = socket.listen("127.0.0.1", 0)
	case.equal({ math.type(id), host, math.type(port), port > 0 }, { "integer", "127.0.0.1", "integer", true })
	case.fails(socket.listen, host, port)
end)

case("listen_and_open_take_host_and_port_as_one_string", function()
	local wanted, accepted = tonumber(skynet.getenv "port"), inbox()
	local listener, _, port = socket.listen("127.0.0.1:" .. wanted)
	case.equal(port, wanted)
	case.equal(socket.start(listener, accepted.put), listener)
	local client = assert(socket.open("127.0.0.1:" .. port))
	local server, address = accepted.take()
	assert(address:match "^127%.0%.0%.1:%d+$", address)
	assert(server ~= client and server ~= listener)
end)

case("bytes_sent_before_start_wait_for_it", function()
	local client, server = net.unstarted_pair()
	socket.write(client, "early")
	net.round_trip()
	case.equal(socket.start(server), server)
	case.equal(socket.read(server, 5), "early")
end)

case("a_refused_connection_returns_nil_and_a_reason", function()
	local port, listener = net.listen(socket.close_fd)
	socket.close(listener)
	local id, reason = socket.open(net.HOST, port)
	case.equal(id, nil)
	assert(reason:lower():find "refused", reason)
end)

case("a_port_in_use_is_named_with_the_cause", function()
	local _, host, port = socket.listen("127.0.0.1", 0)
	local failure = case.fails(socket.listen, host, port)
	assert(failure:find(("cannot listen on 127.0.0.1:%d: address already in use"):format(port), 1, true), failure)
end)

case("a_closed_port_can_be_had_again_at_once", function()
	local port = tonumber(skynet.getenv "port2")
	for _ = 1, 20 do
		local listener = socket.listen("127.0.0.1", port)
		socket.start(listener, socket.close_fd)
		socket.close(listener)
	end
	case.equal(socket.open("127.0.0.1", port), nil)
end)

case("ipv6_works_with_and_without_brackets", function()
	local accepted = inbox()
	local listener, host, port = socket.listen("::1", 0)
	case.equal(host, "::1")
	socket.start(listener, accepted.put)
	assert(socket.open(("[::1]:%d"):format(port)))
	assert(socket.open("::1", port))
	assert(select(2, accepted.take()):match "^::1:%d+$")
end)

case("names_are_looked_up_to_listen_connect_and_resolve", function()
	-- Not digits to us, so it goes to the system's resolver, which needs no name server for it.
	local name = "127.1"
	case.equal(socket.resolve(name), { "127.0.0.1" })
	local listener, host, port = socket.listen(name, 0)
	case.equal(host, "127.0.0.1")
	socket.start(listener, socket.close_fd)
	assert(socket.open(name, port))
	assert(socket.open("localhost", tostring(port)))
end)

case("a_name_that_cannot_be_looked_up_is_named", function()
	local name = "no\0name"
	assert(case.fails(socket.resolve, name):find "cannot look up")
	local id, failure = socket.open(name, 80)
	assert(id == nil and failure:find "cannot look up", failure)
end)

case("a_malformed_address_raises", function()
	for _, address in ipairs { "127.0.0.1", "127.0.0.1:", "127.0.0.1:x", "127.0.0.1:70000", "127.0.0.1:0" } do
		case.fails(socket.open, address)
	end
end)

case("netstat_describes_listeners_and_connections", function()
	local accepted = inbox()
	local port, listener = net.listen(accepted.put)
	local client = net.dial(port)
	local server = socket.start((accepted.take()))
	socket.write(client, "12345")
	socket.read(server, 5)
	local of_listener, of_client = net.netstat(listener), net.netstat(client)
	local address = "127.0.0.1:" .. port
	case.equal({ of_listener.type, of_listener.accept, of_listener.sock }, { "LISTEN", 1, address })
	case.equal({ of_client.type, of_client.peer, of_client.address }, { "TCP", address, skynet.self() })
	case.equal({ of_client.write, of_client.wbuffer, net.netstat(server).read }, { 5, 0, 5 })
end)

case("a_child_process_inherits_no_socket_even_one_that_is_being_connected", function()
	local function sockets_of_a_child()
		local listing <close> = assert(io.popen "ls -l /proc/self/fd")
		return select(2, listing:read("a"):gsub("socket:", ""))
	end
	local function is_dialling(port)
		local connections <close> = assert(io.open "/proc/net/tcp")
		return connections:read("a"):find((":%04X 02 "):format(port))
	end
	local before = sockets_of_a_child()
	net.pair()
	socket.udp(function() end, net.HOST, 0)
	-- Nobody accepts here, so the backlog fills and the last ones wait.
	local listener, _, port = socket.listen(net.HOST, 0, 1)
	for _ = 1, 4 do skynet.fork(socket.open, net.HOST, port) end
	case.eventually(function() return is_dialling(port) end)
	case.equal(sockets_of_a_child(), before)
	socket.close(listener)
end)

case.run()
