-- Calls to other nodes, and who is there. A node that stands alone is a cluster of one.
--!reload run name did_not_run
local skynet = require "skynet"
local call_failures = require "skyloom.internal.kit.call_failures"
local identity = require "skyloom.internal.cluster.identity"
local logger = require "skyloom.internal.api.logger"
local node_state = require "skyloom.internal.api.node_state"
local refusal = require "skyloom.internal.kit.refusal"
local services = require "skyloom.internal.api.services"
local units = require "skyloom.internal.kit.units"

local routes = node_state.cluster_node() and require "skyloom.internal.cluster.routes" or nil
local anywhere = routes and routes.by_envelope() --[[@as integer]]

local cluster = {}

---@class skyloom.ClusterNode
---@field name string
---@field id integer changes whenever the node rejoins
---@field roles table<string, true>
---@field draining boolean

---A node's name, or a role such as `{ role = "battle" }`, whose nodes take turns.
---@alias skyloom.Where string|{ role: string }

---@param where skyloom.Where
---@param name string
---@return string? role
local function check_destination(where, name)
	local role = type(where) == "table" and where.role or nil
	if type(role or where) ~= "string" then error('name a node first, or a role as in { role = "battle" }', 3) end
	if type(name) ~= "string" then error('name a service second, such as ".bank"', 3) end
	return role
end

---@param where skyloom.Where
---@param role? string
---@return string
local function route_to(where, role)
	---@cast routes -nil
	return role and routes.ROLE:format(role) or routes.NODE:format(where)
end

---On a node that stands alone.
---@param where skyloom.Where
---@param role? string
---@param name string
---@return integer? address
---@return string? failure
local function find_here(where, role, name)
	if role and not identity.roles[role] then return nil, ('the cluster has no node with the role "%s"'):format(role) end
	if not role and where ~= identity.name then return nil, ('the cluster has no node "%s"'):format(where) end
	return services.resolve(name), ('node "%s" has no service "%s"'):format(identity.name, name)
end

---@param answered boolean
---@return any ...
local function unwrap(answered, ...)
	if answered then return ... end
	if refusal.is(...) then error((...)) end
	error((routes and "" or call_failures.MAY_HAVE_RUN) .. tostring((...)), 2)
end

---@return string name this node's: the config key `node`, or "local"
function cluster.name()
	return identity.name
end

---Whether `skyloom drain` is taking this node out. A room that never ends by itself should then close. It never yields.
---@return boolean
function cluster.draining()
	return node_state.is_draining()
end

---Runs a command of the service that has that name there, and returns what it returns. Raises if the command does, or
---if no answer comes in time.
---@param where skyloom.Where
---@param name string
---@return any ...
function cluster.call(where, name, ...)
	local role = check_destination(where, name)
	if routes then return unwrap(pcall(skynet.call, anywhere, "lua", route_to(where, role), name, ...)) end
	local address, failure = find_here(where, role, name)
	if not address then error(call_failures.DID_NOT_RUN .. failure, 2) end
	return unwrap(pcall(skynet.call, address, "lua", ...))
end

---The same, without waiting, and without learning whether it arrives. It never yields.
---@param where skyloom.Where
---@param name string
function cluster.send(where, name, ...)
	local role = check_destination(where, name)
	if routes then
		skynet.send(anywhere, "lua", route_to(where, role), name, ...)
	else
		local address = find_here(where, role, name)
		if address then skynet.send(address, "lua", ...) end
	end
end

---Returns a local address for the service that has that name there now. It never leads to another service.
---@param where skyloom.Where
---@param name string
---@return integer address
function cluster.query(where, name)
	local role = check_destination(where, name)
	local _ <close> = units.pause()
	if routes then return (skynet.call(anywhere, "debug", route_to(where, role), name, "ADDRESS")) end
	local address, failure = find_here(where, role, name)
	return address or error(call_failures.DID_NOT_RUN .. failure, 2)
end

---Whether a call that raised `failure` surely had no effect, so that it is safe to make again.
---@param failure any
---@return boolean
function cluster.did_not_run(failure)
	return call_failures.did_not_run(failure) == true
end

---@param seen? integer waits until the list differs from that version
---@return skyloom.ClusterNode[] nodes, integer? version
local function list(seen)
	if routes then return units.look_up(skynet.call, "skyloom.cluster", "lua", "nodes", seen) end
	return { { name = identity.name, id = 0, roles = identity.roles, draining = cluster.draining() } }
end

---The nodes that this one can reach, itself among them, in the order of their names.
---@param role? string only those that have it
---@return skyloom.ClusterNode[]
function cluster.nodes(role)
	local nodes = {}
	for _, node in ipairs((list())) do
		if not role or node.roles[role] then nodes[#nodes + 1] = node end
	end
	return nodes
end

---@param handler function
---@param event "up"|"down"
---@param nodes skyloom.ClusterNode[]
---@param except skyloom.ClusterNode[]
local function report(handler, event, nodes, except)
	local skipped = {}
	for _, node in ipairs(except) do
		skipped[node.id] = true
	end
	for _, node in ipairs(nodes) do
		if not skipped[node.id] and node.name ~= identity.name then
			local ok, failure = xpcall(handler, logger.traceback, event, node)
			if not ok then logger.error("a handler of cluster.watch failed, and goes on:", failure) end
		end
	end
end

---@param handler function
local function follow(handler)
	local known, version = {}, nil
	while true do
		local nodes
		nodes, version = list(version)
		report(handler, "down", known, nodes)
		report(handler, "up", nodes, known)
		known = nodes
	end
end

---Runs `handler("up", node)` for each other node that is there or comes, and `handler("down", node)` when it has gone,
---for as long as this service lives. Runs do not overlap.
---@param handler fun(event: "up"|"down", node: skyloom.ClusterNode)
function cluster.watch(handler)
	if type(handler) ~= "function" then error("cluster.watch takes a function, not a " .. type(handler), 2) end
	if routes then skynet.fork(follow, handler) end
end

return cluster
