-- Keeps the nodes' addresses and this node's registered names. It starts a `clustersender` for each node that is
-- called, and a `clusteragent` for each incoming connection.
local dispatch = require "skyloom.internal.kit.dispatch"
local queue = require "skynet.queue"
local sender_name = require "skyloom.internal.skynet.cluster.sender_name"
local skynet = require "skynet.manager"
local socket = require "skynet.socket"

-- Required here so that a bad value fails the start, not the first call.
require "skyloom.internal.skynet.cluster.timeout"

local DEFAULT_MAX_CONNECTIONS = 1024
local OWN_ADDRESS_HUNDREDTHS = 100

---@type table<string, string|false> "host:port", or false for a node that is down
local addresses = {}
local waits_for_nodes = true

---@type table<string, integer>, table<string, integer>, table<integer, true>
local senders, proxies, agents = {}, {}, {}

---@type table<string, integer>, table<integer, string>
local owners, names = {}, {}

-- Starting a service waits, and two requests for the same one must not both start it.
local one_at_a_time = queue()

---@type table<string, function>
local command = {}

---@param address string
---@return string host, integer? port nil if it is no address
local function split(address)
	local host, port = address:match "^%[?(.-)%]?:(%d+)$"
	return host, port and math.tointeger(port)
end

---@param node string
local function tell_sender(node)
	local address = addresses[node]
	if address then return skynet.send(senders[node], "lua", "changenode", split(address)) end
	if address == false or not waits_for_nodes then skynet.send(senders[node], "lua", "changenode", address) end
end

---@return table
local function read_file()
	local nodes, path = {}, skynet.getenv "cluster"
	if not path or path == "" or path == "false" then return nodes end
	if path:find "://" then return nodes end -- a URL is for skyloom.cluster
	local file <close>, problem = io.open(path)
	if not file then error(('cannot read the file that the key "cluster" names: %s'):format(problem), 0) end
	assert(load(assert(file:read "a"):gsub("^\239\187\191", ""), "@" .. path, "t", nodes))()
	return nodes
end

---@param nodes? table<string, any>
function command.reload(nodes)
	nodes = nodes or read_file()
	for node, address in pairs(nodes) do
		if not node:find "^__" and address ~= false and not (type(address) == "string" and select(2, split(address))) then
			error(('the cluster node %q must be "host:port" or false, not %s'):format(node, address), 0)
		end
	end
	for node, address in pairs(nodes) do
		if not node:find "^__" then addresses[node] = address end
	end
	if nodes.__nowaiting ~= nil then waits_for_nodes = not nodes.__nowaiting end
	for node in pairs(senders) do tell_sender(node) end
end

---@param node string
---@return integer
function command.sender(node)
	return senders[node] or one_at_a_time(function()
		if not senders[node] then
			senders[node] = skynet.newservice("clustersender", node)
			tell_sender(node)
			skynet.name(sender_name(node), senders[node])
		end
		return senders[node]
	end)
end

function command.senders() return senders end

---@param node string
---@param service? integer|string
---@return integer
function command.proxy(node, service)
	if service == nil then
		local whole = node
		node, service = whole:match "^([^@.]+)([@.].+)"
		if not node then error(('%q names no service: give "node@name" or "node.name"'):format(whole), 0) end
	end
	local key, sender = node .. " " .. service, command.sender(node)
	return proxies[key] or one_at_a_time(function()
		proxies[key] = proxies[key] or skynet.newservice("clusterproxy", sender, service)
		return proxies[key]
	end)
end

---Returns once every `clusteragent` knows of the change.
---@param name string
---@param owner? integer
local function set_owner(name, owner)
	if owners[name] then names[owners[name]] = nil end
	owners[name] = owner
	if owner then names[owner] = name end
	local requests = skynet.request()
	for agent in pairs(agents) do requests:add { agent, "lua", "name", name, owner } end
	for _ in requests:select() do
	end
end

---@param name string
---@param owner? integer
function command.register(name, owner)
	owner = owner or select(2, skynet.context())
	one_at_a_time(function()
		if owners[name] then
			error(("the cluster name %q belongs to %s: unregister it first"):format(name, skynet.address(owners[name])), 0)
		end
		if names[owner] then set_owner(names[owner], nil) end
		set_owner(name, owner)
	end)
end

---@param name string
function command.unregister(name) one_at_a_time(set_owner, name, nil) end

---@param name string
---@return integer?
function command.queryname(name) return owners[name] end

---Returns when the connection has ended.
---@param id integer
---@param peer string
local function serve_connection(id, peer)
	local started, agent = pcall(skynet.newservice, "clusteragent", peer)
	if not started then return socket.close_fd(id) end
	agents[agent] = true
	pcall(skynet.call, agent, "lua", "serve", id, owners)
	agents[agent] = nil
end

---Games fork a `cluster.reload` and go on to `cluster.open`. That works on Skynet, which starts a gate in between.
---@param node string
---@return string
local function own_address(node)
	for _ = 1, OWN_ADDRESS_HUNDREDTHS do
		if addresses[node] then return addresses[node] --[[@as string]] end
		skynet.sleep(1)
	end
	error(("the cluster node %q has no address to listen on"):format(node), 0)
end

---@param host string or a node's name, if there is no port
---@param port? integer
---@param max_links? integer
---@return string host, integer port
function command.listen(host, port, max_links)
	if not port then host, port = split(own_address(host)) end
	local listener, bound_host, bound_port = socket.listen(host, port)
	local free_slots = max_links or DEFAULT_MAX_CONNECTIONS
	socket.start(listener, function(id, peer)
		if free_slots <= 0 then return socket.close_fd(id) end
		free_slots = free_slots - 1
		skynet.fork(function()
			serve_connection(id, peer)
			free_slots = free_slots + 1
		end)
	end)
	return bound_host, bound_port
end

skynet.start(function()
	command.reload()
	dispatch(function(name) return command[name] or error(("clusterd has no command %s"):format(name), 0) end)
end)
