-- Runs the game's handlers for a player's letters.
local Delivery = require "skyloom.internal.players.delivery"
local Record = require "skyloom.internal.players.record"
local logger = require "skyloom.internal.api.logger"
local values = require "skyloom.internal.wire.values"

local mail = {}

---@alias skyloom.Letter { id: integer, sender: integer?, meant_for: integer?, name: string, body: string }
---@alias skyloom.MailHandler fun(player: skyloom.Player, data: any, from: integer?)

---Also raises if the handler leaves a state that cannot be encoded, which would block saves again at each login.
---@param slot skyloom.Slot
---@param letter skyloom.Letter
---@param game skyloom.AgentOptions
---@return string state
local function handle(slot, letter, game)
	if letter.meant_for then
		if not game.on_returned then error(('there is no player %d, and no "on_returned"'):format(letter.meant_for), 0) end
		slot.delivery = Delivery.begin(slot.player, slot.record, letter.id)
		game.on_returned(slot.player, letter.name, values.decode(letter.body), letter.meant_for)
	else
		local handler = game.mail and game.mail[letter.name] or error('"mail" has no handler of that name', 0)
		slot.delivery = Delivery.begin(slot.player, slot.record, letter.id)
		handler(slot.player, values.decode(letter.body), letter.sender)
	end
	return Record.encode(slot.player.state, slot.record.state)
end

---@param slot skyloom.Slot
---@param letter skyloom.Letter
---@param game skyloom.AgentOptions
local function deliver(slot, letter, game)
	slot.record:mark_seen(letter.id)
	slot:begin_handler(letter.name)
	local ok, result = xpcall(handle, logger.traceback, slot, letter, game)
	slot:end_handler()
	local delivery = slot.delivery
	slot.delivery, slot.needs_save = nil, true
	if ok and delivery then
		delivery:keep()
		return slot.record:snapshot(result)
	end
	if delivery then delivery:undo() end
	slot.failed_letters = (slot.failed_letters or 0) + 1
	local detail = delivery and not delivery.letter and "after its save" or "and is kept for the next login"
	logger.error(("letter %d (%q) to player %d failed %s: %s"):format(letter.id, letter.name, slot.id, detail, result))
end

---Delivers the letters that are new since the last read. Call it only from a job.
---@param slot skyloom.Slot
---@param game skyloom.AgentOptions
---@param is_stopping fun(): boolean if so, the rest are kept for the next login
function mail.read(slot, game, is_stopping)
	slot.mail = nil
	repeat
		local letters, more = slot.record:read_mail()
		if not letters then
			slot.mail = slot.mail or "due"
			return logger.warn(("cannot read the mail of player %d: %s"):format(slot.id, more))
		end
		if letters[1] then slot:snapshot() end -- in case a handler never returns
		for _, letter in ipairs(letters) do
			if is_stopping() then return end
			deliver(slot, letter, game)
		end
		if slot.needs_save then slot:autosave() end
	until not more
end

return mail
