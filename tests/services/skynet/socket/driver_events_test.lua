-- skynet.socketdriver without netpack. unpack gives (kind, id, number, text or pointer); the kinds are
-- 1 data (size, pointer), 2 connected (port if listening, text), 3 closed, 4 accepted (new id, address),
-- 5 error (0, text), 6 datagram (size, pointer, sender) and 7 warning (KiB). The receiver owns each pointer.
local case = require "case"
local driver = require "skynet.socketdriver"
local inbox = require "inbox"
local skynet = require "skynet"

local inboxes = setmetatable({}, { __index = function(all, id)
	all[id] = inbox()
	return all[id]
end })

skynet.register_protocol {
	name = "socket",
	id = skynet.PTYPE_SOCKET,
	unpack = driver.unpack,
	dispatch = function(_, _, kind, id, ...) inboxes[id].put(kind, ...) end,
}

case("a_connection_reports_accept_connect_data_and_close", function()
	local listener = driver.listen("127.0.0.1", 0)
	local kind, port, host = inboxes[listener].take()
	case.equal({ kind, host }, { 2, "127.0.0.1" })
	driver.start(listener)
	case.equal(inboxes[listener].take(), 2)
	local client = driver.connect(host, port)
	case.equal({ inboxes[client].take() }, { 2, 0, "127.0.0.1" })
	local accepted, server = inboxes[listener].take()
	case.equal(accepted, 4)
	driver.start(server)
	case.equal(inboxes[server].take(), 2)
	driver.send(client, "hi")
	local data, size, pointer = inboxes[server].take()
	case.equal({ data, skynet.tostring(pointer, size) }, { 1, "hi" })
	driver.drop(pointer, size)
	driver.close(client)
	case.equal({ (inboxes[client].take()), (inboxes[server].take()) }, { 3, 3 })
end)

case("a_buffer_gathers_pointers_and_hands_out_strings", function()
	local buffer, pool = driver.buffer(), {}
	case.equal(driver.push(buffer, pool, driver.str2p "\1\2ab"), 4)
	case.equal(driver.push(buffer, pool, driver.str2p "c\r\nrest"), 11)
	case.equal(driver.header(driver.pop(buffer, pool, 2)), 258)
	case.equal(driver.pop(buffer, pool, 100), nil)
	case.equal(driver.readline(buffer, pool, "\r\n"), "abc")
	case.equal(driver.readall(buffer, pool), "rest")
end)

case("what_is_sent_while_connecting_arrives_and_pause_ends_with_start", function()
	local listener = driver.listen("127.0.0.1", 0)
	local _, port = inboxes[listener].take()
	driver.start(listener)
	inboxes[listener].take()
	local client = driver.connect("127.0.0.1", port)
	case.equal(driver.send(client, "early"), true)
	local _, server = inboxes[listener].take()
	driver.start(server)
	driver.pause(server)
	case.equal(inboxes[server].take(), 2)
	driver.start(server)
	local kind, size, pointer
	repeat kind, size, pointer = inboxes[server].take() until kind == 1
	case.equal(skynet.tostring(pointer, size), "early")
	driver.drop(pointer, size)
end)

case("a_refused_connection_and_an_unknown_id_give_errors", function()
	local kind, _, text = inboxes[driver.connect("127.0.0.1", tonumber(skynet.getenv "port"))].take()
	case.equal({ kind, text }, { 5, "Connection refused" })
	driver.start(123456)
	case.equal({ inboxes[123456].take() }, { 5, 0, "invalid socket" })
end)

case("a_buffer_can_be_asked_for_a_line_and_cleared", function()
	local buffer, pool = driver.buffer(), {}
	driver.push(buffer, pool, driver.str2p "line\n")
	case.equal({ driver.readline(buffer, nil, "\n"), driver.readline(buffer, nil, "|") }, { true })
	driver.clear(buffer, pool)
	case.equal(driver.readall(buffer, pool), "")
	case.fails(driver.readall, io.stdout, pool)
	case.fails(driver.header, "12345")
end)

case.run()
