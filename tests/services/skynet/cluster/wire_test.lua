-- The bytes between cluster nodes, so that Skyloom and Skynet nodes can be mixed.
--
-- The caller connects and there is no greeting. Each packet is a big-endian 16-bit length and a body; numbers in a
-- body are little-endian and 32 bits wide. A payload is skynet.pack's bytes, for the "lua" protocol. A name is one
-- length byte and its text: "@x" was given to cluster.register, and anything else is a name on the callee's node.
--
-- Caller to callee, by the body's first byte:
--   00 address session payload     80 name session payload     a payload under 32,768 bytes; session 0 is a send
--   01 address session size        81 name session size        announces a larger call (41 and c1: a larger send,
--   02 session piece               03 session last-piece       whose session only ties its pieces together)
--   04 text                                                    a trace tag for the next request; it has no answer
-- Pieces hold 32,768 bytes but for the last, and other packets may come between them. Address 0 is cluster.query:
-- the payload is the name without "@", and the answer is the packed address. A connection's sessions count up from 1.
--
-- Callee to caller, in any order of sessions:
--   session 00 error-text          session 01 payload          a payload of up to 32,768 bytes
--   session 02 size                session 03 piece            session 04 last-piece
local case = require "case"
local cluster = require "skynet.cluster"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

local ECHO_HI, HI = "\x24echo\x14hi", "\x14hi"
local LARGE = ("0123456789"):rep(4000)
local port, bank = tonumber(skynet.getenv "port"), nil

local function send(peer, format, ...) socket.write(peer, net.packet(string.pack(format, ...))) end

local function dial_node()
	if not bank then
		cluster.reload { here = net.HOST .. ":" .. port }
		cluster.open "here"
		bank = skynet.newservice "counterpart"
		cluster.register("bank", bank)
	end
	return net.dial(port)
end

-- Runs `body` in the background against a node that the case plays; returns the socket and an inbox for the outcome.
local function play_node(name, body)
	local peers, outcome = inbox(), inbox()
	cluster.reload { [name] = net.HOST .. ":" .. net.listen(peers.put) }
	skynet.fork(function() outcome.put(pcall(body)) end)
	return assert(socket.start((peers.take()))), outcome
end

case("a_node_answers_calls_by_name_and_address_and_queries", function()
	local peer = dial_node()
	socket.write(peer, "\0\19\x80\5@bank\7\0\0\0" .. ECHO_HI)
	case.equal(socket.read(peer, 10), "\0\8\7\0\0\0\1" .. HI)
	send(peer, "<BI4I4c8", 0, bank, 0x01020304, ECHO_HI)
	case.equal(net.read_packet(peer), "\4\3\2\1\1" .. HI)
	socket.write(peer, "\0\14\0\0\0\0\0\9\0\0\0\x24bank")
	case.equal(net.read_packet(peer), "\9\0\0\0\1" .. skynet.packstring(bank))
end)

case("a_node_does_not_answer_a_send_and_answers_a_failure_with_kind_zero", function()
	local peer = dial_node()
	send(peer, "<BI4I4c8", 0, bank, 0, ECHO_HI)
	send(peer, "<Bs1I4c8", 0x80, "@nobody", 5, ECHO_HI)
	case.equal(net.read_packet(peer):sub(1, 5), "\5\0\0\0\0")
end)

case("a_node_joins_a_large_call_and_cuts_a_large_answer", function()
	local peer, request, answer = dial_node(), skynet.packstring("echo", LARGE), skynet.packstring(LARGE)
	send(peer, "<Bs1I4I4", 0x81, "@bank", 3, #request)
	socket.write(peer, net.packet("\2\3\0\0\0" .. request:sub(1, 32768)))
	socket.write(peer, net.packet("\3\3\0\0\0" .. request:sub(32769)))
	case.equal(net.read_packet(peer), "\3\0\0\0\2" .. string.pack("<I4", #answer))
	case.equal(net.read_packet(peer), "\3\0\0\0\3" .. answer:sub(1, 32768))
	case.equal(net.read_packet(peer), "\3\0\0\0\4" .. answer:sub(32769))
end)

case("call_and_send_emit_these_bytes", function()
	local peer, outcome = play_node("small", function()
		local first = cluster.call("small", "@bank", "echo", "hi")
		cluster.send("small", 0x0102, "echo", "hi")
		return first, pcall(cluster.call, "small", 0x0102, "echo", "hi")
	end)
	case.equal(net.read_packet(peer), "\x80\5@bank\1\0\0\0" .. ECHO_HI)
	socket.write(peer, net.packet("\1\0\0\0\1" .. HI))
	case.equal(net.read_packet(peer), "\0\2\1\0\0\0\0\0\0" .. ECHO_HI)
	case.equal(net.read_packet(peer), "\0\2\1\0\0\2\0\0\0" .. ECHO_HI)
	socket.write(peer, net.packet "\2\0\0\0\0no")
	local finished, first, second_succeeded = outcome.take()
	case.equal({ finished, first, second_succeeded }, { true, "hi", false })
end)

case("a_large_call_is_emitted_in_pieces", function()
	local peer, outcome = play_node("large", function() return cluster.call("large", 9, LARGE) end)
	local request = skynet.packstring(LARGE)
	case.equal(net.read_packet(peer), "\1\9\0\0\0\1\0\0\0" .. string.pack("<I4", #request))
	case.equal(net.read_packet(peer), "\2\1\0\0\0" .. request:sub(1, 32768))
	case.equal(net.read_packet(peer), "\3\1\0\0\0" .. request:sub(32769))
	socket.write(peer, net.packet "\1\0\0\0\2\3\0\0\0" .. net.packet "\1\0\0\0\3\x14h" .. net.packet "\1\0\0\0\4i")
	case.equal({ outcome.take() }, { true, "hi" })
end)

case("a_link_that_sends_damage_is_closed_and_others_go_on", function()
	local bystander = dial_node()
	for _, body in ipairs { "", "\9", "\0\1", "\3\1\0\0\0unannounced", "\1\9\0\0\0\1\0\0\0\255\255\255\255" } do
		local peer = dial_node()
		socket.write(peer, net.packet(body))
		case.equal((socket.read(peer)), false)
	end
	send(bystander, "<BI4I4c8", 0, bank, 1, ECHO_HI)
	case.equal(net.read_packet(bystander), "\1\0\0\0\1" .. HI)
end)

case("a_damaged_answer_fails_the_call", function()
	local peer, outcome = play_node("damaged", function() return cluster.call("damaged", 9) end)
	net.read_packet(peer)
	socket.write(peer, net.packet "\1\0\0\0\9")
	case.equal((outcome.take()), false)
end)

case("links_past_the_limit_of_open_are_closed", function()
	local small_port = tonumber(skynet.getenv "port2")
	cluster.reload { small_door = net.HOST .. ":" .. small_port }
	cluster.open("small_door", 1)
	local first = net.dial(small_port)
	send(first, "<BI4I4c8", 0, bank, 1, ECHO_HI)
	net.read_packet(first)
	case.equal((socket.read(net.dial(small_port))), false)
end)

case.run()
