-- The gateways of the cluster's other nodes. On a node that stands alone there are none.
local skynet = require "skynet"
local clustered = require "skyloom.internal.clustered"
local db_service = require "skyloom.internal.db_service"
local links = require "skyloom.internal.room_links"
local logger = require "skyloom.internal.logger"
local node = require "skyloom.internal.node"

local GATEWAY = "skyloom.gateway"
local HERE = clustered.node
local bus, routes = clustered.bus or {}, clustered.routes or {}
-- A player that moves on this often while it is being fetched is logging in on all nodes at once.
local MOST_MOVES = 3
-- In hundredths of a second.
local PAUSE = 10

local other_nodes = {}

function other_nodes.check_database()
	if HERE and db_service.engine() ~= "postgresql" then
		error('the players of a cluster need one database: set the config key "database" to a postgresql:// URL', 0)
	end
end

---Has the node that holds the player save and unload it. One that has left the cluster is not asked: the database
---refuses its saves from the next load on.
---@param player integer
---@return boolean is_free
function other_nodes.reclaim(player)
	if not HERE then return true end
	local asked
	for _ = 1, MOST_MOVES do
		local owner = bus.node_of(player)
		if not owner or owner == asked then return true end
		local gateway = routes.on_node(owner, GATEWAY)
		local answered, unloaded = pcall(skynet.call, gateway, "lua", "hand_over", player, HERE)
		if answered and unloaded then
			asked = owner
		elseif bus.node_of(player) == owner then
			logger.warn(('node "%s" has not handed over player %d: %s'):format(owner, player, unloaded or "it is unsaved"))
			return false
		end
	end
	return false
end

---@param room integer its address
---@return boolean
function other_nodes.has_room(room)
	return HERE ~= nil and bus.is_proxy(room)
end

---Has the player's room, if it is in one, keep its seat until it has logged in on that node.
---@param player integer
---@param destination? string nil for any
function other_nodes.keep_seat(player, destination)
	local room = links.room_of(player)
	if not room then return end
	links.leave(player, room)
	skynet.send(room, "lua", "roam", player, destination)
end

---@param player integer one whose login has ended
---@return boolean is_unloaded false if its last command or its save takes too long
function other_nodes.await_unloading(player)
	local deadline = node.clock() + db_service.timeout()
	while bus.agent_of(player) and node.clock() < deadline do
		pcall(skynet.call, bus.agent_of(player), "lua", "unload", player)
		if bus.agent_of(player) then skynet.sleep(PAUSE) end
	end
	return not bus.agent_of(player)
end

---@param command string
---@param player integer
function other_nodes.tell_owner(command, player, ...)
	local owner = HERE and bus.node_of(player)
	if owner then skynet.send(routes.on_node(owner, GATEWAY), "lua", command, player, ...) end
end

---For news that the others can also find in the database.
---@param command string
function other_nodes.tell_all(command, ...)
	if not HERE then return end
	skynet.send(routes.on_other_nodes(GATEWAY), "lua", command, ...)
	if not bus.has_lease() then skynet.send("skyloom.cluster", "lua", "lost_notice") end
end

---@param agent integer one that has ended
function other_nodes.forget_agent(agent)
	if HERE then bus.release_all(agent) end
end

return other_nodes
