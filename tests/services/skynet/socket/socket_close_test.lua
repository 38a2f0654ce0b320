-- skynet.socket: the ways in which a connection ends.
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

case("close_does_not_wait_for_the_backlog_and_still_sends_it", function()
	local client, server = net.unstarted_pair()
	local data = net.pattern(8 << 20)
	socket.write(client, data)
	socket.close(client)
	socket.start(server)
	assert(socket.read(server, #data) == data, "the bytes differ")
	case.equal(socket.read(server), false)
end)

case("a_socket_closed_by_its_peer_is_disconnected_but_valid_until_close", function()
	local client, server = net.pair()
	case.equal({ socket.disconnected(server), socket.invalid(server) }, { false, false })
	socket.write(client, "last")
	socket.close(client)
	case.eventually(function() return socket.disconnected(server) end)
	case.equal(socket.invalid(server), false)
	case.equal(socket.read(server, 4), "last")
	socket.close(server)
	case.equal(socket.invalid(server), true)
	case.equal(socket.disconnected(server), nil)
end)

case("after_close_write_returns_false_read_raises_and_close_does_nothing", function()
	local client = net.pair()
	socket.close(client)
	case.equal(socket.write(client, "late"), false)
	case.fails(socket.read, client)
	socket.close(client)
end)

case("close_wakes_a_reader_in_another_coroutine", function()
	local _, server = net.pair()
	local results = inbox()
	skynet.fork(function() results.put(socket.read(server, 4)) end)
	skynet.yield()
	socket.close(server)
	case.equal({ results.take() }, { false, "" })
end)

case("close_returns_after_that_reader_has_had_its_answer", function()
	local _, server = net.pair()
	local got
	skynet.fork(function() got = { socket.read(server) } end)
	skynet.yield()
	socket.close(server)
	case.equal(got, { false, "" })
end)

case("shutdown_ends_both_sides_and_leaves_the_id_to_be_closed", function()
	local client, server = net.pair()
	socket.shutdown(server)
	case.equal(socket.read(server), false)
	case.equal(socket.read(client), false)
	case.equal({ socket.disconnected(server), socket.invalid(server) }, { true, false })
end)

case("onclose_runs_once_whichever_side_closes", function()
	local client, server = net.pair()
	local closed = inbox()
	socket.onclose(client, closed.put)
	socket.onclose(server, closed.put)
	socket.close(client)
	local seen = { [closed.take()] = true, [closed.take()] = true }
	case.equal(seen, { [client] = true, [server] = true })
	socket.close(server)
	net.round_trip()
	case.equal(closed.count(), 0)
end)

case("close_fd_turns_a_client_away_and_refuses_a_started_socket", function()
	local client, server = net.unstarted_pair()
	case.fails(socket.close_fd, client)
	socket.close_fd(server)
	case.equal(socket.read(client), false)
end)

case("what_was_written_arrives_though_the_closer_left_input_unread", function()
	local client, server = net.unstarted_pair()
	local data = net.pattern(6 << 20)
	socket.write(client, ("x"):rep(1 << 20))
	socket.write(server, data)
	socket.close_fd(server)
	assert(socket.readall(client) == data, "the bytes differ")
end)

-- The closer discards input for a while only if its peer may not have read everything yet.
case("writes_to_a_peer_that_closed_in_silence_fail_once_one_has_reached_it", function()
	local client, server = net.pair()
	socket.close(client)
	case.equal(socket.read(server), false)
	for _ = 1, 3 do
		socket.write(server, "anyone?")
		net.round_trip()
	end
	case.equal(socket.write(server, "anyone?"), false)
end)

case("writes_to_a_peer_that_wrote_and_closed_come_to_fail_and_its_bytes_are_kept", function()
	local client, server = net.pair()
	socket.write(client, "bye")
	socket.close(client)
	case.eventually(function() return socket.lwrite(server, "anyone?") == false end)
	case.equal(socket.read(server, 3), "bye")
end)

case.run()
