-- Joins and leaves. They all pass through the directory of the player's own node, so a leave finds the joins in
-- progress, and both know whose `on_leave` to wait for.
local skynet = require "skynet"
local codes = require "skyloom.internal.rooms.codes"
local room_links = require "skyloom.internal.gateway.room_links"
local log = require "skyloom.log"
local logins = require "skyloom.internal.gateway.logins"
local outcome = require "skyloom.internal.kit.outcome"
local placing = require "skyloom.internal.rooms.placing"
local router = require "skyloom.internal.gateway.router"
local refusal = require "skyloom.internal.kit.refusal"
local timer = require "skyloom.timer"
local catalog = require "skyloom.internal.rooms.catalog"
local directory = require "skyloom.internal.rooms.directory"
local player_rooms = require "skyloom.internal.rooms.player_rooms"

local WRONG_CODES, WRONG_CODE_SECONDS = 20, 60
-- Longer than a seat waits for a player who is on its way to another node.
local ARRIVAL_SECONDS = 15

---One call of join, join_any or leave.
---@class skyloom.Move
---@field wait_for skyloom.WaitFor
---@field room? string the room that is calling, if the player has a seat there
---@field id string

local moves = {}

---@type table<integer, integer> by player, since `codes_counted_at`
local wrong_codes, codes_counted_at = {}, 0
---@type table<integer, table<string, true>> by player, the ids of its joins that are in progress and still wanted
local joins = {}

---Limits the guessing of codes. Ids cannot be guessed and are exempt, so a limited player can still join a match.
---@param key string
---@param player integer
---@return string id
local function identify(key, player)
	if codes.is_id(key) then return key end
	if timer.now() - codes_counted_at >= WRONG_CODE_SECONDS then wrong_codes, codes_counted_at = {}, timer.now() end
	if (wrong_codes[player] or 0) >= WRONG_CODES then
		refusal.raise("rate_limited", "too many wrong codes (try again in a minute)")
	end
	local room = directory.find(key) or catalog.named(key)
	if room then return room.id end
	wrong_codes[player] = (wrong_codes[player] or 0) + 1
	return refusal.raise("no_such_room", "no open room has that id or code")
end

---@param id string
---@param player? integer
function moves.log_late_hook(id, player)
	local text = "a room's hooks have not returned: they are slow, or wait for a call that waits for them"
	log.error(text, { room = id, player = player, seconds = player_rooms.HOOK_TIMEOUT })
end

---Waits for `on_leave` in the rooms that the player is leaving.
---@param player integer
---@param except? string
function moves.await_departures(player, except)
	local function ask(id) return directory.try_at_room(id, "ask_room", "await_departure", player) end
	local late = player_rooms.ask_all(player, ask, except)
	if late then moves.log_late_hook(late, player) end
end

