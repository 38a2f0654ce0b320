-- Routes a room's messages to each player's session, locally or through another node's relay.
local skynet = require "skynet"
local groups = require "skyloom.internal.gateway.groups"
local logins = require "skyloom.internal.gateway.logins"
local router = require "skyloom.internal.gateway.router"
local stage = require "skyloom.internal.rooms.room.context"

local homes = {}

---@type fun(route: skyloom.Route) called when a node has gone
homes.on_loss = nil

---@type table<integer, integer>? by player on another node, the stream of its frames, or 0 while it takes none
homes.streams = nil

---@type table<skyloom.Route, true> those to other nodes that the room has used
local remote_routes = {}
---@type table<integer, skyloom.RoomSeat> by player, those on other nodes
local remote_seats = {}
-- Below the numbers of the streams on this node.
local last_stream = -1

---@param route skyloom.Route
local function on_loss(route)
	remote_routes[route] = nil
	homes.on_loss(route)
end

---Sets `seat.route`, and adds the player to the room's group on its node.
---@param seat skyloom.RoomSeat
---@param node? string where to look, if that is known
---@return boolean is_logged_in
function homes.find(seat, node)
	if groups.join(seat.id, stage.group) then
		seat.route = router.here
		return true
	end
	local route = router.route_to(seat.id, node, on_loss)
	if not route or seat.gone then return false end
	seat.route, remote_routes[route], remote_seats[seat.id], homes.streams = route, true, seat, homes.streams or {}
	homes.streams[seat.id] = 0
	route.send("join", seat.id, stage.group)
	return true
end

---Routes the player's input here, and returns what `route.enter` does.
---@param seat skyloom.RoomSeat
---@param only_if_free? boolean
---@return boolean? connected, boolean? is_in_another_room
function homes.enter(seat, only_if_free)
	local room = { id = stage.room.id, group = stage.group, window = stage.window }
	return seat.route.enter(seat.id, seat.number, room, only_if_free)
end

---Undoes `find`.
---@param seat skyloom.RoomSeat
function homes.forget(seat)
	if seat.route == router.here then return groups.leave(seat.id, stage.group) end
	seat.route.exit(seat.id)
	seat.route.send("leave", seat.id, stage.group)
	seat.route, remote_seats[seat.id], homes.streams[seat.id] = router.here, nil, nil
end

---@param player integer
---@param name string
---@param data any
function homes.push(player, name, data)
	local body = logins.encode_push(name, stage.visible(data, player))
	local seat = not logins.send_push(player, body) and remote_seats[player]
	if seat then seat.route.send("push", player, body) end
end

---@param name string
---@param data any
---@param except? integer
function homes.broadcast(name, data, except)
	local body = logins.encode_push(name, stage.visible(data))
	groups.send_push(stage.group, body, except)
	for route in pairs(remote_routes) do route.send("broadcast", stage.group, body, except) end
end

---A relay has dropped a frame, or can take frames again. The first of those is a snapshot.
---@param player integer
---@param grant? integer what the relay knows that run of frames by
function homes.grant(player, grant)
	local seat, _, source = remote_seats[player], skynet.context()
	if not seat or seat.route.address ~= source then return end
	last_stream = last_stream - 1
	seat.grant, homes.streams[player] = grant, grant and last_stream or 0
end

---Sends one message to each relay.
---@param frames any[] a player and the body of its frame, in turn
function homes.send_frames(frames)
	local lists = {}
	for index = 1, #frames, 2 do
		local seat = remote_seats[frames[index]]
		local list = lists[seat.route] or {}
		local size = #list
		lists[seat.route], list[size + 1], list[size + 2], list[size + 3] = list, seat.id, seat.grant, frames[index + 1]
	end
	for route, list in pairs(lists) do route.send("frames", list) end
end

return homes
