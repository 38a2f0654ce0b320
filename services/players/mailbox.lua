-- Hands a player's letters to the game.
local Delivery = require "skyloom.internal.players.delivery"
local Record = require "skyloom.internal.players.record"
local logger = require "skyloom.internal.api.logger"
local values = require "skyloom.internal.wire.values"

local mailbox = {}

---@alias skyloom.Letter { id: integer, sender: integer?, meant_for: integer?, name: string, body: string }
---@alias skyloom.MailHandler fun(player: skyloom.Player, data: any, from: integer?)

---@param seat skyloom.Seat
---@param letter skyloom.Letter
---@param game skyloom.AgentOptions
local function call_handler(seat, letter, game)
	if letter.meant_for then
		if not game.on_returned then error(('there is no player %d, and no "on_returned"'):format(letter.meant_for), 0) end
		seat.delivery = Delivery.begin(seat.player, seat.record, letter.id)
		return game.on_returned(seat.player, letter.name, values.decode(letter.body), letter.meant_for)
	end
	local handler = game.mail and game.mail[letter.name] or error('"mail" has no handler of that name', 0)
	seat.delivery = Delivery.begin(seat.player, seat.record, letter.id)
	handler(seat.player, values.decode(letter.body), letter.sender)
end

---A letter that left a state which cannot be stored would come again at each login, and stop the saves each time.
---@param seat skyloom.Seat
---@param letter skyloom.Letter
---@param game skyloom.AgentOptions
---@return string state
local function handle(seat, letter, game)
	call_handler(seat, letter, game)
	return Record.encode(seat.player.state, seat.record.state)
end

---@param seat skyloom.Seat
---@param letter skyloom.Letter
---@param game skyloom.AgentOptions
local function deliver(seat, letter, game)
	seat.record:open(letter.id)
	seat:begin_doing(letter.name)
	local ok, result = xpcall(handle, logger.traceback, seat, letter, game)
	seat:end_doing()
	local delivery = seat.delivery
	seat.delivery, seat.due = nil, true
	if ok and delivery then
		delivery:keep()
		return seat.record:snapshot(result)
	end
	if delivery then delivery:undo() end
	seat.failed_letters = (seat.failed_letters or 0) + 1
	local fate = delivery and not delivery.letter and "after its save" or "and is kept for the next login"
	logger.error(("letter %d (%q) to player %d failed %s: %s"):format(letter.id, letter.name, seat.id, fate, result))
end

---Delivers the letters that have come since the last look. Only from a job.
---@param seat skyloom.Seat
---@param game skyloom.AgentOptions
---@param is_stopping fun(): boolean if so, the rest are kept for the next login
function mailbox.read(seat, game, is_stopping)
	seat.mail = nil
	repeat
		local letters, more = seat.record:read_mail()
		if not letters then
			seat.mail = seat.mail or "owed"
			return logger.warn(("cannot read the mail of player %d: %s"):format(seat.id, more))
		end
		if letters[1] then seat:snapshot() end -- in case a handler never returns
		for _, letter in ipairs(letters) do
			if is_stopping() then return end
			deliver(seat, letter, game)
		end
		if seat.due then seat:autosave() end
	until not more
end

return mailbox
