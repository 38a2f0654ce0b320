-- Routes a room's messages to each player's session, locally or through another node's relay.
local skynet = require "skynet"
local groups = require "skyloom.internal.gateway.groups"
local logins = require "skyloom.internal.gateway.logins"
local router = require "skyloom.internal.gateway.router"
local context = require "skyloom.internal.rooms.room.context"

local player_routes = { pushes = 0 }

---@type fun(route: skyloom.Route) called when a node has gone
player_routes.on_loss = nil

---@type table<integer, integer[]|false>? by player on another node: its frames' stream and format, or false if paused
player_routes.streams = nil

---@type table<skyloom.Route, true> those to other nodes that the room has used
local remote_routes = {}
---@type table<integer, skyloom.RoomSeat> by player, those on other nodes
local remote_seats = {}
-- Negative, so as to differ from the streams of this node's connections.
local last_stream = -1

---@param route skyloom.Route
local function on_loss(route)
	remote_routes[route] = nil
	player_routes.on_loss(route)
end

---Sets `seat.route`, and adds the player to the room's group on its node.
---@param seat skyloom.RoomSeat
---@param node? string where to look, if that is known
---@return boolean is_logged_in
function player_routes.find(seat, node)
	if groups.join(seat.id, context.group) then
		seat.route = router.here
		return true
	end
	local route = router.route_to(seat.id, node, on_loss)
	if not route or seat.gone then return false end
	seat.route, remote_routes[route], remote_seats[seat.id] = route, true, seat
	player_routes.streams = player_routes.streams or {}
	player_routes.streams[seat.id] = false
	route.send("join", seat.id, context.group)
	return true
end

---Routes the player's input here, and returns what `route.enter` does.
---@param seat skyloom.RoomSeat
---@param only_if_free? boolean
---@return boolean? connected, boolean? is_in_another_room
function player_routes.enter(seat, only_if_free)
	local room = { id = context.room.id, group = context.group, window = context.window }
	return seat.route.enter(seat.id, seat.number, room, only_if_free)
end

---Undoes `find`.
---@param seat skyloom.RoomSeat
function player_routes.forget(seat)
	if seat.route == router.here then return groups.leave(seat.id, context.group) end
	seat.route.exit(seat.id)
	seat.route.send("leave", seat.id, context.group)
	seat.route, remote_seats[seat.id], player_routes.streams[seat.id] = router.here, nil, nil
end

---@param player integer
---@param name string
---@param data any
function player_routes.push(player, name, data)
	player_routes.pushes = player_routes.pushes + 1
	local body = logins.encode_push(name, context.visible(data, player))
	local seat = not logins.send_push(player, body) and remote_seats[player]
	if seat then seat.route.send("push", player, body) end
end

---@param name string
---@param data any
---@param except? integer
function player_routes.broadcast(name, data, except)
	player_routes.pushes = player_routes.pushes + 1
	local body = logins.encode_push(name, context.visible(data))
	groups.send_push(context.group, body, except)
	for route in pairs(remote_routes) do route.send("broadcast", context.group, body, except) end
end

---Flow control from a relay: pauses a player's frames, or restarts them with a snapshot.
---@param player integer
---@param generation? integer nil pauses; the new frames carry it, so that the relay can drop older ones
---@param format? integer
function player_routes.set_generation(player, generation, format)
	local seat, _, source = remote_seats[player], skynet.context()
	if not seat or seat.route.address ~= source then return end
	last_stream = last_stream - 1
	seat.generation, player_routes.streams[player] = generation, generation ~= nil and { last_stream, format }
end

---Sends one message to each relay.
---@param frames any[] players alternate with the bodies of their frames
function player_routes.send_frames(frames)
	local lists = {}
	for index = 1, #frames, 2 do
		local seat = remote_seats[frames[index]]
		local list = lists[seat.route] or {}
		local size = #list
		lists[seat.route], list[size + 1], list[size + 2], list[size + 3] = list, seat.id, seat.generation, frames[index + 1]
	end
	for route, list in pairs(lists) do route.send("frames", list) end
end

return player_routes
