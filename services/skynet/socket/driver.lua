-- What `skynet.socket` and `skynet.socketdriver` share: parsing addresses, and closing sockets at exit.
local native = require "skyloom.internal.skynet.socket.socket_module"
local skynet = require "skynet"

-- RAW, BUFFERED and PACKETS say how a stream's bytes reach the service.
local driver = { RAW = 0, BUFFERED = 1, PACKETS = 2, send = native.make_sender() }

local owner = skynet.self()
driver.closes_sockets_at_exit = setmetatable({}, { __gc = function() native.orphan_all(owner) end })

---Looks a name up while the calling coroutine waits.
---@param host string
---@return string[] addresses
function driver.resolve(host)
	local numeric = native.numeric_host(host)
	if numeric then return { numeric } end
	local addresses, failure = native.resolve(host)
	if not addresses[1] then error(failure, 2) end
	return addresses
end

---@param host string a host, or "host:port" if there is no `port`
---@param port? integer|string
---@return string host
---@return integer|string port
local function split(host, port)
	if port then return host:match "^%[(.*)%]$" or host, port end
	return native.split(host)
end

---@param host string
---@param port? integer|string
---@return string address numeric
---@return integer|string port
local function resolve_address(host, port)
	host, port = split(host, port)
	return host == "" and "0.0.0.0" or driver.resolve(host)[1], port
end

---@param host string
---@param port? integer|string
---@param backlog? integer
---@return integer id
function driver.listen(host, port, backlog)
	host, port = resolve_address(host, port)
	return native.listen(host, port, backlog)
end

---@param host string
---@param port? integer|string
---@param mode integer
---@return integer id
---@return userdata? reader in the buffered mode
function driver.connect(host, port, mode)
	host, port = split(host, port)
	return native.connect(host, port, mode)
end

---@param host? string
---@param port? integer|string
---@return integer id
function driver.udp(host, port)
	if not host then return native.udp("0.0.0.0", port or 0) end
	return native.udp(resolve_address(host, port))
end

---@param id integer
---@param host string
---@param port? integer|string
function driver.udp_connect(id, host, port) native.udp_connect(id, resolve_address(host, port)) end

---@param host string
---@param port? integer|string
---@return integer id
function driver.udp_dial(host, port)
	host, port = resolve_address(host, port)
	local id = native.udp(host:find ":" and "::" or "0.0.0.0", 0)
	native.udp_connect(id, host, port)
	return id
end

return driver
