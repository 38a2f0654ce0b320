-- http.websocket: the library's client talking to its server. The framing itself is checked in test_websocket.py.
local case = require "case"
local inbox = require "inbox"
local net = require "net"
local socket = require "skynet.socket"
local websocket = require "http.websocket"

-- Returns a client, the server's id for it, the server's later events, and the handshake's headers and URL.
local function connect(path, headers)
	local events, handlers = inbox(), {}
	for _, name in ipairs { "connect", "handshake", "message", "ping", "pong", "close", "error" } do
		handlers[name] = function(...) events.put(name, ...) end
	end
	local port = net.listen(function(id, address)
		events.put("returned", websocket.accept(id, handlers, "ws", address))
	end)
	local client = websocket.connect(("ws://%s:%d%s"):format(net.HOST, port, path or ""), headers)
	local first, server = events.take()
	local second, same, seen, url = events.take()
	case.equal({ first, second, same }, { "connect", "handshake", server })
	return client, server, events, seen, url
end

case("the_handshake_gives_the_url_headers_and_addresses", function()
	local _, server, _, headers, url = connect("/play?room=4", { ["X-Real-IP"] = "192.0.2.7" })
	case.equal({ url, headers["x-real-ip"], headers.upgrade }, { "/play?room=4", "192.0.2.7", "websocket" })
	case.equal(websocket.real_ip(server), "192.0.2.7")
	assert(websocket.addrinfo(server):match "^127%.0%.0%.1:%d+$")
end)

case("messages_keep_their_type_and_text_is_the_default", function()
	local client, server, events = connect()
	websocket.write(client, "hello")
	websocket.write(client, "\0\255", "binary")
	case.equal({ events.take() }, { "message", server, "hello", "text" })
	case.equal({ events.take() }, { "message", server, "\0\255", "binary" })
	local large = net.pattern(70000)
	websocket.write(server, large, "binary")
	assert(websocket.read(client) == large, "the bytes differ")
end)

case("pings_are_answered_on_both_sides_and_read_skips_them", function()
	local client, server, events = connect()
	websocket.ping(client)
	case.equal({ events.take() }, { "ping", server })
	websocket.ping(server)
	websocket.write(server, "after")
	case.equal(websocket.read(client), "after")
	case.equal({ events.take() }, { "pong", server })
end)

case("a_client_close_gives_its_code_and_reason_and_then_accept_returns", function()
	local client, server, events = connect()
	websocket.close(client, 1001, "leaving")
	case.equal({ events.take() }, { "close", server, 1001, "leaving" })
	case.equal({ events.take() }, { "returned", true })
	case.equal({ websocket.is_close(client), websocket.is_close(server) }, { true, true })
	case.fails(websocket.write, server, "late")
end)

case("a_server_close_reaches_read_as_false_and_the_raw_payload", function()
	local client, server, events = connect()
	websocket.close(server, 4000, "kicked")
	case.equal({ websocket.read(client) }, { false, "\15\160kicked" })
	local event, id = events.take()
	case.equal({ event, id }, { "close", server })
	case.equal({ events.take() }, { "returned", true })
end)

case("a_dropped_connection_gives_error_and_no_close", function()
	local client, server, events = connect()
	socket.close(client) -- a WebSocket's id is its socket's
	local event, id = events.take()
	case.equal({ event, id }, { "error", server })
	case.equal({ events.take() }, { "returned", true })
end)

case("a_repeated_header_becomes_a_list_and_a_line_break_is_refused", function()
	local _, _, _, headers = connect("?only=query", { ["X-Tag"] = { "a", "b" } })
	case.equal(headers["x-tag"], { "a", "b" })
	assert(case.fails(connect, "/", { ["X-Tag"] = "a\r\nX-Admin: 1" }):find "line break")
	assert(case.fails(connect, "/a b"):find "space")
end)

case("binary_sent_as_text_gives_an_error_that_names_the_key", function()
	local client, server, events = connect()
	websocket.write(client, "\255")
	local event, id, failure = events.take()
	case.equal({ event, id }, { "error", server })
	assert(failure:find "websocket_lenient", failure)
	case.equal({ events.take() }, { "returned", false, failure })
	case.equal(string.unpack(">I2", (select(2, websocket.read(client)))), 1007)
end)

case("a_handler_that_raises_closes_with_1011_and_accept_gives_the_error", function()
	local results = inbox()
	local port = net.listen(function(id)
		results.put(websocket.accept(id, { message = function() error "no such move" end }))
	end)
	local client = websocket.connect(("ws://%s:%d"):format(net.HOST, port))
	websocket.write(client, "move")
	case.equal({ websocket.read(client) }, { false, string.pack(">I2", 1011) })
	local ok, failure = results.take()
	assert(ok == false and failure:find "no such move", failure)
end)

case("accept_takes_over_a_request_that_the_game_has_read", function()
	local port = net.listen(function(id)
		socket.start(id)
		local method, url = socket.readline(id, "\r\n"):match "(%S+) (%S+)"
		local header = {}
		for name, value in socket.readline(id, "\r\n\r\n"):gmatch "([%w-]+): (%C+)" do header[name:lower()] = value end
		local handlers = { handshake = function(_, _, seen) websocket.write(id, seen) end }
		websocket.accept(id, handlers, "ws", nil, { upgrade = { method = method, url = url, header = header } })
	end)
	case.equal(websocket.read(websocket.connect(("ws://%s:%d/late"):format(net.HOST, port))), "/late")
end)

case("connect_says_what_a_server_answered_in_place_of_an_upgrade", function()
	for answer, complaint in pairs {
		["HTTP/1.1 404 Not Found\r\nContent-Length: 2\r\n\r\nno"] = "HTTP status 404",
		["HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n"] = "Accept is wrong",
		["hello\r\n\r\n"] = "not HTTP",
	} do
		local port = net.listen(function(id) socket.write(id, answer) end)
		local failure = case.fails(websocket.connect, ("ws://%s:%d"):format(net.HOST, port))
		assert(failure:find(complaint), failure)
	end
end)

case("connect_gives_up_on_a_silent_server_after_its_timeout", function()
	local port = net.listen(function() end)
	local failure = case.fails(websocket.connect, ("ws://%s:%d"):format(net.HOST, port), nil, 20)
	assert(failure:find "took too long" or failure:find "timed out", failure)
end)

case.run()
