-- The NATS servers that this node may connect to: those in the config, and those that they advertise.
local skynet = require "skynet"
local socket = require "skynet.socket"
local json = require "skyloom.json"
local time = require "skyloom.internal.kit.time"
local timer = require "skyloom.timer"
local settings = require "skyloom.internal.cluster.settings"

local GREETING_SECONDS, MAX_GREETING_BYTES = 5, 1 << 16
-- As long as a connection may take, since the next server waits for it.
local CHECK_SECONDS = 2
local NO_GREETING = "it has sent no greeting"

---@class skyloom.NatsServer: skyloom.NatsEndpoint
---@field title string for the log
---@field tls_name? string the name in the config that has led to it, which its certificate must have
---@field is_advertised? boolean
---@field turn number the lowest is tried first
---@field failed_at? number when a connection to it last failed

local servers = {}

---@type table<string, skyloom.NatsServer> by title
local known = {}
local last_turn = 1

---@param host string
---@return string
local function bare(host)
	return host:match "^%[(.*)%]$" or host
end

---@param host string
---@return string[]? hosts its addresses; nil unless all are loopback
---@return string? why_not
local function loopback_hosts(host)
	local is_found, addresses = pcall(socket.resolve, bare(host))
	if not is_found then return nil, tostring(addresses) end
	-- The addresses stand in for the name, whose next look-up might lead elsewhere.
	for index, address in ipairs(addresses) do
		if address ~= "::1" and not address:find "^127%." then return nil, address .. " is not loopback" end
		addresses[index] = address == "::1" and "[::1]" or address
	end
	return addresses
end

---@param endpoint skyloom.NatsEndpoint
---@param advertiser? skyloom.NatsServer
---@return string? why_not
local function add(endpoint, advertiser)
	---@type string[]?, string?
	local hosts, why_not = { endpoint.host }, nil
	if settings.is_loopback_only then hosts, why_not = loopback_hosts(endpoint.host) end
	local name = advertiser and advertiser.tls_name or endpoint.host:find "^[^%[]*%a" and endpoint.host or nil
	for _, host in ipairs(hosts or {}) do
		local title = ("%s:%d"):format(host, endpoint.port)
		-- The nodes spread over the servers.
		known[title] = known[title] or {
			title = title, host = host, port = endpoint.port, tls_name = name, is_advertised = advertiser ~= nil,
			turn = math.random(),
		}
	end
	return why_not
end

---Raises if any server of the config is not allowed.
function servers.open()
	for _, endpoint in ipairs(settings.servers) do
		local why_not = add(endpoint)
		if why_not then
			error(('NATS at %s:%d has neither a login nor TLS, and %s. Whoever can reach it could run code on every node: '
				.. 'give NATS a login and put it into the config key "cluster", use tls://, or set "cluster_trusted_network" '
				.. "to true")
				:format(endpoint.host, endpoint.port, why_not), 0)
		end
	end
end

---Those that have failed lately come last. An advertised address may be of no use here, so the config's come first.
---@return skyloom.NatsServer[] all in the order in which to try them
function servers.in_order()
	local list, ranks = {}, {}
	for _, server in pairs(known) do
		local has_failed = server.failed_at and timer.now() - server.failed_at < settings.lease
		list[#list + 1], ranks[server] = server, (has_failed and 2 or 0) + (server.is_advertised and 1 or 0)
	end
	table.sort(list, function(a, b) return ranks[a] < ranks[b] or ranks[a] == ranks[b] and a.turn < b.turn end)
	return list
end

---@param server skyloom.NatsServer
---@param has_connected boolean
function servers.note_attempt(server, has_connected)
	last_turn = last_turn + 1
	server.turn, server.failed_at = last_turn, not has_connected and timer.now() or nil
end

---@param server skyloom.NatsServer
---@return table info
local function read_greeting(server)
	local id, failure = socket.open(bare(server.host), server.port)
	if not id then error(failure, 0) end
	socket.limit(id, MAX_GREETING_BYTES)
	local alarm = timer.after(GREETING_SECONDS, function() socket.shutdown(id) end)
	local line = socket.readline(id, "\r\n")
	alarm:cancel()
	socket.close(id)
	return json.decode(line and line:match "^INFO (.*)" or error(NO_GREETING, 0))
end

---A NATS server that requires no login still accepts one, so a login in the config does not prove that it is closed.
---@param server skyloom.NatsServer
---@return string? why_not nil if the node may connect to it
function servers.check(server)
	if settings.is_loopback_only or not settings.is_exposed then return nil end
	local hosts, why_not = loopback_hosts(server.host)
	if hosts then return nil end
	---@type boolean, any
	local is_read, info = false, NO_GREETING
	local token = {}
	skynet.fork(function()
		is_read, info = pcall(read_greeting, server)
		skynet.wakeup(token)
	end)
	time.sleep(CHECK_SECONDS, token)
	if not is_read then return tostring(info) end
	if info.auth_required or info.tls_required then return nil end
	return ("it asks for neither a login nor TLS, and %s. Whoever can reach it could run code on every node: "
		.. 'have NATS ask for the login, use tls://, or set "cluster_trusted_network" to true'):format(why_not)
end

---Reads the greeting itself: the client library reveals advertised servers only if it may also connect to them.
---@param server skyloom.NatsServer
local function learn(server)
	local info = read_greeting(server)
	if info.cluster then settings.expect_elections() end
	local advertised = {}
	for _, address in ipairs(info.connect_urls or {}) do
		advertised[address] = settings.parse_endpoint(address)
	end
	for title, each in pairs(known) do
		if each.is_advertised and each ~= server and not advertised[title] then known[title] = nil end
	end
	for _, endpoint in pairs(advertised) do add(endpoint, server) end
end

---Finds the other servers of its cluster. It never yields.
---@param server skyloom.NatsServer
function servers.learn_from(server)
	skynet.fork(pcall, learn, server) -- if it has gone, the connection will say so
end

return servers
