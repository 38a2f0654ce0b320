-- The local addresses of services on other nodes. members.lua tells the bus where each route leads.
local skynet = require "skynet"
local bus = require "skyloom.internal.cluster.bus"

local ONE, ONE_WHEN_ANY, ALL, BY_ENVELOPE = 0, 1, 2, 3
-- A node that has died stays a member for a few seconds, and must not hold up the rest.
local CALL_ALL_TIMEOUT = 1

-- Each reads well after "the cluster has no".
local routes = { NODE = 'node "%s"', ROLE = 'node with the role "%s"', SINGLETON = 'running singleton "%s"' }

---@type table<string, table<string, integer>> by node, and then by service
local known = {}

---The address is never freed, so this is only for members and Skyloom's own services.
---@param node string
---@param name string
---@return integer address
function routes.on_node(node, name)
	local names = known[node] or {}
	local address = names[name] or bus.proxy(routes.NODE:format(node), name, ONE)
	known[node], names[name] = names, address
	return address
end

---@param player integer
---@param name string
---@return integer? address of that service on the player's node, unless the player is here or offline
function routes.to_player(player, name)
	local node = bus.node_of(player)
	return node and routes.on_node(node, name)
end

---@return integer address it takes messages whose first two values are a route and a service's name
function routes.by_envelope()
	return bus.proxy("", "", BY_ENVELOPE)
end

---@param name string
---@return integer address only for sends
function routes.on_other_nodes(name)
	return bus.proxy("other nodes", name, ALL)
end

---@param name string
---@return string name what it is registered as on its node
function routes.singleton_name(name)
	return "skyloom.singleton " .. name
end

---@param name string
---@return integer address
function routes.to_singleton(name)
	return bus.proxy(routes.SINGLETON:format(name), routes.singleton_name(name), ONE_WHEN_ANY)
end

---Calls the service of that name on each of `nodes`, all at once.
---@param nodes table<any, { name: string }>
---@param name string
---@return table<string, any[]> answers by node; one that fails or is slow is left out
function routes.call_all(nodes, name, ...)
	local requests, answers = skynet.request(), {}
	if not next(nodes) then return answers end
	for _, node in pairs(nodes) do
		local request = table.pack(routes.on_node(node.name, name), "lua", ...)
		request.node = node.name
		requests:add(request)
	end
	for request, answer in requests:select(CALL_ALL_TIMEOUT * 100) do
		answers[request.node] = answer
	end
	return answers
end

return routes
