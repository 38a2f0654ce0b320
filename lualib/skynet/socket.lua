-- TCP and UDP for coroutines: a read waits, and the service's other messages go on.
local buffer = require "skyloom.internal.skynet.socket.buffer_module"
local driver = require "skyloom.internal.skynet.socket.driver"
local native = require "skyloom.internal.skynet.socket.socket_module"
local skynet = require "skynet"
local sockets = require "skyloom.internal.skynet.socket.owned"
local stream = require "skyloom.internal.skynet.socket.stream_module"

local by_id, read = sockets.by_id, sockets.read

local socket = {
	---Any service may write. False if the socket is closed.
	---@type fun(id: integer, data: string|string[]|lightuserdata, size?: integer): boolean
	write = driver.send,
	---As `write`, but while there is a backlog, later writes go first.
	---@type fun(id: integer, data: string|string[]|lightuserdata, size?: integer): boolean
	lwrite = native.lsend,
	---@type fun(id: integer, address: string, data: string|string[]|lightuserdata, size?: integer): boolean
	sendto = native.udp_send,
	---@type fun(address: string): string, integer
	udp_address = native.udp_address,
	---Reads a big-endian number of 1 to 4 bytes.
	---@type fun(bytes: string): integer
	header = buffer.header,
	---Describes each socket of the node.
	---@type fun(): table[]
	netstat = native.info,
	resolve = driver.resolve,
}

---@param state skyloom.internal.Socket
---@return integer? id
---@return string? failure
local function register(state)
	by_id[state.id] = state
	if sockets.confirm(state) then return state.id end
	if by_id[state.id] == state then by_id[state.id] = nil end
	return nil, state.failure or "closed"
end

---@param id integer
---@param reader? userdata
---@return integer? id
---@return string? failure
local function open_stream(id, reader)
	return register { id = id, reader = reader }
end

---@param host string a name or an address, or "host:port"
---@param port? integer|string
---@return integer? id
---@return string? failure
function socket.open(host, port) return open_stream(driver.connect(host, port, driver.BUFFERED)) end

---@param descriptor integer one that the process has open
---@return integer? id
---@return string? failure
function socket.bind(descriptor) return open_stream(native.bind(descriptor, driver.BUFFERED)) end

---@return integer? id
---@return string? failure
function socket.stdin() return socket.bind(0) end

---Raises if the port is unavailable. Clients are accepted after `socket.start`.
---@param host string an address, or "host:port"
---@param port? integer 0 lets the system choose
---@param backlog? integer
---@return integer id
---@return string host
---@return integer port
function socket.listen(host, port, backlog)
	local state = { id = driver.listen(host, port, backlog), listens = true }
	register(state)
	return state.id, state.host, state.port
end

---Takes a connection over and begins to read it, or begins to accept on a listener.
---@param id integer
---@param accept? fun(id: integer, address: string) for a listener
---@return integer? id
---@return string? failure
function socket.start(id, accept)
	local known = by_id[id]
	if known and not known.listens then error(("socket %d is started already"):format(id), 2) end
	-- Once it has started, the socket may close and lose its id at any moment, with bytes left to read.
	local reader = not accept and stream.reader(id) or nil
	native.start(id, driver.BUFFERED)
	if accept then return register { id = id, callback = accept, listens = known and true } end
	return open_stream(id, reader)
end

---Returns `size` bytes, or with no size whatever has arrived. At the end it returns false and what was left.
---@param id integer
---@param size? integer
---@return string|false
---@return string? rest
function socket.read(id, size)
	local state = sockets.stream(id)
	local bytes = read(state, stream.read, size)
	if bytes then return bytes end
	return false, stream.rest(state.reader)
end

---Returns a line without its separator. At the end it returns false and what was left.
---@param id integer
---@param separator? string "\n" by default
---@return string|false
---@return string? rest
function socket.readline(id, separator)
	local state = sockets.stream(id)
	local line = read(state, stream.read_line, separator or "\n")
	if line then return line end
	return false, stream.rest(state.reader)
end

