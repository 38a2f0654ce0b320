-- Joins and leaves. They all pass through the directory of the player's own node, so a leave finds the joins that are
-- under way, and both know whose `on_leave` to wait for.
local skynet = require "skynet"
local codes = require "skyloom.internal.rooms.codes"
local links = require "skyloom.internal.gateway.room_links"
local log = require "skyloom.log"
local logins = require "skyloom.internal.gateway.logins"
local outcome = require "skyloom.internal.kit.outcome"
local placing = require "skyloom.internal.rooms.placing"
local player_router = require "skyloom.internal.gateway.router"
local refusal = require "skyloom.internal.kit.refusal"
local timer = require "skyloom.timer"
local catalog = require "skyloom.internal.rooms.catalog"
local visits = require "skyloom.internal.rooms.visits"

local WRONG_CODES, WRONG_CODE_SECONDS = 20, 60
-- Longer than a seat waits for a player who is on its way to another node.
local ARRIVAL_SECONDS = 15

---The way to rooms, which are this node's or the whole cluster's.
---@class skyloom.RoomRouter
---@field node? string this node's name in the cluster
---@field id_suffix string ends the id of each room of this node
---@field room_at fun(source: integer, player?: integer): skyloom.CallingRoom? the room at an address of another node
---@field move_at_home fun(name: string, player: integer, ...: any): boolean?, any runs it on the player's node
---@field add_commands fun(api: table, is_closing: fun(): boolean) adds those that other nodes' directories need
---@field try_at_room fun(key: string, command: string, ...: any): boolean, any runs a command of that room's directory
---@field find fun(key: string): skyloom.RoomInfo?
---@field of fun(player: integer): skyloom.RoomInfo?
---@field ask_chooser fun(kind: string, player: integer, tags: table?, tried: table<string, true>): string, boolean

---@class skyloom.Mover
---@field patience skyloom.Patience
---@field room? string the room whose code is asking, if the player has a seat there
---@field id string tells this move from all others

local moves = {}

---@type skyloom.RoomRouter
moves.router = nil

---@type table<integer, integer> by player, since `codes_counted_at`
local wrong_codes, codes_counted_at = {}, 0
---@type table<integer, table<string, true>> by player, the ids of its joins that are under way and still wanted
local joins = {}

---Nobody guesses an id, so only codes are counted, and a player who has mistyped too often can be sent into a match.
---@param key string
---@param player integer
---@return string id
local function identify(key, player)
	if codes.is_id(key) then return key end
	if timer.now() - codes_counted_at >= WRONG_CODE_SECONDS then wrong_codes, codes_counted_at = {}, timer.now() end
	if (wrong_codes[player] or 0) >= WRONG_CODES then
		refusal.raise("rate_limited", "too many wrong codes (try again in a minute)")
	end
	local room = moves.router.find(key) or catalog.named(key)
	if room then return room.id end
	wrong_codes[player] = (wrong_codes[player] or 0) + 1
	return refusal.raise("no_such_room", "no open room has that id or code")
end

---@param id string
---@param player? integer
function moves.log_late_hook(id, player)
	local text = "a room's hooks have not returned: they are slow, or wait for a call that waits for them"
	log.error(text, { room = id, player = player, seconds = visits.PATIENCE_SECONDS })
end

---Waits for `on_leave` in the rooms that the player is on its way out of.
---@param player integer
---@param except? string
function moves.await_departures(player, except)
	local function ask(id) return moves.router.try_at_room(id, "await_departure", player) end
	local late = visits.survey(player, ask, except).late
	if late then moves.log_late_hook(late, player) end
end

