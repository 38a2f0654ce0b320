-- skynet.socket: datagrams. A sender's address is an opaque string, fit for sendto, udp_address and table keys.
local case = require "case"
local inbox = require "inbox"
local skynet = require "skynet"
local socket = require "skynet.socket"

local HOST = "127.0.0.1"
local function port(key) return tonumber(skynet.getenv(key)) end

case("udp_connect_sets_the_target_of_write_and_sendto_answers", function()
	local at_server, at_client = inbox(), inbox()
	local server = socket.udp(at_server.put, HOST, port "port")
	local client = socket.udp(at_client.put, HOST, port "port2")
	socket.udp_connect(client, HOST, port "port")
	socket.write(client, "ping\0")
	local data, from = at_server.take()
	case.equal({ data, socket.udp_address(from) }, { "ping\0", HOST, port "port2" })
	case.equal(socket.sendto(server, from, "pong"), true)
	data, from = at_client.take()
	case.equal({ data, socket.udp_address(from) }, { "pong", HOST, port "port" })
end)

case("udp_dial_reaches_udp_listen_and_each_write_is_one_datagram", function()
	local at_server, at_client = inbox(), inbox()
	local server = socket.udp_listen(HOST, port "port3", at_server.put)
	local client = socket.udp_dial(HOST, port "port3", at_client.put)
	socket.write(client, "one")
	socket.write(client, "two")
	local first, from = at_server.take()
	local second, from_again = at_server.take()
	case.equal({ first, second, from_again }, { "one", "two", from })
	socket.sendto(server, from, "three")
	case.equal(at_client.take(), "three")
end)

case("datagrams_travel_over_ipv6_and_may_be_empty", function()
	local at_server = inbox()
	socket.udp_listen("::1", port "port", at_server.put)
	socket.write(socket.udp_dial("::1", port "port", error), "")
	local data, from = at_server.take()
	case.equal({ data, (socket.udp_address(from)) }, { "", "::1" })
end)

case("a_write_with_no_target_or_after_close_gives_false", function()
	local id = socket.udp(error)
	case.equal(socket.write(id, "lost"), false)
	case.fails(socket.udp_connect, id, "::1", 9)
	socket.udp_connect(id, HOST, port "port")
	socket.close(id)
	case.equal({ socket.write(id, "late"), socket.invalid(id) }, { false, true })
end)

case("a_port_in_use_raises_and_is_free_after_close", function()
	local id = socket.udp(error, "127.0.0.2", port "port")
	assert(case.fails(socket.udp, error, "127.0.0.2", port "port"):find "in use")
	socket.close(id)
	socket.udp(error, "127.0.0.2", port "port")
end)

case("a_string_that_is_no_sender_is_refused", function()
	case.fails(socket.udp_address, "short")
end)

case.run()
