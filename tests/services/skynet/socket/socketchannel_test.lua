-- skynet.socketchannel against a line server that each case plays by hand.
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"

-- Returns a channel, and an inbox of (line, connection) as the server reads them.
local function open(options)
	local lines = inbox()
	options.host, options.port = net.HOST, net.listen(function(id)
		socket.start(id)
		for line in function() return socket.readline(id) or nil end do lines.put(line, id) end
	end)
	return socketchannel.channel(options), lines
end

-- Makes a request in the background; the inbox gets what pcall returns.
local function ask(channel, ...)
	local result = inbox()
	skynet.fork(function(...) result.put(pcall(channel.request, channel, ...)) end, ...)
	return result
end

local function read_reply(link)
	local line = link:readline "\n"
	return line:sub(1, 1) == "+", line:sub(2)
end

case("in_order_mode_replies_go_to_requests_in_turn_and_false_raises", function()
	local channel, lines = open {}
	channel:connect(true)
	local first = ask(channel, "1\n", read_reply)
	local second = ask(channel, "2\n", read_reply)
	local third = ask(channel, "3\n", read_reply)
	local _, id = lines.take()
	case.equal({ (lines.take()), (lines.take()) }, { "2", "3" })
	socket.write(id, "+one\n-no such key\n+three\n")
	case.equal({ first.take() }, { true, "one" })
	local ok, reason = second.take()
	assert(not ok and reason:find "no such key", reason)
	case.equal({ third.take() }, { true, "three" })
end)

case("in_session_mode_replies_may_come_in_any_order", function()
	local channel, lines = open {
		response = function(link) return tonumber(link:read(1)), true, link:readline "\n" end,
	}
	local first, second = ask(channel, "a\n", 1), ask(channel, "b\n", 2)
	lines.take()
	local _, id = lines.take()
	socket.write(id, "2second\n")
	case.equal({ second.take() }, { true, "second" })
	case.equal(first.count(), 0)
	socket.write(id, "1first\n")
	case.equal({ first.take() }, { true, "first" })
end)

case("a_lost_link_fails_the_request_and_the_next_one_reconnects_through_auth", function()
	local channel, lines = open { auth = function(self) self:request "auth\n" end }
	local lost = ask(channel, "get\n", read_reply)
	case.equal(lines.take(), "auth")
	local _, old = lines.take()
	socket.close(old)
	local ok, reason = lost.take()
	assert(not ok and reason == socketchannel.error, tostring(reason))
	local retried = ask(channel, "again\n", read_reply)
	case.equal(lines.take(), "auth")
	local line, new = lines.take()
	case.equal({ line, new ~= old }, { "again", true })
	socket.write(new, "+fine\n")
	case.equal({ retried.take() }, { true, "fine" })
end)

case("an_answer_in_parts_is_a_list_and_a_long_request_goes_in_pieces", function()
	local channel, lines = open {}
	local function read_part(link)
		local line = link:readline "\n"
		return true, line, line ~= "last"
	end
	local result = ask(channel, "one ", read_part, { "two ", "three\n" })
	local line, id = lines.take()
	case.equal(line, "one two three")
	socket.write(id, "first\nlast\n+pushed\n")
	case.equal({ result.take() }, { true, { "first", "last" } })
	case.equal(channel:response(read_reply), "pushed")
end)

case("close_fails_what_waits_and_connect_opens_the_channel_again", function()
	local channel, lines = open { nodelay = true }
	local first, second = ask(channel, "1\n", read_reply), ask(channel, "2\n", read_reply)
	lines.take()
	lines.take()
	channel:close()
	case.equal({ (first.take()), (second.take()) }, { false, false })
	case.fails(channel.request, channel, "closed\n")
	case.equal(channel:connect(true), true)
	channel:request "open\n"
	case.equal(lines.take(), "open")
end)

case("a_backup_serves_when_the_host_refuses_or_its_auth_fails", function()
	local refusing, refused = open {}
	local backup, lines = open {}
	local channel = socketchannel.channel {
		host = net.HOST,
		port = tonumber(skynet.getenv "port"),
		backup = { { host = net.HOST, port = refusing.__port }, { host = net.HOST, port = backup.__port } },
		auth = function(self) assert(self.__port == backup.__port, "wrong password") end,
	}
	channel:request "hello\n"
	case.equal({ lines.take(), refused.count() }, { "hello", 0 })
end)

case("changehost_moves_the_next_request", function()
	local channel, old = open {}
	local other, new = open {}
	channel:request "old\n"
	channel:changehost(net.HOST, other.__port)
	channel:request "new\n"
	case.equal({ (old.take()), (new.take()) }, { "old", "new" })
end)

case("requests_wait_for_auth_and_connect_keeps_trying", function()
	local port, lines = tonumber(skynet.getenv "port2"), inbox()
	local channel = socketchannel.channel {
		host = net.HOST,
		port = port,
		auth = function(self) self:request("auth\n", read_reply) end,
	}
	case.equal({ pcall(channel.connect, channel, true) }, { false, socketchannel.error })
	channel.__problem = nil
	skynet.fork(channel.connect, channel)
	local result = ask(channel, "get\n", read_reply)
	case.eventually(function() return channel.__problem end)
	socket.start(socket.listen(net.HOST, port), function(id)
		socket.start(id)
		for line in function() return socket.readline(id) or nil end do
			lines.put(line)
			socket.write(id, "+" .. line .. "\n")
		end
	end)
	case.equal({ result.take() }, { true, "get" })
	case.equal({ lines.take(), lines.take() }, { "auth", "get" })
end)

case("a_response_function_that_raises_fails_all_and_drops_the_link", function()
	local channel, lines = open {}
	local first = ask(channel, "1\n", function(link) error(link:readline "\n", 0) end)
	local second = ask(channel, "2\n", read_reply)
	local _, id = lines.take()
	lines.take()
	socket.write(id, "garbled\n")
	assert(select(2, first.take()):find "garbled" and not second.take())
	channel:request "3\n"
	assert(select(2, lines.take()) ~= id)
end)

case.run()
