-- skynet.socket: read, readline, readall and block.
-- config: {"socket_read_bytes": 4194304}
local case = require "case"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

case("read_with_a_size_joins_and_cuts_what_arrives", function()
	local client, server = net.pair()
	skynet.fork(net.trickle, client, "ab", "c\0e", "fgh")
	case.equal(socket.read(server, 6), "abc\0ef")
	case.equal(socket.read(server, 1), "g")
	case.equal(socket.read(server), "h")
end)

case("a_short_read_at_the_end_returns_false_and_the_rest", function()
	local client, server = net.pair()
	socket.write(client, "abc")
	socket.close(client)
	case.equal({ socket.read(server, 10) }, { false, "abc" })
	case.equal({ socket.read(server) }, { false, "" })
end)

case("readline_drops_the_separator_and_nothing_else", function()
	local client, server = net.pair()
	skynet.fork(net.trickle, client, "one\r\n\ntwo\r", "\nthree<", "|", ">tail")
	case.equal(socket.readline(server), "one\r")
	case.equal(socket.readline(server), "")
	case.equal(socket.readline(server, "\r\n"), "two")
	case.equal(socket.readline(server, "<|>"), "three")
	socket.close(client)
	case.equal({ socket.readline(server) }, { false, "tail" })
end)

case("readall_waits_for_the_end_of_the_stream", function()
	local client, server = net.pair()
	skynet.fork(function()
		net.trickle(client, "a\n", "b", "c")
		socket.close(client)
	end)
	case.equal(socket.readall(server), "a\nbc")
	case.equal(socket.readall(server), false)
end)

-- Reading pauses at 128 KiB unread; a reader that wants more than that must lift the pause.
case("a_read_larger_than_the_buffer_limit_completes", function()
	local client, server = net.pair()
	local data = net.pattern(3 << 20)
	socket.write(client, data)
	case.eventually(function() return not net.netstat(server).reading end)
	assert(socket.read(server, #data) == data, "the bytes differ")
end)

case("block_waits_for_bytes_without_taking_them", function()
	local client, server = net.pair()
	skynet.fork(net.trickle, client, "x")
	case.equal(socket.block(server), true)
	case.equal(socket.read(server), "x")
	skynet.fork(socket.close, client)
	case.equal(socket.block(server), false)
end)

case("limit_closes_a_connection_whose_line_never_ends", function()
	local client, server = net.pair()
	socket.limit(server, 64)
	socket.write(client, "short\n")
	case.equal(socket.readline(server), "short")
	socket.write(client, ("x"):rep(200))
	case.equal(socket.readline(server), false)
	case.equal(socket.read(client), false)
end)

case("a_read_of_no_bytes_gives_an_empty_string_at_once", function()
	local _, server = net.pair()
	case.equal(socket.read(server, 0), "")
	case.fails(socket.read, server, -1)
end)

case("a_line_past_the_read_limit_closes_the_connection", function()
	local client, server = net.pair()
	socket.write(client, ("x"):rep(5 << 20))
	case.equal(socket.readline(server), false)
	case.equal(socket.read(client), false)
end)

case("limit_closes_a_connection_that_sends_while_nobody_reads", function()
	local client, server = net.pair()
	socket.limit(server, 64)
	socket.write(client, ("x"):rep(200))
	case.equal(socket.read(client), false)
end)

case("limit_does_not_apply_to_a_read_with_a_size", function()
	local client, server = net.pair()
	socket.limit(server, 64)
	skynet.fork(socket.write, client, ("x"):rep(3 << 20))
	case.equal(#socket.read(server, 3 << 20), 3 << 20)
end)

case("a_second_reader_is_refused_and_the_first_goes_on", function()
	local client, server = net.pair()
	local first
	skynet.fork(function() first = socket.read(server, 2) end)
	skynet.yield()
	assert(case.fails(socket.read, server, 2):find "already reading")
	socket.write(client, "ok")
	case.eventually(function() return first == "ok" end)
end)

case("pause_stops_reading_until_a_read_waits", function()
	local client, server = net.pair()
	socket.pause(server)
	case.equal(net.netstat(server).reading, false)
	socket.write(client, "held")
	case.equal(socket.read(server, 4), "held")
	case.equal(net.netstat(server).reading, true)
end)

case("a_socket_that_nobody_reads_takes_in_little", function()
	local client, server = net.pair()
	socket.write(client, net.pattern(3 << 20))
	case.eventually(function() return not net.netstat(server).reading end)
	assert(net.netstat(server).read <= 256 << 10)
end)

case("lines_and_sized_reads_survive_any_split", function()
	math.randomseed(7)
	local client, server = net.pair()
	local items, parts = {}, {}
	for i = 1, 300 do
		items[i] = net.pattern(math.random(0, 3000))
		parts[i] = #items[i] .. "\r\n" .. items[i]
	end
	skynet.fork(function()
		local all, at = table.concat(parts), 1
		while at <= #all do
			local size = math.random(1, 2000)
			socket.write(client, all:sub(at, at + size - 1))
			at = at + size
			skynet.yield()
		end
	end)
	for _, item in ipairs(items) do
		assert(socket.read(server, tonumber((socket.readline(server, "\r\n")))) == item, "the bytes differ")
	end
end)

case.run()
