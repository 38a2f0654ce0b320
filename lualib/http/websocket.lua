-- WebSocket servers and clients (RFC 6455). A WebSocket's id is its socket's.
local fields = require "skyloom.internal.skynet.http.fields"
local logger = require "skyloom.internal.api.logger"
local native = require "skyloom.internal.skynet.socket.websocket_module"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local sockets = require "skyloom.internal.skynet.socket.owned"
local stream = require "skyloom.internal.skynet.socket.stream_module"

local await, next_frame, send_frame = stream.await, native.next_frame, native.send_frame
local socket_error = sockethelper.socket_error

local TEXT, BINARY, CLOSE, PING, PONG, FAULT = 1, 2, 8, 9, 10, 17
local KINDS = { text = TEXT, binary = BINARY }
local SWITCHING_PROTOCOLS, INTERNAL_ERROR = 101, 1011
-- After this many messages from one client, the service's other work may run.
local MESSAGES_IN_A_ROW = 64
-- The subprotocol that Skynet's server speaks.
local DEFAULT_SUBPROTOCOLS = { "chat" }

---@class http.WebSocketHandlers
---@field connect? fun(id: integer)
---@field handshake? fun(id: integer, headers: table<string, string|string[]>, url: string)
---@field message? fun(id: integer, data: string, kind: "text"|"binary")
---@field ping? fun(id: integer)
---@field pong? fun(id: integer)
---@field close? fun(id: integer, code?: integer, reason?: string)
---@field error? fun(id: integer, failure: any)
---@field warning? fun(websocket: { id: integer, addr: string? }, kibibytes: integer)

---@class http.WebSocket
---@field id integer
---@field socket skyloom.internal.Socket
---@field reader userdata
---@field codec userdata
---@field addr? string
---@field real_ip? string
---@field closed? boolean
---@field close_reply? string the answer to the peer's close frame

---@type table<integer, http.WebSocket>
local open = {}
---@type http.TlsContext?
local server_context
local has_warned = false

local websocket = {}

---@param id integer
---@return http.WebSocket
local function find(id)
	return open[id] or error(("WebSocket %s is not open in this service"):format(id), 3)
end

---@param id integer
---@param as_server boolean
---@param address? string
---@param subprotocols? string[]
---@return http.WebSocket
local function register(id, as_server, address, subprotocols)
	local state, codec = sockets.stream(id), native.codec(as_server, subprotocols)
	open[id] = { id = id, socket = state, reader = state.reader, codec = codec, addr = address }
	return open[id]
end

---@param self http.WebSocket
---@param payload? string of a close frame to send first
local function close(self, payload)
	if self.closed then return end
	self.closed, open[self.id] = true, nil
	payload = self.close_reply or payload
	if payload then send_frame(self.reader, self.codec, CLOSE, payload) end
	socket.close(self.id)
end

---@param self http.WebSocket
local function raise_ended(self)
	error(socket_error(("WebSocket %d ended: %s"):format(self.id, self.socket.failure or "the peer hung up")))
end

---Closes the connection after a protocol error, and returns the text for the game.
---@param self http.WebSocket
---@param fault string
---@param code integer
---@return string
local function refuse(self, fault, code)
	local text = ("WebSocket %d is closed: %s"):format(self.id, fault)
	if fault:find "limit" then
		text = text .. " (the config key websocket_message_bytes sets it)"
	elseif fault:find "masked" or fault:find "UTF%-8" then
		text = text .. " (websocket_lenient = true admits that)"
		if not has_warned then logger.warn(text) end
		has_warned = true
	end
	close(self, native.close_payload(code, fault))
	return text
end

---@param self http.WebSocket
---@param as_server boolean
---@param milliseconds? integer
local function secure(self, as_server, milliseconds)
	if self.socket.secured then return end
	local tls = require "http.tlshelper"
	if as_server and not server_context then
		local context = tls.newctx()
		context:set_cert(skynet.getenv "certfile" or "./server-cert.pem", skynet.getenv "keyfile" or "./server-key.pem")
		server_context = context
	end
	local session = tls.newtls(as_server and "server" or "client", as_server and server_context or tls.newctx())
	session.milliseconds = milliseconds
	tls.init_requestfunc(self.id, session)()
