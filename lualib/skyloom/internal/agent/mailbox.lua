-- Hands a player's letters to the game.
local skynet = require "skynet"
local Delivery = require "skyloom.internal.agent.delivery"
local storage = require "skyloom.internal.storage"
local values = require "skyloom.internal.values"

local mailbox = {}

---@alias skyloom.Letter { id: integer, sender: integer?, name: string, body: string }
---@alias skyloom.MailHandler fun(player: skyloom.Player, data: any, from: integer)

---@param seat skyloom.Seat
---@param letter skyloom.Letter
---@param handlers table<string, skyloom.MailHandler>
local function handle(seat, letter, handlers)
	local handler = handlers[letter.name] or error('"mail" has no handler of that name', 0)
	seat.delivery = Delivery.begin(seat.player, seat.record, letter.id)
	handler(seat.player, values.decode(letter.body), letter.sender)
end

---@param seat skyloom.Seat
---@param letter skyloom.Letter
---@param handlers table<string, skyloom.MailHandler>
local function deliver(seat, letter, handlers)
	local ok, failure = xpcall(handle, debug.traceback, seat, letter, handlers)
	local delivery = seat.delivery
	seat.delivery, seat.due = nil, true
	if ok and delivery then return delivery:keep() end
	if delivery then delivery:undo() end
	local fate = delivery and not delivery.letter and "after its save" or "and is kept for the next login"
	skynet.error(("letter %d (%q) to player %d failed %s: %s"):format(letter.id, letter.name, seat.id, fate, failure))
end

---Delivers the letters that have come since the last look. Only from a job.
---@param seat skyloom.Seat
---@param handlers table<string, skyloom.MailHandler>
function mailbox.read(seat, handlers)
	seat.mail = nil
	repeat
		local ok, letters, more = storage.try("read_mail", seat.id, seat.last_letter)
		if not ok then
			seat.mail = seat.mail or "owed"
			return skynet.error(("cannot read the mail of player %d: %s"):format(seat.id, letters))
		end
		for _, letter in ipairs(letters) do
			seat.last_letter = letter.id
			deliver(seat, letter, handlers)
		end
		if seat.due then seat:autosave() end
	until not more
end

return mailbox
