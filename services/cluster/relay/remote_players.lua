-- This node's players whose rooms are on other nodes: their input goes there, and their frames come back. A client's
-- acknowledgements stay here. When it falls behind, the room is told to pause, and later to restart with a snapshot, so
-- a client that keeps up costs no message but its frames.
local skynet = require "skynet"
local call_failures = require "skyloom.internal.kit.call_failures"
local groups = require "skyloom.internal.gateway.groups"
local room_links = require "skyloom.internal.gateway.room_links"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"
local serving = require "skyloom.internal.gateway.serving"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local watch = require "skyloom.internal.kit.watch"

local POLL_SECONDS = 0.1

---@class skyloom.RemoteRoom
---@field id string
---@field group string
---@field window integer how many frames a client may leave unacknowledged
---@field address integer
---@field players table<integer, true>

---@class skyloom.RemotePlayer
---@field room skyloom.RemoteRoom
---@field stream? integer that of its connection, while the room may send frames
---@field generation? integer those frames carry it, and any others are dropped

---@type table<integer, skyloom.RemotePlayer> by player
local players = {}
---@type table<integer, skyloom.RemoteRoom> by address
local rooms = {}
local last_generation = 0
---@type skyloom.Timer?
local poll_timer

-- What rooms ask for.
local command = {}

---@return integer room the sender of the current request
local function caller()
	return (select(2, skynet.context()))
end

---@param player integer
local function forget(player)
	if players[player] then players[player].room.players[player], players[player] = nil, nil end
end

---@param player integer
---@param remote skyloom.RemotePlayer
---@param stream? integer nil pauses the frames
---@param format? integer
local function set_stream(player, remote, stream, format)
	last_generation = last_generation + 1
	remote.stream, remote.generation = stream, stream and last_generation
	skynet.send(remote.room.address, "lua", "set_generation", player, remote.generation, format)
end

---Finds the players who have caught up, reconnected or left.
local function poll()
	for player, remote in pairs(players) do
		local room = remote.room
		local stream, format = room_links.stream(player, room.address, room.window)
		if stream and stream ~= remote.stream then
			set_stream(player, remote, stream, format)
		elseif not stream and room_links.room_of(player) ~= room.address then
			forget(player)
		end
	end
	if poll_timer and not next(players) then
		poll_timer:cancel()
		poll_timer = nil
	end
end

---The room's service has ended, or its node has gone.
---@param room skyloom.RemoteRoom
local function on_room_ended(room)
	rooms[room.address] = nil
	for player in pairs(room.players) do
		forget(player)
		groups.leave(player, room.group)
		if room_links.room_of(player) == room.address then
			room_links.leave(player, room.address, { room = room.id, reason = "crashed" })
		end
	end
end

---@param player integer
---@param seat integer
---@param about skyloom.RemoteRoom
---@param only_if_free? boolean
---@return boolean? connected, boolean? is_in_another_room
function command.enter(player, seat, about, only_if_free)
	local address = caller()
	if only_if_free and room_links.room_of(player) then return nil, true end
	local connected = room_links.enter(player, seat, address)
	if connected == nil then return nil end
	if not rooms[address] then
		rooms[address], about.address, about.players = about, address, {}
		watch(address, function() on_room_ended(about) end)
	end
	forget(player)
	local room = rooms[address]
	players[player], room.players[player] = { room = room }, true
	groups.join(player, room.group)
	set_stream(player, players[player], room_links.stream(player, address, room.window))
	poll_timer = poll_timer or timer.every(POLL_SECONDS, poll)
	return connected
end

---@param player integer
---@param notice? table the data of `sys.left`
function command.leave_room(player, notice)
	local address = caller()
	room_links.leave(player, address, notice)
	if players[player] and players[player].room.address == address then forget(player) end
end

---@param player integer
---@return string? room its id, if it is on another node
function command.room_of(player)
	local room = rooms[room_links.room_of(player)]
	return room and room.id
end

---@param list any[] a player, a generation and the body of a frame, repeated
function command.frames(list)
	for index = 1, #list, 3 do
		local player = list[index]
		local remote = players[player]
		if remote and remote.generation == list[index + 1] then
			local room = remote.room
			if not room_links.relay_frame(player, room.address, room.window, remote.stream, list[index + 2]) then
				set_stream(player, remote, nil)
			end
		end
	end
end

---@param request integer
---@param player integer
local function relay_input(request, player)
	local room = rooms[room_links.room_of(player)] or refusal.raise("not_in_room", "the player has left the room")
	local name, args = requests.open(request)
	-- It is a call even if the client waits for no reply, so that a flood waits for the room.
	local answered, ok, result =
		pcall(skynet.call, room.address, "lua", "input", player, name, values.encode("args", args), requests.timing(request))
	if answered then return requests.reply(request, outcome.decode(ok, result)) end
	if call_failures.did_not_run(ok) then refusal.raise("unavailable", "the room cannot be reached now") end
	refusal.raise("unconfirmed", "the room has not answered, and may have taken the input")
end

serving.start(function(request, player) serving.run(relay_input, request, player) end)

return command