---A player who has just come from another node has a seat whose room may not have found it yet.
---@param player integer
---@return skyloom.RoomInfo? room
function moves.reclaim_seat(player)
	local kept = {}
	for id, visit in pairs(logins.agent_of(player) and visits.of(player) or {}) do
		if visit.is_kept then kept[#kept + 1] = id end
	end
	for _, id in ipairs(kept) do
		local ok, result = moves.router.try_at_room(id, "reclaim_seat", player, moves.router.node)
		local room = ok and outcome.open(ok, result)
		if room then return room end
	end
end

---To a room's own code, a player whose `on_join` is running is there already. A join would wait for that hook.
---@param player integer
---@param mover skyloom.Mover
---@return string? id
local function arriving_in(player, mover)
	return (visits.of(player)[mover.room] or {}).is_joining and mover.room or nil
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
---@param mover skyloom.Mover
---@param data string
---@param seat fun(enter: fun(id: string): boolean, any): skyloom.RoomInfo
---@return skyloom.Arrival
local function run_join(player, mover, data, seat)
	joins[player] = joins[player] or {}
	joins[player][mover.id] = true
	local function is_wanted() return joins[player] and joins[player][mover.id] end
	local function enter(id)
		if is_wanted() then
			local visit = { join = mover.id, is_joining = true }
			visits.add(player, id, visit)
			local ok, result = moves.router.try_at_room(id, "admit", player, data, mover.id)
			visit.is_joining = nil
			if ok or is_wanted() then return ok, result end
		else
			skynet.fork(moves.router.try_at_room, id, "give_up_seat", player)
		end
		return false, { code = "not_in_room", message = "the player has left before it was seated" }
	end
	moves.reclaim_seat(player)
	local ok, result = pcall(seat, enter)
	end_join(player, mover.id)

	local has_departures = false
	for id in pairs(visits.of(player)) do has_departures = has_departures or ok and id ~= result.id end
	local caller_will_ask = has_departures and mover.patience == "all"
	if not caller_will_ask then skynet.fork(moves.await_departures, player, ok and result.id or nil) end
	if not ok then error(result, 0) end
	return { room = result, has_departures = has_departures }
end

---@param player integer
---@param mover skyloom.Mover
---@param key string
---@param data string encoded
---@return skyloom.Arrival
function moves.join(player, mover, key, data)
	return run_join(player, mover, data, function(enter)
		local id = identify(key, player)
		if id ~= arriving_in(player, mover) then return outcome.open(enter(id)) end
		return moves.router.find(id) or refusal.raise("no_such_room", "the room has closed")
	end)
end

---@param player integer
---@param mover skyloom.Mover
---@param kind string
---@param data string encoded
---@param tags? table
---@return skyloom.Arrival
function moves.join_any(player, mover, kind, data, tags)
	local router = moves.router
	local function if_fitting(id)
		if not id then return nil end
		local ok, result = router.try_at_room(id, "find_fitting", kind, tags)
		return ok and outcome.open(ok, result) or nil
	end
	return run_join(player, mover, data, function(enter)
		return if_fitting(arriving_in(player, mover)) or if_fitting((router.of(player) or {}).id)
			or placing.seat(function(tried) return router.ask_chooser(kind, player, tags, tried) end, enter)
	end)
end

---It asks no other node, which may be silent.
---@param player integer
---@return string? id of the room that the player's input goes to
local function linked_room(player)
	local entry = catalog.by_address[links.room_of(player)]
	return entry and entry.id or player_router.remote_room_of(player)
end

---@param player integer
---@param mover skyloom.Mover
---@return boolean was_in_a_room or on its way into one
function moves.leave(player, mover)
	local was_joining = joins[player] ~= nil
	joins[player] = nil
	-- A node that had not heard of the player's login yet has seated it without this one.
	local present = linked_room(player)
	if present and not visits.of(player)[present] then visits.add(player, present, {}) end
	local function ask(id) return moves.router.try_at_room(id, "release", player, mover.patience) end
	local survey = visits.survey(player, ask)
	if survey.late then
		moves.log_late_hook(survey.late, player)
		refusal.raise("unavailable", "the room is taking too long to see the player out")
	end
	return survey.was_in_a_room or was_joining
end

---Takes back a join whose caller has had no answer in time, so that it seats nobody afterwards.
---@param player integer
---@param join string its id
function moves.withdraw(player, join)
	end_join(player, join)
	for id, visit in pairs(visits.of(player)) do
		if visit.join == join then skynet.fork(moves.router.try_at_room, id, "release", player, "none", join) end
	end
end

---A player who has a seat in that room may be about to log in on this node.
---@param player integer
---@param id string
function moves.expect_arrival(player, id)
	visits.add(player, id, { is_kept = true })
	timer.after(ARRIVAL_SECONDS, function() moves.await_departures(player) end)
end

return moves
