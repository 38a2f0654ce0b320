-- A room's way to its players' logins. A player's home is this node, or the courier of another.
local skynet = require "skynet"
local clustered = require "skyloom.internal.clustered"
local groups = require "skyloom.internal.groups"
local links = require "skyloom.internal.room_links"
local logins = require "skyloom.internal.logins"
local stage = require "skyloom.internal.rooms.stage"
local values = require "skyloom.internal.values"

local bus = clustered.bus

local homes = {}

---@type fun(courier: integer) called when a node has gone
homes.on_loss = nil

---@type table<integer, integer>? by player on another node, the stream of its frames, or 0 while it takes none
homes.streams = nil

---@type table<string, integer> by node
local couriers = {}
---@type table<integer, skyloom.RoomSeat> by player, those on other nodes
local afar = {}
-- Below the numbers of the streams on this node.
local last_stream = -1

---@param node? string
---@return integer? courier nil for this node, or one that is out of reach
local function courier_on(node)
	if not node or node == clustered.node then return nil end
	if couriers[node] then return couriers[node] end
	local found, courier = pcall(require("skyloom.cluster").query, node, "skyloom.courier")
	if not found then return nil end
	if couriers[node] == courier then return courier end
	couriers[node] = courier
	require "skyloom.internal.watch"(courier, function()
		if couriers[node] == courier then couriers[node] = nil end
		homes.on_loss(courier)
	end)
	return courier
end

---Finds the player's home, where it joins the room's group.
---@param seat skyloom.RoomSeat
---@param node? string where to look, if that is known
---@return boolean is_logged_in
function homes.find(seat, node)
	if groups.join(seat.id, stage.group) then
		seat.home = nil
		return true
	end
	local home = bus and courier_on(node or bus.node_of(seat.id))
	if not home or seat.gone then return false end
	seat.home, afar[seat.id], homes.streams = home, seat, homes.streams or {}
	homes.streams[seat.id] = 0
	skynet.send(home, "lua", "join", seat.id, stage.group)
	return true
end

---Routes the player's input here.
---@param seat skyloom.RoomSeat
---@param only_if_free? boolean not if the player is in another room
---@return boolean? connected nil if the player is not logged in, or not free
---@return boolean? is_in_another_room
function homes.enter(seat, only_if_free)
	if not seat.home then
		if only_if_free and links.room_of(seat.id) then return nil, true end
		return links.enter(seat.id, seat.number, skynet.self())
	end
	local about = { id = stage.room.id, group = stage.group, window = stage.window }
	local answered, connected, is_in_another_room =
		pcall(skynet.call, seat.home, "lua", "enter", seat.id, seat.number, about, only_if_free)
	if answered then return connected, is_in_another_room end
end

---@param seat skyloom.RoomSeat
---@return boolean is_routed_here
function homes.is_linked(seat)
	if not seat.home then return links.room_of(seat.id) == skynet.self() end
	local answered, room = pcall(skynet.call, seat.home, "lua", "room_of", seat.id)
	return answered and room == stage.room.id
end

---@param seat skyloom.RoomSeat
---@param notice table the data of `sys.left`
function homes.leave(seat, notice)
	if seat.home then
		skynet.send(seat.home, "lua", "leave_room", seat.id, notice)
	else
		links.leave(seat.id, skynet.self(), notice)
	end
end

---Undoes `find`.
---@param seat skyloom.RoomSeat
function homes.forget(seat)
	if not seat.home then return groups.leave(seat.id, stage.group) end
	skynet.send(seat.home, "lua", "leave_room", seat.id)
	skynet.send(seat.home, "lua", "leave", seat.id, stage.group)
	seat.home, afar[seat.id], homes.streams[seat.id] = nil, nil, nil
end

---Tells the directory of the node that the player is going to that it has a seat here.
---@param seat skyloom.RoomSeat
---@param node? string nil if it may turn up on any
function homes.announce(seat, node)
	local cluster = require "skyloom.cluster"
	for _, each in ipairs(node and { { name = node } } or cluster.nodes()) do
		cluster.send(each.name, "skyloom.rooms", "expect_arrival", seat.id, stage.room.id)
	end
end

---@param player integer
---@param name string
---@param data any
function homes.push(player, name, data)
	data = stage.visible(data, player)
	if not logins.push(player, name, data) and afar[player] then
		skynet.send(afar[player].home, "lua", "push", player, name, values.encode("data", data))
	end
end

---@param name string
---@param data any
---@param except? integer
function homes.broadcast(name, data, except)
	data = stage.visible(data)
	groups.broadcast(stage.group, name, data, except)
	local encoded = next(couriers) and values.encode("data", data)
	for _, courier in pairs(couriers) do
		skynet.send(courier, "lua", "broadcast", stage.group, name, encoded, except)
	end
end

---A home has dropped a frame, or can take frames again. The first of those is a snapshot.
---@param player integer
---@param grant? integer what the home knows that run of frames by
function homes.grant(player, grant)
	local seat, _, source = afar[player], skynet.context()
	if not seat or seat.home ~= source then return end
	last_stream = last_stream - 1
	seat.grant, homes.streams[player] = grant, grant and last_stream or 0
end

---Sends one message to each home.
---@param frames any[] a player and the body of its frame, in turn
function homes.send_frames(frames)
	local lists = {}
	for index = 1, #frames, 2 do
		local seat = afar[frames[index]]
		local list = lists[seat.home] or {}
		local size = #list
		lists[seat.home], list[size + 1], list[size + 2], list[size + 3] = list, seat.id, seat.grant, frames[index + 1]
	end
	for home, list in pairs(lists) do
		skynet.send(home, "lua", "frames", list)
	end
end

return homes
