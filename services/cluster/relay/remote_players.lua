-- This node's players who sit in rooms on other nodes: their input goes there, and their frames come back.
-- A client's acknowledgements stay here. When it falls behind, the room is told to hold back, and later to start again
-- with a snapshot, so a client that keeps up costs no message but its frames.
local skynet = require "skynet"
local failures = require "skyloom.internal.kit.call_failures"
local groups = require "skyloom.internal.gateway.groups"
local links = require "skyloom.internal.gateway.room_links"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"
local serving = require "skyloom.internal.gateway.serving"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local watch = require "skyloom.internal.kit.watch"

local LOOK_SECONDS = 0.1

---@class skyloom.FarRoom
---@field id string
---@field group string
---@field window integer how many frames a client may leave unacknowledged
---@field address integer
---@field players table<integer, true>

---@class skyloom.Traveller
---@field room skyloom.FarRoom
---@field stream? integer that of its connection, while the room may send frames
---@field grant? integer which those frames carry

---@type table<integer, skyloom.Traveller> by player
local travellers = {}
---@type table<integer, skyloom.FarRoom> by address
local rooms = {}
local last_grant = 0
---@type skyloom.Timer?
local looks

-- What rooms ask for.
local command = {}

---@return integer room the one whose request is in hand
local function caller()
	return (select(2, skynet.context()))
end

---@param player integer
local function forget(player)
	if travellers[player] then travellers[player].room.players[player], travellers[player] = nil, nil end
end

---@param player integer
---@param traveller skyloom.Traveller
---@param stream? integer
local function grant(player, traveller, stream)
	last_grant = last_grant + 1
	traveller.stream, traveller.grant = stream, stream and last_grant
	skynet.send(traveller.room.address, "lua", "grant", player, traveller.grant)
end

---Finds those who have caught up, have a new connection or have left.
local function look()
	for player, traveller in pairs(travellers) do
		local room = traveller.room
		local stream = links.stream(player, room.address, room.window)
		if stream and stream ~= traveller.stream then
			grant(player, traveller, stream)
		elseif not stream and links.room_of(player) ~= room.address then
			forget(player)
		end
	end
	if looks and not next(travellers) then
		looks:cancel()
		looks = nil
	end
end

---The room's service has ended, or its node has gone.
---@param room skyloom.FarRoom
local function bury(room)
	rooms[room.address] = nil
	for player in pairs(room.players) do
		forget(player)
		groups.leave(player, room.group)
		if links.room_of(player) == room.address then
			links.leave(player, room.address, { room = room.id, reason = "crashed" })
		end
	end
end

---@param player integer
---@param seat integer
---@param about skyloom.FarRoom
---@param only_if_free? boolean
---@return boolean? connected, boolean? is_in_another_room
function command.enter(player, seat, about, only_if_free)
	local address = caller()
	if only_if_free and links.room_of(player) then return nil, true end
	local connected = links.enter(player, seat, address)
	if connected == nil then return nil end
	if not rooms[address] then
		rooms[address], about.address, about.players = about, address, {}
		watch(address, function() bury(about) end)
	end
	forget(player)
	local room = rooms[address]
	travellers[player], room.players[player] = { room = room }, true
	groups.join(player, room.group)
	grant(player, travellers[player], links.stream(player, address, room.window))
	looks = looks or timer.every(LOOK_SECONDS, look)
	return connected
end

---@param player integer
---@param notice? table the data of `sys.left`
function command.leave_room(player, notice)
	local address = caller()
	links.leave(player, address, notice)
	if travellers[player] and travellers[player].room.address == address then forget(player) end
end

---@param player integer
---@return string? room its id, if it is on another node
function command.room_of(player)
	local room = rooms[links.room_of(player)]
	return room and room.id
end

---@param list any[] a player, a grant and the body of a frame, in turn
function command.frames(list)
	for index = 1, #list, 3 do
		local player = list[index]
		local traveller = travellers[player]
		if traveller and traveller.grant == list[index + 1] then
			local room = traveller.room
			if not links.relay_frame(player, room.address, room.window, traveller.stream, list[index + 2]) then
				grant(player, traveller, nil)
			end
		end
	end
end

---@param request integer
---@param player integer
local function relay_input(request, player)
	local room = rooms[links.room_of(player)] or refusal.raise("not_in_room", "the player has left the room")
	local name, args = requests.open(request)
	-- It is a call even if the client waits for no reply, so that a flood waits for the room.
	local answered, ok, result =
		pcall(skynet.call, room.address, "lua", "input", player, name, values.encode("args", args))
	if not answered and failures.did_not_run(ok) then refusal.raise("unavailable", "the room cannot be reached now") end
	if not answered then refusal.raise("unconfirmed", "the room has not answered, and may have taken the input") end
	requests.reply(request, outcome.open(ok, result))
end

serving.start(function(request, player) serving.run(relay_input, request, player) end)

return command