---Waits for the end of the stream. False if that had come already and nothing is left.
---@param id integer
---@return string|false
function socket.readall(id)
	local state = sockets.stream(id)
	local was_connected = state.connected
	read(state, stream.read_to_end)
	local bytes = stream.rest(state.reader)
	return (was_connected or bytes ~= "") and bytes
end

---Waits until there is something to read. False once the socket has ended.
---@param id integer
---@return boolean
function socket.block(id)
	local state = by_id[id]
	return state ~= nil and state.connected == true and read(state, stream.await_bytes) ~= false
end

---Stops reading from the network until a read has to wait.
---@param id integer
function socket.pause(id)
	if by_id[id] then native.pause(id) end
end

---Closes the socket if more than `bytes` pile up that no `read` with a size is waiting for.
---@param id integer
---@param bytes? integer
function socket.limit(id, bytes) stream.set_limit(sockets.stream(id).reader, bytes) end

---What has been written still arrives.
---@param id integer
function socket.close(id)
	local state = by_id[id]
	if not state or state.closer then return end
	if native.close(id, true) and coroutine.isyieldable() then
		state.closer = {}
		skynet.wait(state.closer)
	end
	state.connected, state.pending, by_id[id] = false, false, nil
	skynet.wakeup(state)
end

---Closes a socket that this service has not started.
---@param id integer
function socket.close_fd(id)
	if by_id[id] then error(("socket %d is started: use socket.close"):format(id), 2) end
	native.close(id, true)
end

---Ends the connection now, and drops any backlog. The id still needs `socket.close`.
---@param id integer
function socket.shutdown(id)
	if by_id[id] then native.close(id, false) end
end

---Releases a socket for another service to start. That service gets all the bytes that this one has not read.
---@param id integer
function socket.abandon(id)
	local state = by_id[id]
	if not state then return end
	if state.reader then
		stream.abandon(state.reader)
	else
		native.disown(id)
	end
	state.connected, state.pending, by_id[id], sockets.on_close[id] = false, false, nil, nil
	skynet.wakeup(state)
end

---@param id integer
---@return boolean
function socket.invalid(id) return by_id[id] == nil end

---@param id integer
---@return boolean? disconnected nil if the id is invalid
function socket.disconnected(id)
	local state = by_id[id]
	return state and not (state.connected or state.pending)
end

---`callback` gets the unsent KiB when they reach 1 MiB and at each doubling, and 0 when all are sent.
---@param id integer
---@param callback? fun(id: integer, kibibytes: integer)
function socket.warning(id, callback)
	local state = by_id[id] or error(("socket %s is not open in this service"):format(id), 2)
	state.on_warning = callback
end

---@param id integer
---@param callback? fun(id: integer) runs once, whichever side closes
function socket.onclose(id, callback) sockets.on_close[id] = callback end

---@alias skynet.socket.OnDatagram fun(data: string, sender: string)

---@param id integer
---@param callback? skynet.socket.OnDatagram
---@return integer id
local function register_udp(id, callback)
	by_id[id] = { id = id, connected = true, callback = callback }
	return id
end

---@param callback skynet.socket.OnDatagram
---@param host? string where to bind it
---@param port? integer
---@return integer id
function socket.udp(callback, host, port) return register_udp(driver.udp(host, port), callback) end

---@param host string
---@param port integer
---@param callback skynet.socket.OnDatagram
---@return integer id
function socket.udp_listen(host, port, callback) return register_udp(driver.udp(host, port), callback) end

---Opens a UDP socket whose writes go to that address.
---@param host string
---@param port integer
---@param callback skynet.socket.OnDatagram
---@return integer id
function socket.udp_dial(host, port, callback) return register_udp(driver.udp_dial(host, port), callback) end

---Sets where a UDP socket's writes go.
---@param id integer
---@param host string
---@param port integer
---@param callback? skynet.socket.OnDatagram
function socket.udp_connect(id, host, port, callback)
	driver.udp_connect(id, host, port)
	register_udp(id, callback or by_id[id] and by_id[id].callback)
end

return socket