end

---@param self http.WebSocket
---@param upgrade? { method: string, url: string, header: table }
---@return table? headers nil if the request was refused
---@return string? url
local function answer_handshake(self, upgrade)
	if upgrade then
		local status = native.answer(self.reader, self.codec, upgrade.method or "GET", fields.to_list(upgrade.header))
		return status == SWITCHING_PROTOCOLS and upgrade.header or nil, upgrade.url
	end
	stream.set_deadline(self.reader, sockets.HANDSHAKE_MILLISECONDS)
	local status, url, headers = sockets.read(self.socket, native.read_upgrade, self.codec)
	stream.set_deadline(self.reader, nil)
	if not status then raise_ended(self) end
	return status == SWITCHING_PROTOCOLS and fields.from_list(headers) or nil, url
end

---@param handlers http.WebSocketHandlers
---@param name string
local function notify(handlers, name, ...)
	local handler = handlers[name]
	if handler then handler(...) end
end

---@param self http.WebSocket
---@param handlers http.WebSocketHandlers
---@param upgrade? table
---@return string? fault
local function serve(self, handlers, upgrade)
	local id, reader, codec = self.id, self.reader, self.codec
	notify(handlers, "connect", id)
	local headers, url = answer_handshake(self, upgrade)
	if not headers then return notify(handlers, "close", id) end
	self.real_ip = headers["x-real-ip"]
	notify(handlers, "handshake", id, headers, url)

	local in_a_row = 0
	while not self.closed do
		local kind, payload, code = next_frame(reader, codec)
		in_a_row = in_a_row + 1
		if kind == BINARY or kind == TEXT then
			local handler = handlers.message
			if handler then handler(id, payload, kind == TEXT and "text" or "binary") end
		elseif kind == nil then
			in_a_row = 0
			await(reader)
		elseif kind == PING then
			send_frame(reader, codec, PONG, payload)
			notify(handlers, "ping", id)
		elseif kind == PONG then
			notify(handlers, "pong", id)
		elseif kind == CLOSE then
			self.close_reply = payload:sub(1, 2)
			if payload == "" then return notify(handlers, "close", id) end
			return notify(handlers, "close", id, string.unpack(">I2", payload), payload:sub(3))
		elseif kind == FAULT then
			return refuse(self, payload, code)
		else
			raise_ended(self)
		end
		if in_a_row == MESSAGES_IN_A_ROW then
			in_a_row = 0
			skynet.yield()
		end
	end
	notify(handlers, "close", id)
end

---Serves a client until it leaves, calling `handlers` one at a time in this coroutine.
---@param id integer an accepted socket: not yet started, or with `options.upgrade` one whose request has been read
---@param handlers? http.WebSocketHandlers
---@param protocol? "ws"|"wss"
---@param address? string what `addrinfo` returns
---@param options? { upgrade: { method: string, url: string, header: table }?, subprotocols: string[]? }
---@return boolean ok false if a handler raised, or the client broke the protocol or failed the TLS handshake
---@return any failure
function websocket.accept(id, handlers, protocol, address, options)
	if protocol ~= nil and protocol ~= "ws" and protocol ~= "wss" then
		error(('a WebSocket\'s protocol is "ws" or "wss", not %s'):format(protocol), 2)
	end
	local upgrade, subprotocols = options and options.upgrade, options and options.subprotocols or DEFAULT_SUBPROTOCOLS
	if type(subprotocols) ~= "table" then error('"subprotocols" is a list of names, such as { "game.v1" }', 2) end
	if not upgrade then
		local started, failure = socket.start(id)
		if not started then return false, failure end
	end
	local self = register(id, true, address, subprotocols)
	handlers = handlers or {}
	if protocol == "wss" then
		local secured, failure = pcall(secure, self, true)
		if not secured then
			local text = tostring(failure)
			if failure ~= socket_error then logger.warn(text .. " (see the config keys certfile and keyfile)") end
			close(self)
			return false, text
		end
	end
	if handlers.warning then
		socket.warning(id, function(_, kibibytes) handlers.warning(self, kibibytes) end)
	end

	local served, failure = xpcall(serve, debug.traceback, self, handlers, upgrade)
	local closed_by_game = self.closed
	close(self, not served and failure ~= socket_error and native.close_payload(INTERNAL_ERROR) or nil)
	if failure == socket_error then
		if closed_by_game then notify(handlers, "close", id) else notify(handlers, "error", id, failure) end
		return true
	end
	if not failure then return true end
	if served then notify(handlers, "error", id, failure) end
	return false, failure
