-- Calls between nodes, on Skynet's wire format. A node's name is one from the `cluster` file, or from `reload`.
local skynet = require "skynet"
local sender_name = require "skyloom.internal.skynet.cluster.sender_name"

local cluster = {}

---@type integer?
local clusterd
skynet.init(function() clusterd = skynet.uniqueservice "clusterd" end)

---@param command string
local function ask(command, ...)
	return skynet.call(clusterd or skynet.uniqueservice "clusterd", "lua", command, ...)
end

-- The service that talks to each node. Until its address is known, messages go to its name, where they wait in order.
---@type table<string, integer|string>
local senders = {}

---@param node string
---@return integer sender the service that talks to that node
function cluster.get_sender(node)
	if math.type(senders[node]) ~= "integer" then senders[node] = ask("sender", node) end
	return senders[node] --[[@as integer]]
end

---@param node string
---@return integer|string
local function sender_of(node)
	if not senders[node] then
		if type(node) ~= "string" then error(("a cluster node's name is a string, not %s"):format(node), 3) end
		senders[node] = sender_name(node)
		-- The fork would never run in a service that sends and then exits.
		if clusterd then skynet.send(clusterd, "lua", "sender", node) end
		skynet.fork(cluster.get_sender, node)
	end
	return senders[node]
end

---Raises if the node is down, or the service fails.
---@param node string
---@param service integer|string an address, "@" and a name from `register`, or a name on that node
---@return any ...
function cluster.call(node, service, ...)
	return skynet.call(sender_of(node), "lua", "req", service, skynet.packstring(...))
end

---It never waits. If the node is down, the message is lost.
---@param node string
---@param service integer|string
function cluster.send(node, service, ...)
	skynet.send(sender_of(node), "lua", "push", service, skynet.packstring(...))
end

---@param node string
---@param name string one from `register`, without "@"
---@return integer address on that node
function cluster.query(node, name) return cluster.call(node, 0, name) end

---Lets other nodes call this one. Anybody who reaches the port can call any service.
---@param node_or_port string|integer this node's name; or a port, on all interfaces
---@param max_links? integer 1,024 if left out
---@return string host, integer port
function cluster.open(node_or_port, max_links)
	if type(node_or_port) == "string" then return ask("listen", node_or_port, nil, max_links) end
	return ask("listen", "0.0.0.0", node_or_port, max_links)
end

---Adds or changes the nodes' addresses. `false` marks a node as down.
---@param nodes? table<string, string|boolean> the `cluster` file is read again, if left out
function cluster.reload(nodes) ask("reload", nodes) end

---@param node string or "node@name", or "node.name"
---@param service? integer|string
---@return integer address a local proxy for the remote service
function cluster.proxy(node, service) return ask("proxy", node, service) end

---Lets other nodes reach a service as "@name". It replaces the service's previous name.
---@param name string
---@param address? integer this service, if left out
function cluster.register(name, address)
	if type(name) ~= "string" or (address and type(address) ~= "number") then
		error("cluster.register takes a name and an address", 2)
	end
	ask("register", name, address)
end

---@param name string
function cluster.unregister(name) ask("unregister", name) end

---It needs `skynet.snax`, from a Skynet checkout.
---@param node string
---@param name string
---@param address? integer
---@return table
function cluster.snax(node, name, address)
	local bind = require("skynet.snax").bind
	return bind(cluster.proxy(node, address or cluster.call(node, ".service", "QUERY", "snaxd", name)), name)
end

return cluster
