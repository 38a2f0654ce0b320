-- The rooms that each player of this node has been sent to, until its last hook there is known to have returned.
local skynet = require "skynet"
local logins = require "skyloom.internal.gateway.logins"
local new_latch = require "skyloom.internal.kit.latch"
local outcome = require "skyloom.internal.kit.outcome"

local player_rooms = {}

-- How long a caller waits for a room's hooks. They may in turn be waiting for it, which cannot be detected here.
player_rooms.HOOK_TIMEOUT = 10

---@class skyloom.internal.PlayerRoom
---@field join? string the id of the join that began it
---@field is_joining? boolean the room has not answered yet
---@field is_transferred? boolean the player took the seat before it came to this node

---@type table<integer, table<string, skyloom.internal.PlayerRoom>> by player, and then by room
local by_player = {}

---@param player integer
---@param id string
---@param record skyloom.internal.PlayerRoom
function player_rooms.add(player, id, record)
	by_player[player] = by_player[player] or {}
	by_player[player][id] = record
end

---@param player integer
---@return table<string, skyloom.internal.PlayerRoom> by room
function player_rooms.of(player)
	return by_player[player] or {}
end

---@param player integer
---@param id string
---@param record skyloom.internal.PlayerRoom it is kept if its join is in progress, and so is a newer record
local function forget(player, id, record)
	if player_rooms.of(player)[id] ~= record or record.is_joining then return end
	by_player[player][id] = nil
	if not next(by_player[player]) then by_player[player] = nil end
end

---Asks all of a player's rooms at once, and forgets those that have no hook left to run for it.
---@param player integer
---@param ask fun(id: string): boolean, any answers with a `skyloom.Departure`, as `outcome.encoded` does
---@param except? string a room that is not asked
---@return string? late the id of a room that has not answered in time
---@return boolean was_in_a_room
function player_rooms.ask_all(player, ask, except)
	local late, was_in_a_room, unanswered, all_answered = nil, false, {}, new_latch()
	local function ask_about(id, record)
		local was_joining = record.is_joining
		local ok, result = ask(id)
		-- A room that has ended has no hook left.
		local departure = ok and outcome.decode(ok, result) or { is_over = result.code == "no_such_room" }
		if not ok and not departure.is_over then late = id end
		if departure.was_here then was_in_a_room = true end
		if not was_joining and (departure.is_over or not logins.agent_of(player)) then forget(player, id, record) end
		unanswered[id] = nil
		if not next(unanswered) then all_answered:open() end
	end
	for id, record in pairs(player_rooms.of(player)) do
		if id ~= except then
			unanswered[id] = record
			skynet.fork(ask_about, id, record)
		elseif not logins.agent_of(player) then
			forget(player, id, record)
		end
	end
	if next(unanswered) then all_answered:await(player_rooms.HOOK_TIMEOUT) end
	-- A hook that never returns holds up one move, and not all that follow.
	for id, record in pairs(unanswered) do
		late = id
		forget(player, id, record)
	end
	return late, was_in_a_room
end

return player_rooms
