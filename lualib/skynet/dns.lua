-- Looks names up in the hosts file, and then at a DNS server. Only the coroutine that asks waits.
local dns_message = require "skyloom.internal.skynet.socket.dns_message"
local random_bytes = require("skyloom.internal.skynet.crypt").randomkey
local skynet = require "skynet"
local socket = require "skynet.socket"

-- Seconds to wait after each try.
local TIMEOUTS = { 1, 2, 4, 8, 15 }
local MAX_CACHED = 4096
local DNS_PORT = 53

local dns = {
	---@type string|false
	DEFAULT_HOSTS = "/etc/hosts",
	---@type string|false
	DEFAULT_RESOLV_CONF = "/etc/resolv.conf",
}

---@type string?, integer?
local server, server_port

-- The keys of both come from `key_of`.
---@type table<string, string[]>?
local hosts
---@type table<string, { addresses: string[], expiry: integer }>
local cache, cached = {}, 0

---@param name string
---@param ipv6? boolean
---@return string
local function key_of(name, ipv6) return (ipv6 and "6 " or "4 ") .. name:lower() end

---@param path string|false
---@return fun(): string?, string? entries the first word of each line, and the others
local function entries_of(path)
	local file <close> = path and io.open(path) or nil
	local text = (file and file:read "a" or ""):gsub("[#;][^\n]*", "")
	return text:gmatch "(%S+)([^\n]*)"
end

---@return table<string, string[]>
local function read_hosts()
	local found = {}
	for address, names in entries_of(dns.DEFAULT_HOSTS) do
		for name in names:gmatch "%S+" do
			local key = key_of(name, address:find ":" ~= nil)
			found[key] = found[key] or {}
			table.insert(found[key], address)
		end
	end
	return found
end

---@return string
local function system_server()
	for word, rest in entries_of(dns.DEFAULT_RESOLV_CONF) do
		if word == "nameserver" and rest:find "%S" then return rest:match "%S+" end
	end
	error("no DNS server is known: call dns.server", 0)
end

---Each query has a socket of its own, whose random port makes an answer hard to forge.
---@param query string
---@return string[]? addresses nil if no answer came
---@return integer seconds
local function ask(query)
	server = server or system_server()
	local addresses, seconds
	local token = {}
	local id = socket.udp_dial(server, server_port or DNS_PORT, function(packet)
		if addresses then return end
		addresses, seconds = dns_message.answer(query, packet)
		if addresses then skynet.wakeup(token) end
	end)
	for _, timeout in ipairs(TIMEOUTS) do
		socket.write(id, query)
		if skynet.sleep(timeout * 100, token) then break end
	end
	socket.close(id)
	return addresses, seconds
end

---@param address? string the system's, if left out
---@param port? integer
function dns.server(address, port) server, server_port = address, port end

function dns.flush() cache, cached = {}, 0 end

---Raises if the name has no address. When the server fails, it uses an expired answer.
---@param name string
---@param ipv6? boolean
---@return string? address nil if `name` cannot be a name
---@return string[]|string|nil all_or_failure
function dns.resolve(name, ipv6)
	name = name:lower()
	if name:find "^[%d.]+$" or name:find ":" then return name end
	local query, key = dns_message.query(random_bytes():sub(1, 2), name, ipv6), key_of(name, ipv6)
	if not query then return nil, "illegal name" end
	hosts = hosts or read_hosts()
	if hosts[key] then return hosts[key][1], hosts[key] end

	local known = cache[key]
	if not known or known.expiry <= skynet.now() then
		local addresses, seconds = ask(query)
		if addresses and addresses[1] then
			if cached >= MAX_CACHED then dns.flush() end
			known = { addresses = addresses, expiry = skynet.now() + seconds * 100 }
			cache[key], cached = known, cached + (cache[key] and 0 or 1)
		elseif not known then
			error(("cannot resolve %s: %s"):format(name, addresses and "no answer has an address" or "timeout"), 2)
		end
	end
	return known.addresses[1], known.addresses
end

return dns
