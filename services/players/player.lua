-- The player as game code sees it.
local Record = require "skyloom.internal.players.record"
local db_service = require "skyloom.internal.db.db_service"
local letters = require "skyloom.internal.db.letters"
local logins = require "skyloom.internal.gateway.logins"
local refusal = require "skyloom.internal.kit.refusal"
local storage = require "skyloom.internal.db.storage"

---A game may add fields of its own, which are not saved and last until the logout.
---@class skyloom.Player
---@field id integer
---@field state table what is saved
local Player = {}
local meta = { __index = Player }

---@type table<skyloom.Player, skyloom.Slot> the players that are loaded
local slots = {}

---@param player skyloom.Player
---@param method string
---@return skyloom.Slot
local function slot_of(player, method)
	if slots[player] then return slots[player] end
	if getmetatable(player) ~= meta then error(("call it with a colon, as player:%s(...)"):format(method), 3) end
	error(("cannot %s: player %s has logged out"):format(method, player.id), 3)
end

---Returns once the state and the letters posted so far would survive a power cut. If the database does not confirm
---that, the command ends with the error `unconfirmed`; the change stands, and the save is retried.
function Player:save()
	local slot = slot_of(self, "save")
	if storage.in_transaction() then error("cannot save a player inside db.transaction (use skyloom.mail there)", 2) end
	local record, delivery, in_snapshot = assert(slot.record), slot.delivery, true
	local state = Record.encode(self.state, record.state)
	local handler = delivery and coroutine.status(delivery.thread) -- "normal" if it has resumed this coroutine
	if delivery and handler ~= "running" and handler ~= "normal" then
		-- A snapshot now would store a half-handled letter. One is taken when the delivery is kept.
		local outcome = delivery:await(db_service.timeout())
		if outcome == "undone" then error("cannot save: a mail handler has failed, and the change is undone with it", 2) end
		in_snapshot = outcome == "kept"
	else
		if slot.command then slot:note_waits() end
		if delivery then
			delivery:keep()
			delivery:checkpoint()
		end
		record:snapshot(state)
	end
	if in_snapshot and slot:commit(record) then return end
	if record.lost then error("cannot save: the player has been loaded elsewhere", 2) end
	refusal.raise("unconfirmed", "the change stands, but the database has not confirmed it yet")
end

---Posts a letter, which is stored together with this player's state and handled by `mail[name]` of the other.
---It never yields. If nobody has that id, the letter comes back to `on_returned`.
---@param to integer
---@param name string
---@param data any anything that can be stored
function Player:post(to, name, data)
	local slot = slot_of(self, "post")
	slot:post { to, name, letters.encode(to, name, data) }
end

---Sends a push to this player's client. It never yields.
---@param name string
---@param data any
function Player:push(name, data)
	local slot = slots[self]
	if slot and slot.delivery then
		slot.delivery:push(name, data)
	else
		logins.push(self.id, name, data)
	end
end

return {
	---@param slot skyloom.Slot
	---@param state table
	---@return skyloom.Player
	new = function(slot, state)
		local player = setmetatable({ id = slot.id, state = state }, meta)
		slots[player] = slot
		return player
	end,

	---@param player skyloom.Player
	detach = function(player)
		slots[player] = nil
	end,
}
