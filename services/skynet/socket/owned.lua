-- The sockets that this service owns through `skynet.socket`, and the coroutines that wait on them.
local buffer = require "skyloom.internal.skynet.socket.buffer_module"
local logger = require "skyloom.internal.api.logger"
local native = require "skyloom.internal.skynet.socket.socket_module"
local skynet = require "skynet"
local stream = require "skyloom.internal.skynet.socket.stream_module"

local wait, wakeup = skynet.wait, skynet.wakeup

---@class skyloom.internal.Socket
---@field id integer
---@field reader? userdata for a stream
---@field callback? function gets a listener's clients, or a UDP socket's datagrams
---@field connected? boolean
---@field pending? boolean a coroutine waits for the confirmation of a listen, connect, start or TLS handshake
---@field reading? boolean a coroutine waits for bytes
---@field closer? table the token on which `socket.close` waits
---@field failure? string
---@field host? string
---@field port? integer
---@field listens? boolean
---@field secured? boolean
---@field on_warning? fun(id: integer, kibibytes: integer)

---@type table<integer, skyloom.internal.Socket>
local by_id = {}
---@type table<integer, fun(id: integer)>
local on_close = {}

local sockets = { by_id = by_id, on_close = on_close }

---Waits until the request that has just been made is confirmed or fails.
---@param socket skyloom.internal.Socket
---@return boolean confirmed
function sockets.confirm(socket)
	socket.pending = true
	repeat wait(socket) until not socket.pending
	return socket.connected == true
end

---Repeats a native read, waiting for bytes in between, until it returns something or false.
---@param socket skyloom.internal.Socket
---@param read function
---@param argument? any
---@return any ...
function sockets.read(socket, read, argument)
	while true do
		local first, second, third = read(socket.reader, argument)
		if first then return first, second, third end
		if first == false or by_id[socket.id] ~= socket then break end
		if socket.reading then error(("another coroutine is already reading socket %d"):format(socket.id), 3) end
		socket.reading = true
		stream.await(socket.reader)
		socket.reading = false
	end
	socket.connected = false
	return false
end

---@param id integer
---@return skyloom.internal.Socket
function sockets.stream(id)
	local socket = by_id[id]
	if socket and socket.reader then return socket end
	error(("socket %s is not open in this service (it needs socket.start or socket.open)"):format(id), 3)
end

---Runs a TLS handshake, after which all that is read and written is encrypted.
---@param socket skyloom.internal.Socket
---@param as_server boolean
---@param host? string
---@param context { certificate: string?, key: string?, ciphers: string? }
---@param milliseconds? integer
---@return boolean secured
function sockets.secure(socket, as_server, host, context, milliseconds)
	if socket.secured or not socket.connected then return socket.connected == true end
	stream.secure(socket.reader, as_server, host, context.certificate, context.key, context.ciphers)
	stream.set_deadline(socket.reader, milliseconds or sockets.HANDSHAKE_MILLISECONDS)
	socket.secured = sockets.confirm(socket)
	stream.set_deadline(socket.reader, nil)
	return socket.secured
end

sockets.HANDSHAKE_MILLISECONDS = 30000

local DATA, CONNECTED, CLOSED, ACCEPTED, ERROR, DATAGRAM, WARNING = 1, 2, 3, 4, 5, 6, 7
local events = {}

events[DATA] = function(_, id, size, pointer)
	buffer.drop(pointer, size)
	logger.warn(("dropped %d bytes from socket %d, which skynet.socket did not start"):format(size, id))
end

events[CONNECTED] = function(socket, _, port, host)
	if not (socket and socket.pending) then return end
	if socket.listens and not socket.port then socket.host, socket.port = host, port end
	socket.connected, socket.pending = true, false
	wakeup(socket)
end

events[CLOSED] = function(socket, id)
	if socket then
		socket.connected, socket.pending = false, false
		wakeup(socket)
		if socket.closer then wakeup(socket.closer) end
	end
	local callback = on_close[id]
	on_close[id] = nil
	if callback then callback(id) end
end

events[ACCEPTED] = function(socket, _, client, address)
	if socket and socket.callback then return socket.callback(client, address) end
	native.close(client, false)
end

events[ERROR] = function(socket, _, _, failure)
	if not socket then return end
	socket.connected, socket.pending, socket.failure = false, false, failure
	wakeup(socket)
end

events[DATAGRAM] = function(socket, _, size, pointer, sender)
	local bytes = skynet.tostring(pointer, size)
	buffer.drop(pointer, size)
	if socket and socket.callback then return socket.callback(bytes, sender) end
end

events[WARNING] = function(socket, id, kibibytes)
	if not socket then return end
	if socket.on_warning then return socket.on_warning(id, kibibytes) end
	if kibibytes > 0 then logger.warn(("socket %d has %d KiB waiting to be sent"):format(id, kibibytes)) end
end

skynet.register_protocol {
	name = "socket",
	id = skynet.PTYPE_SOCKET,
	unpack = native.unpack,
	dispatch = function(_, _, kind, id, number, text, sender)
		if kind then events[kind](by_id[id], id, number, text, sender) end
	end,
}

return sockets
