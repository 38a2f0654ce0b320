-- The interface of services/rooms/directory.lua for a cluster; skyloom.rooms calls it too. Each node knows only its own
-- rooms, so no others are lost with it, and it goes on if it is cut off. A room's id ends with its node's name.
local bus = require "skyloom.internal.cluster.bus"
local cluster = require "skyloom.cluster"
local codes = require "skyloom.internal.rooms.codes"
local call_failures = require "skyloom.internal.kit.call_failures"
local outcome = require "skyloom.internal.kit.outcome"
local placing = require "skyloom.internal.rooms.placing"
local refusal = require "skyloom.internal.kit.refusal"
local routes = require "skyloom.internal.cluster.routes"
local values = require "skyloom.internal.wire.values"

local DIRECTORY = "skyloom.rooms"
local HERE = cluster.name()
local GONE = { code = "no_such_room", message = "the room's node has gone" }

local api = { node = HERE }

function api.add_commands(...) return require "skyloom.internal.cluster.room_commands"(api, ...) end

---@param node string
---@param command string
---@return boolean ok, any result as from `outcome.encoded`
---@return boolean? has_left the node has gone while the call was on its way
local function try(node, command, ...)
	local answered, ok, result = pcall(cluster.call, node, DIRECTORY, "run", command, ...)
	if answered then return ok, result end
	if tostring(ok):find "did not run: the cluster has no" then return false, GONE end
	local has_left = tostring(ok):find(('node "%s" has left the cluster'):format(node), 1, true) ~= nil
	return false, { code = "unavailable", message = "the room's node has not answered" }, has_left
end

---@param node string
---@param command string
---@return any
local function ask(node, command, ...)
	return outcome.decode(try(node, command, ...))
end

---@param node string
---@param command string
---@return any result nil if that node has gone, and its rooms with it
local function ask_if_there(node, command, ...)
	local ok, result = try(node, command, ...)
	if ok or type(result) ~= "table" or result.code ~= "no_such_room" then return outcome.decode(ok, result) end
end

---@param command string
---@return table<string, any> results by node
local function ask_all(command, ...)
	local results = {}
	for node, answer in pairs(routes.call_all(cluster.nodes(), DIRECTORY, "run", command, ...)) do
		results[node] = outcome.decode(answer[1], answer[2])
	end
	return results
end

---@param id string
---@return string? node
local function node_in(id)
	return #id <= 100 and id:match "^%x+%.([%w_.-]+)$" or nil
end

---@param key string an id or a code
---@return string node the one that an id names; for a code, this one if no node has it
local function locate(key)
	return node_in(key) or ask(HERE, "find", key) and HERE or next(ask_all("find", key)) or HERE
end

---@type table<string, integer> by node, the rooms that this service is opening there, which its load does not show yet
local opening = {}

function api.create(kind, options)
	local code, chosen, least = codes.new(), HERE, math.huge
	for node, offer in pairs(ask_all("offer", code)) do
		if offer.has_code then return api.create(kind, options) end
		local load = offer.load and offer.load + (opening[node] or 0) or math.huge
		if load < least or load == least and node == HERE then chosen, least = node, load end
	end
	opening[chosen] = (opening[chosen] or 0) + 1
	local ok, result = try(chosen, "create", kind, options, code)
	opening[chosen] = opening[chosen] > 1 and opening[chosen] - 1 or nil
	return outcome.decode(ok, result)
end

function api.find(key)
	return ask_if_there(locate(key), "find", key)
end

---@param key string
---@return boolean ok, any result
function api.try_at_room(key, command, ...)
	local ok, result, has_left = try(codes.is_id(key) and (node_in(key) or HERE) or locate(key), command, key, ...)
	if has_left then return false, GONE end
	return ok, result
end

function api.forward_move(command, player, ...)
	local node = bus.node_of(player)
	if not node or node == HERE then return false end
	local ok, result = try(node, "move_here", command, player, ...)
	if not ok and result == GONE then return false end
	return true, outcome.decode(ok, result)
end

---Asks the node that a request has come from, if it has come through the bus.
---@param source integer
---@param player? integer
---@return skyloom.CallingRoom?
function api.room_at(source, player)
	local member, address = bus.origin(source)
	if not member then return nil end
	for _, node in ipairs(cluster.nodes()) do
		if node.id == member or member == 0 and node.name == HERE then
			local ok, result = try(node.name, "room_at", address, player)
			return ok and outcome.decode(ok, result) or nil
		end
	end
end

function api.address(key)
	local node = locate(key)
	if node == HERE then return ask(HERE, "address", key) end
	local found, address = pcall(cluster.query, node, (ask(node, "name", key)))
	return found and address or refusal.raise("no_such_room", "no open room has that id or code")
end

function api.of(player)
	local node = bus.node_of(player) or HERE
	local answered, remote_room = pcall(cluster.call, node, "skyloom.relay", "room_of", player)
	if not answered then
		if not call_failures.is_silence(remote_room) then return nil end
		refusal.raise("unavailable", "the player's node has not answered")
	end
	if remote_room then return api.find(remote_room) end
	return ask_if_there(node, "of", player)
end

function api.list(filter, limit)
	local all = values.mark {}
	for _, rooms in pairs(ask_all("list", filter, limit)) do
		table.move(rooms, 1, #rooms, #all + 1, all)
	end
	table.sort(all, function(a, b) return a.count > b.count or a.count == b.count and a.id < b.id end)
	while #all > limit do
		table.remove(all)
	end
	return all
end

---@param queue skyloom.ChoiceQueue
---@param kind string
---@param player integer
---@param tags? table
---@param tried table<string, true>
---@return skyloom.RoomChoice
local function choose(queue, kind, player, tags, tried)
	-- A crowd fills one room after another, so most choices need not ask every node.
	local id = queue.latest
	if id and not tried[id] and ask_if_there(locate(id), "reserve", id, player, tags) then return { id = id } end
	local best
	for _, vacancy in pairs(ask_all("vacancy", kind, tags, tried)) do
		if not best or vacancy.taken > best.taken then best = vacancy end
	end
	id = best and best.id or api.create(kind, values.encode("options", { tags = tags, close_if_unused = true })).id
	ask_if_there(locate(id), "reserve", id, player, tags)
	queue.latest = id
	return { id = id, is_new = not best }
end

function api.choose_here(...) return placing.in_turn(choose, ...) end

---One node makes all the choices for a kind.
function api.choose_room(kind, ...)
	local hash, nodes = 0, cluster.nodes()
	for _, byte in utf8.codes(kind) do hash = (hash * 31 + byte) % 1000003 end
	return ask(nodes[hash % #nodes + 1].name, "choose_room", kind, ...)
end

return function() return api end
