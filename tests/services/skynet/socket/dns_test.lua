-- skynet.dns against a server that the cases play.
local case = require "case"
local damage = require "damage"
local dns = require "skynet.dns"
local httpc = require "http.httpc"
local inbox = require "inbox"
local message = require "skyloom.internal.skynet.socket.dns_message"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

local A, CNAME, AAAA = 1, 5, 28
local port, queries, seen, server = tonumber(skynet.getenv "port"), inbox(), {}, nil

assert(io.open("hosts", "w")):write("#\n127.0.0.9 Known.Test alias # 127.0.0.8 hidden\n::1 known.test\n"):close()
dns.DEFAULT_HOSTS = "hosts"
dns.server(net.HOST, port)

local function record(kind, seconds, data) return string.pack(">I2I2I2I4s2", 0xc00c, kind, 1, seconds, data) end

local function answer(query, ...)
	local counts = string.pack(">I2I2I2I4", 0x8180, 1, select("#", ...), 0)
	return query:sub(1, 2) .. counts .. query:sub(13) .. table.concat { ... }
end

-- Runs `body` in the background. Returns the query that it made, a function that sends it a packet, and its outcome.
local function intercept(body, ...)
	server = server or socket.udp(queries.put, net.HOST, port)
	local outcome = inbox()
	skynet.fork(function(...) outcome.put(pcall(body, ...)) end, ...)
	local query, from
	repeat
		query, from = queries.take()
	until not seen[query .. from] -- on a slow machine, an earlier one may have been sent again
	seen[query .. from] = true
	return query, function(packet) socket.sendto(server, from, packet) end, outcome
end

case("addresses_and_the_hosts_file_need_no_server", function()
	case.equal({ dns.resolve "127.0.0.1" }, { "127.0.0.1" })
	case.equal({ dns.resolve "KNOWN.test" }, { "127.0.0.9", { "127.0.0.9" } })
	case.equal({ (dns.resolve "alias"), (dns.resolve("known.test", true)) }, { "127.0.0.9", "::1" })
	case.equal({ dns.resolve "no spaces.test" }, { nil, "illegal name" })
	case.equal({ dns.resolve(("x"):rep(64) .. ".test") }, { nil, "illegal name" })
end)

case("an_answer_gives_every_address_and_is_cached_until_a_flush", function()
	for last = 2, 3 do
		local query, send, outcome = intercept(dns.resolve, "Game.Test")
		case.equal(query:sub(3), "\1\0\0\1\0\0\0\0\0\0\4game\4test\0\0\1\0\1")
		local second = record(A, 600, "\127\0\0" .. string.char(last))
		send(answer(query, record(CNAME, 600, "\1x\192\12"), record(A, 600, "\127\0\0\1"), second))
		case.equal({ outcome.take() }, { true, "127.0.0.1", { "127.0.0.1", "127.0.0." .. last } })
		case.equal(dns.resolve "game.test", "127.0.0.1")
		dns.flush()
	end
end)

case("ipv6_asks_for_aaaa", function()
	local query, send, outcome = intercept(dns.resolve, "six.test", true)
	send(answer(query, record(AAAA, 60, ("\0"):rep(15) .. "\1")))
	case.equal(select(2, outcome.take()), "0:0:0:0:0:0:0:1")
end)

case("a_name_with_no_address_raises", function()
	local query, send, outcome = intercept(dns.resolve, "none.test")
	send(answer(query))
	case.equal((outcome.take()), false)
end)

case("httpc_can_look_names_up_there", function()
	local http_port = net.listen(function(id)
		socket.start(id)
		socket.readline(id, "\r\n\r\n")
		socket.write(id, "HTTP/1.1 204 No Content\r\n\r\n")
	end)
	httpc.dns(net.HOST, port)
	local query, send, outcome = intercept(httpc.get, "web.test:" .. http_port, "/")
	send(answer(query, record(A, 60, "\127\0\0\1")))
	case.equal({ outcome.take() }, { true, 204, "" })
end)

case("damaged_and_foreign_answers_are_ignored_and_the_query_is_sent_again", function()
	local query, send, outcome = intercept(dns.resolve, "lossy.test")
	local wrong = answer(query, record(A, 60, "\127\0\0\66"))
	for size = 1, #wrong - 1 do send(wrong:sub(1, size)) end
	send(string.char(wrong:byte() ~ 1) .. wrong:sub(2))
	send((wrong:gsub("lossy", "other")))
	case.equal((queries.take()), query)
	send(answer(query, record(A, 60, "\127\0\0\1")))
	case.equal(select(2, outcome.take()), "127.0.0.1")
end)

case("a_damaged_answer_gives_addresses_that_it_holds_or_nothing", function()
	math.randomseed(1)
	local query, read = message.query("id", "a.test"), 0
	local sound = answer(query, record(CNAME, 9, "\1x\192\12"), record(A, 9, "\127\0\0\1"), record(A, 5, "\127\0\0\2"))
	for _ = 1, 3000 do
		local packet = damage.done_to(sound)
		for _, address in ipairs(message.answer(query, packet) or {}) do
			assert(packet:find(string.char(address:match "^(%d+)%.(%d+)%.(%d+)%.(%d+)$"), 1, true), address)
			read = read + 1
		end
	end
	assert(read > 100, read)
end)

case.run()