end

---@param self http.WebSocket
---@param protocol string
---@param target string
---@param headers? table
---@param timeout integer
local function request_upgrade(self, protocol, target, headers, timeout)
	local milliseconds, sent = math.ceil(timeout * 10), fields.to_list(headers)
	if protocol == "wss" then secure(self, false, milliseconds) end
	stream.set_deadline(self.reader, milliseconds)
	local key = native.request(self.reader, self.addr, target, sent)
	local head = sockets.read(self.socket, stream.read_line, "\r\n\r\n") or raise_ended(self)
	stream.set_deadline(self.reader, nil)
	native.check_answer(key, head .. "\r\n\r\n", sent)
end

---Raises if the server cannot be reached, or refuses.
---@param url string such as "wss://example.com/play"
---@param headers? table<string, any>
---@param timeout? integer in hundredths of a second, for connecting and again for each handshake; 30 s by default
---@return integer id
function websocket.connect(url, headers, timeout)
	local protocol, authority, target = url:match "^(wss?)://([^/?#]+)([^#]*)"
	if not protocol then error(("%s is not a ws:// or wss:// URL"):format(url), 2) end
	timeout = timeout or sockets.HANDSHAKE_MILLISECONDS // 10
	local host, port = authority:match "^(.+):(%d+)$"
	local id = sockethelper.connect(host or authority, port or protocol == "ws" and 80 or 443, timeout)
	local self = register(id, false, authority)
	local upgraded, failure = pcall(request_upgrade, self, protocol, "/" .. target:match "^/?(.*)", headers, timeout)
	if upgraded then return id end
	close(self)
	error(failure == socket_error and failure or ("cannot open the WebSocket at %s: %s"):format(authority, failure), 2)
end

---Waits for a message, answering pings on the way. After a close frame it returns false and that frame's payload.
---@param id integer
---@return string|false
---@return string? close_payload
function websocket.read(id)
	local self = find(id)
	while true do
		local kind, payload, code = sockets.read(self.socket, next_frame, self.codec)
		if kind == BINARY or kind == TEXT then
			return payload
		elseif kind == PING then
			send_frame(self.reader, self.codec, PONG, payload)
		elseif kind == CLOSE then
			close(self, payload:sub(1, 2))
			return false, payload
		elseif kind == FAULT then
			error(refuse(self, payload, code), 2)
		elseif not kind then
			raise_ended(self)
		end
	end
end

---@param id integer
---@param data string
---@param kind? "text"|"binary" text by default
function websocket.write(id, data, kind)
	local self = open[id] or find(id)
	local opcode = KINDS[kind or "text"] or error(('a message is "text" or "binary", not %s'):format(kind), 2)
	if not send_frame(self.reader, self.codec, opcode, data) then raise_ended(self) end
end

---@param id integer
function websocket.ping(id)
	local self = find(id)
	if not send_frame(self.reader, self.codec, PING) then raise_ended(self) end
end

---@param id integer
---@param code? integer
---@param reason? string cut to the 123 bytes that a frame holds
function websocket.close(id, code, reason)
	if open[id] then close(open[id], code and native.close_payload(code, reason) or "") end
end

---@param id integer
---@return boolean
function websocket.is_close(id) return open[id] == nil end

---@param id integer
---@return string? address
function websocket.addrinfo(id) return find(id).addr end

---@param id integer
---@return string? address the X-Real-IP header, which only a proxy of your own makes trustworthy
function websocket.real_ip(id) return find(id).real_ip end

return websocket
