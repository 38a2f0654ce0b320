-- The calls of skyloom.rooms that wait for hooks. They come to the caller's own directory, which knows its rooms.
local skynet = require "skynet"
local new_latch = require "skyloom.internal.kit.latch"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local secrets = require "skyloom.internal.gateway.secrets"
local catalog = require "skyloom.internal.rooms.catalog"
local moves = require "skyloom.internal.rooms.moves"
local visits = require "skyloom.internal.rooms.visits"

local MOVE_ID_BYTES = 8

---@alias skyloom.CallingRoom { id: string, has_player: boolean? }

---@param address? integer
---@param player? integer
---@return skyloom.CallingRoom?
local function room_at(address, player)
	local entry = catalog.by_address[address]
	return entry and { id = entry.id, has_player = entry.members[player] }
end

---@param caller skyloom.internal.RoomCaller
---@param player? integer
---@return skyloom.Mover
local function mover_of(caller, player)
	local room = room_at(caller.address, player) or room_at(caller.serving, player)
		or caller.serving and moves.router.room_at(caller.serving, player)
	local patience = caller.in_transaction and "none" or room and "own" or "all"
	local id = secrets.random_hex(MOVE_ID_BYTES)
	return { id = id, patience = patience, room = room and room.has_player and room.id or nil }
end

---Runs a function of `moves` on the player's node.
---@param name string
---@param player integer
---@return any
local function at_home(name, player, ...)
	local has_run, result = moves.router.move_at_home(name, player, ...)
	if has_run then return result end
	return moves[name](player, ...)
end

---@param name "join"|"join_any"
---@param caller skyloom.internal.RoomCaller
---@param player integer
---@return skyloom.RoomInfo
local function join(name, caller, player, ...)
	local mover = mover_of(caller, player)
	local ok, result = pcall(at_home, name, player, mover, ...)
	if not ok then
		if result.code == "unavailable" then skynet.fork(pcall, at_home, "withdraw", player, mover.id) end
		error(result, 0)
	end
	-- It is a call of its own, since the player is seated however that ends.
	local waits = result.has_departures and mover.patience == "all"
	if waits then pcall(at_home, "await_departures", player, result.room.id) end
	return result.room
end

---@param api table<string, function> gains the commands
return function(api)
	api.room_at = room_at

	function api.join(...) return join("join", ...) end

	function api.join_any(...) return join("join_any", ...) end

	function api.leave(caller, player) return at_home("leave", player, mover_of(caller, player)) end

	function api.close(caller, key, reason)
		local answered, ok, result = new_latch(), false, {}
		skynet.fork(function()
			ok, result = moves.router.try_at_room(key, "close_here", reason, mover_of(caller).patience)
			answered:open()
		end)
		if not answered:await(visits.PATIENCE_SECONDS) then
			moves.log_late_hook(key)
			refusal.raise("unavailable", "the room is taking too long to close")
		end
		return (ok or result.code ~= "no_such_room") and outcome.open(ok, result)
	end

	function api.move_here(name, ...) return moves[name](...) end
end
