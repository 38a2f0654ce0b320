-- skynet.socket: passing a connection to another service.
local case = require "case"
local net = require "net"
local skynet = require "skynet.manager"
local socket = require "skynet.socket"

case("another_service_starts_an_accepted_socket_and_gets_every_byte", function()
	local client, server = net.unstarted_pair()
	socket.write(client, "before ")
	local worker = skynet.newservice "socket_worker"
	case.equal(skynet.call(worker, "lua", "start", server), server)
	socket.write(client, "after")
	case.equal(skynet.call(worker, "lua", "read", server, 12), "before after")
end)

case("abandon_keeps_the_connection_open_for_the_next_owner", function()
	local client, server = net.pair()
	socket.write(client, "login\n")
	case.equal(socket.readline(server), "login")
	socket.abandon(server)
	case.equal(socket.invalid(server), true)
	local worker = skynet.newservice "socket_worker"
	case.equal(skynet.call(worker, "lua", "start", server), server)
	skynet.call(worker, "lua", "write", server, "go\n")
	case.equal(socket.readline(client), "go")
	socket.write(client, "play")
	case.equal(skynet.call(worker, "lua", "read", server, 4), "play")
end)

case("a_service_that_exits_sends_what_it_wrote_and_closes_its_sockets", function()
	local client, server = net.unstarted_pair()
	skynet.send(skynet.newservice "socket_worker", "lua", "write_and_exit", server, "farewell")
	case.equal(socket.readall(client), "farewell")
end)

case("the_next_owner_gets_the_bytes_that_the_last_did_not_read", function()
	local client, server = net.pair()
	local data = net.pattern(1 << 20)
	socket.write(client, "login\n" .. data)
	case.equal(socket.readline(server), "login")
	socket.abandon(server)
	local worker = skynet.newservice "socket_worker"
	skynet.call(worker, "lua", "start", server)
	assert(skynet.call(worker, "lua", "read", server, #data) == data, "the bytes differ")
end)

case("the_next_owner_learns_that_the_peer_had_hung_up", function()
	local client, server = net.pair()
	socket.write(client, "last")
	socket.close(client)
	case.eventually(function() return socket.disconnected(server) end)
	socket.abandon(server)
	local worker = skynet.newservice "socket_worker"
	skynet.call(worker, "lua", "start", server)
	case.equal({ skynet.call(worker, "lua", "read", server, 10) }, { false, "last" })
end)

case("a_reader_whose_socket_is_taken_over_gets_false", function()
	local client, server = net.pair()
	local worker = skynet.newservice "socket_worker"
	skynet.send(worker, "lua", "start", server)
	case.equal(socket.read(server), false)
	socket.write(client, "yours")
	case.equal(skynet.call(worker, "lua", "read", server, 5), "yours")
end)

case("a_killed_service_loses_its_connections_and_its_ports", function()
	local client, server = net.unstarted_pair()
	local worker = skynet.newservice "socket_worker"
	skynet.call(worker, "lua", "start", server)
	local listener, _, port = skynet.call(worker, "lua", "listen", net.HOST, 0)
	skynet.kill(worker)
	case.equal(socket.read(client), false)
	case.eventually(function() return not net.netstat(listener) end)
	case.equal(socket.open(net.HOST, port), nil)
end)

case("a_socket_outlives_the_service_that_abandoned_it", function()
	local client, server = net.unstarted_pair()
	local worker = skynet.newservice "socket_worker"
	skynet.call(worker, "lua", "start", server)
	local listener = skynet.call(worker, "lua", "listen", net.HOST, 0)
	skynet.call(worker, "lua", "abandon", server)
	skynet.kill(worker)
	case.eventually(function() return not net.netstat(listener) end)
	case.equal(socket.start(server), server)
	socket.write(client, "still here")
	case.equal(socket.read(server, 10), "still here")
end)

case("starting_an_unknown_id_gives_nil_and_a_reason", function()
	case.equal({ socket.start(123456) }, { nil, "invalid socket" })
	case.equal(socket.invalid(123456), true)
end)

case.run()
