-- Sockets without coroutines: each call returns at once, and what follows arrives as `socket` messages.
local buffer = require "skyloom.internal.skynet.socket.buffer_module"
local driver = require "skyloom.internal.skynet.socket.driver"
local native = require "skyloom.internal.skynet.socket.socket_module"

local socketdriver = {
	unpack = native.unpack,
	listen = driver.listen,
	pause = native.pause,
	send = driver.send,
	lsend = native.lsend,
	info = native.info,
	resolve = driver.resolve,

	udp = driver.udp,
	udp_listen = driver.udp,
	udp_dial = driver.udp_dial,
	udp_connect = driver.udp_connect,
	udp_send = native.udp_send,
	udp_address = native.udp_address,

	buffer = buffer.buffer,
	push = buffer.push,
	pop = buffer.pop,
	readline = buffer.readline,
	readall = buffer.readall,
	clear = buffer.clear,
	drop = buffer.drop,
	str2p = buffer.str2p,
	header = buffer.header,
}

---@param host string a host, or "host:port"
---@param port? integer
---@return integer id
function socketdriver.connect(host, port) return driver.connect(host, port, driver.RAW) end

---@param descriptor integer one that the process has open, such as 0 for the standard input
---@return integer id
function socketdriver.bind(descriptor) return native.bind(descriptor, driver.RAW) end

---Sends the socket's messages to this service, and ends a pause.
---@param id integer
function socketdriver.start(id) native.start(id, driver.RAW) end

---Closes the socket once all writes are sent.
---@param id integer
function socketdriver.close(id) native.close(id, true) end

---Closes the socket now.
---@param id integer
function socketdriver.shutdown(id) native.close(id, false) end

---Every TCP socket has TCP_NODELAY already.
---@param _ integer
function socketdriver.nodelay(_) end

return socketdriver
