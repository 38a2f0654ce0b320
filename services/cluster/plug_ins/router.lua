-- The router of services/gateway/router.lua, for players on any node. Each node's relay acts for its own players, and
-- keeps their memberships of groups.
local skynet = require "skynet"
local bus = require "skyloom.internal.cluster.bus"
local cluster = require "skyloom.cluster"
local db_service = require "skyloom.internal.db.db_service"
local groups = require "skyloom.internal.gateway.groups"
local logger = require "skyloom.internal.api.logger"
local logins = require "skyloom.internal.gateway.logins"
local routes = require "skyloom.internal.cluster.routes"
local time = require "skyloom.internal.kit.time"

local RELAY, GATEWAY, HERE = "skyloom.relay", "skyloom.gateway", cluster.name()
-- A player that moves this often during one login is logging in on all nodes at once.
local MOST_MOVES = 3
local UNLOAD_PAUSE = 0.1

local router = { claim = bus.hold, release = bus.release, release_all = bus.release_all, is_remote = bus.is_proxy }
router.may_miss_mail = true

---@param player integer
---@return boolean is_remote whether another node has the player, whose relay then gets the command
local function tell_relay(command, player, ...)
	local relay = routes.to_player(player, RELAY)
	if relay then skynet.send(relay, "lua", command, player, ...) end
	return relay ~= nil
end

---@param player integer
---@param body string
---@return boolean
local function send_push(player, body) return logins.send_push(player, body) or tell_relay("push", player, body) end

router.send_push = send_push

function router.push(player, name, data) return send_push(player, logins.encode_push(name, data)) end

function router.push_reserved(player, name, data) return send_push(player, logins.encode_push(name, data, true)) end

function router.push_if_lost(player, name, data)
	local relay = routes.to_player(player, RELAY) or routes.on_node(HERE, RELAY)
	skynet.send(relay, "lua", "push_if_lost", player, name, data)
	return function() skynet.send(relay, "lua", "push_if_lost", player) end
end

function router.is_online(player) return logins.agent_of(player) or bus.node_of(player) end

function router.join(player, group) return groups.join(player, group) or tell_relay("join", player, group) end

function router.leave(player, group)
	groups.leave(player, group)
	tell_relay("leave", player, group)
end

local all_relays = routes.on_other_nodes(RELAY)

function router.broadcast(group, name, data, except)
	local body = logins.encode_push(name, data)
	local reached = groups.send_push(group, body, except)
	skynet.send(all_relays, "lua", "broadcast", group, body, except)
	return reached
end

function router.send_broadcast(group, body, audience, except)
	groups.send_to_audience(group, body, audience)
	skynet.send(all_relays, "lua", "broadcast", group, body, except or nil)
end

function router.members(group)
	local members = groups.members(group)
	for node, answer in pairs(routes.call_all(cluster.nodes(), RELAY, "members", group)) do
		if node ~= HERE then table.move(answer[1], 1, #answer[1], #members + 1, members) end
	end
	return members
end

---@param address integer a relay's
---@return skyloom.Route
local function route_through(address)
	local route = { address = address }
	function route.send(...) skynet.send(address, "lua", ...) end
	function route.exit(...) route.send("leave_room", ...) end
	function route.enter(...)
		local answered, connected, is_in_another_room = pcall(skynet.call, address, "lua", "enter", ...)
		if answered then return connected, is_in_another_room end
	end
	function route.is_in(player, id)
		local answered, room = pcall(skynet.call, address, "lua", "room_of", player)
		return answered and room == id
	end
	return route
end

---@type table<string, skyloom.Route> by node
local known = {}

function router.route_to(player, node, on_loss)
	node = node or bus.node_of(player)
	if not node or node == HERE or known[node] then return known[node] end
	local found, address = pcall(cluster.query, node, RELAY)
	if not found then return nil end
	if known[node] and known[node].address == address then return known[node] end
	local route = route_through(address)
	known[node] = route
	require "skyloom.internal.kit.watch"(address, function()
		if known[node] == route then known[node] = nil end
		on_loss(route)
	end)
	return route
end

function router.remote_room_of(player) return (skynet.call(RELAY, "lua", "room_of", player)) end

function router.send_to_nodes(node, ...)
	for _, each in ipairs(node and { { name = node } } or cluster.nodes()) do cluster.send(each.name, ...) end
end

function router.gateway_of(player) return routes.to_player(player, GATEWAY) end

function router.tell_all(...)
	skynet.send(routes.on_other_nodes(GATEWAY), "lua", ...)
	if not bus.has_lease() then skynet.send("skyloom.cluster", "lua", "lost_notice") end
end

---A node that has left the cluster is not asked: the database refuses its saves from the next load on.
function router.unload_elsewhere(player)
	local asked
	for _ = 1, MOST_MOVES do
		local owner = bus.node_of(player)
		if not owner or owner == asked then return true end
		local answered, unloaded = pcall(skynet.call, routes.on_node(owner, GATEWAY), "lua", "hand_over", player, HERE)
		if answered and unloaded then
			asked = owner
		elseif bus.node_of(player) == owner then
			logger.warn(('node "%s" has not handed over player %d: %s'):format(owner, player, unloaded or "it is unsaved"))
			return false
		end
	end
	return false
end

function router.await_unloading(player)
	local deadline = time.now() + db_service.timeout()
	while bus.agent_of(player) and time.now() < deadline do
		pcall(skynet.call, bus.agent_of(player), "lua", "unload", player)
		if bus.agent_of(player) then time.sleep(UNLOAD_PAUSE) end
	end
	return not bus.agent_of(player)
end

function router.check_database()
	if db_service.engine() == "postgresql" then return end
	error('the players of a cluster need one database: set the config key "database" to a postgresql:// URL', 0)
end

---@param single_node skyloom.Router
return function(single_node) return setmetatable(router, { __index = single_node }) end
