-- The directory's commands that wait for a room's hooks: join, join_any, leave and close. They run on the caller's
-- node, which can tell whether the caller is itself a room.
local skynet = require "skynet"
local new_latch = require "skyloom.internal.kit.latch"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local secrets = require "skyloom.internal.gateway.secrets"
local catalog = require "skyloom.internal.rooms.catalog"
local directory = require "skyloom.internal.rooms.directory"
local moves = require "skyloom.internal.rooms.moves"
local player_rooms = require "skyloom.internal.rooms.player_rooms"

local MOVE_ID_BYTES = 8

local api = directory.commands

---@alias skyloom.CallingRoom { id: string, has_player: boolean? }

---@param address? integer
---@param player? integer
---@return skyloom.CallingRoom?
function api.room_at(address, player)
	local entry = catalog.by_address[address]
	return entry and { id = entry.id, has_player = entry.members[player] }
end

---@param caller skyloom.internal.RoomCaller
---@param player? integer
---@return skyloom.Move
local function new_move(caller, player)
	local room = api.room_at(caller.address, player) or api.room_at(caller.serving, player)
		or caller.serving and directory.room_at(caller.serving, player)
	local wait_for = caller.in_transaction and "none" or room and "own" or "all"
	local id = secrets.random_hex(MOVE_ID_BYTES)
	return { id = id, wait_for = wait_for, room = room and room.has_player and room.id or nil }
end

---Runs a function of `moves` on the player's node.
---@param name string
---@param player integer
---@return any
local function run_move(name, player, ...)
	local has_run, result = directory.forward_move(name, player, ...)
	if has_run then return result end
	return moves[name](player, ...)
end

---@param name "join"|"join_any"
---@param caller skyloom.internal.RoomCaller
---@param player integer
---@return skyloom.RoomInfo
local function join(name, caller, player, ...)
	local move = new_move(caller, player)
	local ok, result = pcall(run_move, name, player, move, ...)
	if not ok then
		if result.code == "unavailable" then skynet.fork(pcall, run_move, "cancel_join", player, move.id) end
		error(result, 0)
	end
	-- This is a separate call, since the player stays seated even if it fails.
	local waits = result.has_departures and move.wait_for == "all"
	if waits then pcall(run_move, "await_departures", player, result.room.id) end
	return result.room
end

function api.join(...) return join("join", ...) end

function api.join_any(...) return join("join_any", ...) end

function api.leave(caller, player) return run_move("leave", player, new_move(caller, player)) end

function api.close(caller, key, reason)
	local answered, ok, result = new_latch(), false, {}
	skynet.fork(function()
		ok, result = directory.try_at_room(key, "close_here", reason, new_move(caller).wait_for)
		answered:open()
	end)
	if not answered:await(player_rooms.HOOK_TIMEOUT) then
		moves.log_late_hook(key)
		refusal.raise("unavailable", "the room is taking too long to close")
	end
	return (ok or result.code ~= "no_such_room") and outcome.decode(ok, result)
end

function api.move_here(name, ...) return moves[name](...) end
