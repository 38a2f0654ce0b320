-- The player as game code sees it.
local skynet = require "skynet"
local db_service = require "skyloom.internal.db.db_service"
local effects = require "skyloom.internal.players.effects"
local journal = require "skyloom.internal.vm.journal"
local letters = require "skyloom.internal.db.letters"
local logins = require "skyloom.internal.gateway.logins"
local refusal = require "skyloom.internal.kit.refusal"
local saves = require "skyloom.internal.players.saves"
local storage = require "skyloom.internal.db.storage"
local time = require "skyloom.internal.kit.time"
local units = require "skyloom.internal.kit.units"

---A game may add fields of its own, which are neither saved nor undone, and last until the logout.
---@class skyloom.Player
---@field id integer
---@field state table what is saved
local Player = {}
local meta = { __index = Player }

---@type table<skyloom.Player, skyloom.Slot> the players that are loaded
local slots = {}

journal.on_strays(function()
	for player in pairs(effects.strays) do
		effects.strays[player] = nil
		local slot = slots[player]
		if slot and not slot.unit and effects.are_pending(slot) then effects.commit_strays(slot) end
	end
end)

---@param player skyloom.Player
---@param method string
---@return skyloom.Slot
local function slot_of(player, method)
	local slot = slots[player]
	if slot and not slot.is_closed then return slot end
	if getmetatable(player) ~= meta then error(("call it with a colon, as player:%s(...)"):format(method), 3) end
	error(("cannot %s: player %s has logged out"):format(method, player.id), 3)
end

---Commits what has been done so far, and returns once that would survive a power cut. If the database does not confirm
---it, the command ends with the error `unconfirmed`; the change stands, and the save is retried.
function Player:save()
	local slot, unit = slot_of(self, "save"), units.current()
	local is_kept = true ---@type boolean?
	if storage.in_transaction(unit) then error("cannot save a player inside db.transaction", 2) end
	local record = slot.record --[[@as skyloom.Record]]
	local _ <close> = units.pause()
	if unit and unit == slot.unit then
		unit:commit_all "soon"
	else
		if unit then unit:before_wait() end
		if not slot.unit then
			effects.commit(slot, "soon")
		elseif effects.are_pending(slot) then
			is_kept = slot.unit:await(db_service.timeout())
			if is_kept == false then error("cannot save: a handler has failed, and the change is undone with it", 2) end
		end
	end
	if is_kept and (slot.record == record and saves.await(slot) or record.stored == record.revision) then return end
	if record.lost then error("cannot save: the player has been loaded elsewhere", 2) end
	refusal.raise("unconfirmed", "the change stands, but the database has not confirmed it yet")
end

---Posts a letter, which is stored together with this player's state and handled by `mail[name]` of the other.
---It never yields. If nobody has that id, the letter comes back to `on_returned`.
---@param to integer
---@param name string
---@param data any anything that can be stored
---@param delay? number the seconds before which it is not delivered
function Player:post(to, name, data, delay)
	local slot, unit = slot_of(self, "post"), units.current()
	if unit and unit.slot ~= slot then error("cannot post for another player than the one whose handler is running", 2) end
	local milliseconds = delay ~= nil and time.to_nanoseconds("player:post", delay, 0) / 1e6 or 0
	-- `skynet.time` is cut to hundredths.
	local due = milliseconds > 0 and math.ceil(skynet.time() * 1000 + 10 + milliseconds) or 0
	effects.post(slot, { to, name, letters.encode(to, name, data), due })
end

---Sends a push to this player's client, once what has been done so far is stored. It never yields.
---@param name string
---@param data any
function Player:push(name, data)
	local unit = units.current()
	local slot = unit and unit.slot or slots[self]
	if not slot then return logins.push(self.id, name, data) and nil end
	local output = { logins.send_push, self.id, logins.encode_push(name, data) }
	if unit or not slot.unit or effects.are_pending(slot) then return effects.output(slot, output) end
	effects.release(slot, { output }, "soon")
end

return {
	---Gives the slot a player, whose state is the stored one.
	---@param slot skyloom.Slot
	---@param state table
	attach = function(slot, state)
		local player = setmetatable({ id = slot.id }, meta)
		local watcher = journal.new(player, "state", effects.strays)
		player.state = state
		journal.accept(watcher, true)
		slot.player, slot.journal, slots[player] = player, watcher, slot
	end,

	---@param player skyloom.Player
	detach = function(player)
		slots[player] = nil
	end,
}