---Reattaches a player who has just come from another node to its seat, if the room has not found it yet.
---@param player integer
---@return skyloom.RoomInfo? room
function moves.reclaim_seat(player)
	local kept = {}
	for id, record in pairs(logins.agent_of(player) and player_rooms.of(player) or {}) do
		if record.is_transferred then kept[#kept + 1] = id end
	end
	for _, id in ipairs(kept) do
		local ok, result = directory.try_at_room(id, "reclaim_seat", player, directory.node)
		local room = ok and outcome.decode(ok, result)
		if room then return room end
	end
end

---Returns the calling room if it is running the player's `on_join`. A second join there would wait for that hook.
---@param player integer
---@param move skyloom.Move
---@return string? id
local function arriving_in(player, move)
	return (player_rooms.of(player)[move.room] or {}).is_joining and move.room or nil
end

---@param player integer
---@param id string the join's
local function end_join(player, id)
	if not joins[player] then return end
	joins[player][id] = nil
	if not next(joins[player]) then joins[player] = nil end
end

---@class skyloom.Arrival
---@field room skyloom.RoomInfo
---@field has_departures boolean the player's hooks in another room may not have returned

---@param player integer
---@param move skyloom.Move
---@param data string
---@param seat fun(enter: fun(id: string): boolean, any): skyloom.RoomInfo
---@return skyloom.Arrival
local function run_join(player, move, data, seat)
	joins[player] = joins[player] or {}
	joins[player][move.id] = true
	local function is_wanted() return joins[player] and joins[player][move.id] end
	local function enter(id)
		if is_wanted() then
			local record = { join = move.id, is_joining = true }
			player_rooms.add(player, id, record)
			local ok, result = directory.try_at_room(id, "admit", player, data, move.id)
			record.is_joining = nil
			if ok or is_wanted() then return ok, result end
		else
			skynet.fork(directory.try_at_room, id, "cancel_reservation", player)
		end
		return false, { code = "not_in_room", message = "the player has left before it was seated" }
	end
	moves.reclaim_seat(player)
	local ok, result = pcall(seat, enter)
	end_join(player, move.id)

	local has_departures = false
	for id in pairs(player_rooms.of(player)) do has_departures = has_departures or ok and id ~= result.id end
	local caller_will_ask = has_departures and move.wait_for == "all"
	if not caller_will_ask then skynet.fork(moves.await_departures, player, ok and result.id or nil) end
	if not ok then error(result, 0) end
	return { room = result, has_departures = has_departures }
end

---@param player integer
---@param move skyloom.Move
---@param key string
---@param data string encoded
---@return skyloom.Arrival
function moves.join(player, move, key, data)
	return run_join(player, move, data, function(enter)
		local id = identify(key, player)
		if id ~= arriving_in(player, move) then return outcome.decode(enter(id)) end
		return directory.find(id) or refusal.raise("no_such_room", "the room has closed")
	end)
end

---@param player integer
---@param move skyloom.Move
---@param kind string
---@param data string encoded
---@param tags? table
---@return skyloom.Arrival
function moves.join_any(player, move, kind, data, tags)
	local function if_matching(id)
		if not id then return nil end
		local ok, result = directory.try_at_room(id, "find_matching", kind, tags)
		return ok and outcome.decode(ok, result) or nil
	end
	return run_join(player, move, data, function(enter)
		return if_matching(arriving_in(player, move)) or if_matching((directory.of(player) or {}).id)
			or placing.seat(function(tried) return directory.choose_room(kind, player, tags, tried) end, enter)
	end)
end

---Asks no other node, since that may not answer.
---@param player integer
---@return string? id of the room that the player's input goes to
local function routed_room(player)
	local entry = catalog.by_address[room_links.room_of(player)]
	return entry and entry.id or router.remote_room_of(player)
end

---@param player integer
---@param move skyloom.Move
---@return boolean was_in_a_room or on its way into one
function moves.leave(player, move)
	local was_joining = joins[player] ~= nil
	joins[player] = nil
	-- A node that had not heard of the player's login may have seated it without telling this node.
	local present = routed_room(player)
	if present and not player_rooms.of(player)[present] then player_rooms.add(player, present, {}) end
	local function ask(id) return directory.try_at_room(id, "ask_room", "leave", player, move.wait_for) end
	local late, was_in_a_room = player_rooms.ask_all(player, ask)
	if late then
		moves.log_late_hook(late, player)
		refusal.raise("unavailable", "the room is taking too long to see the player out")
	end
	return was_in_a_room or was_joining
end

---Cancels a join whose caller has timed out, so that it seats nobody afterwards.
---@param player integer
---@param join string its id
function moves.cancel_join(player, join)
	end_join(player, join)
	for id, record in pairs(player_rooms.of(player)) do
		if record.join == join then skynet.fork(directory.try_at_room, id, "ask_room", "leave", player, "none", join) end
	end
end

---A player who has a seat in that room may be about to log in on this node.
---@param player integer
---@param id string
function moves.expect_arrival(player, id)
	player_rooms.add(player, id, { is_transferred = true })
	timer.after(ARRIVAL_SECONDS, function() moves.await_departures(player) end)
end

return moves
