-- Reads a player's letters when they are due, and runs the game's handler for each as a unit.
local Unit = require "skyloom.internal.players.unit"
local logger = require "skyloom.internal.api.logger"
local scheduling = require "skyloom.internal.api.scheduling"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"

-- A failed letter is tried again after a delay that doubles between these, in seconds.
local FIRST_DELAY, LONGEST_DELAY = 1, 600
local READ_RETRY_DELAY = 2
-- A mail notice is delayed by one step for each so many failed letters.
local FAILED_LETTERS_PER_STEP, NOTICE_STEP = 100, 0.001

local mail = { is_stopping = false }

---@alias skyloom.Letter { id: integer, sender: integer?, meant_for: integer?, name: string, body: string }
---@alias skyloom.MailHandler fun(player: skyloom.Player, data: any, from: integer?)

---@class skyloom.Mailbox
---@field is_queued? boolean a read is in the player's queue
---@field is_delayed? boolean a notice is waiting to be merged with later ones
---@field timer? thread
---@field timer_at? number
---@field recheck_at? number a notice may be lost until then
---@field failed table<integer, { delay: number, at: number?, reason: string? }> by letter; `at` is its next try
---@field failed_count integer

---@type skyloom.AgentOptions
local game

---@param options skyloom.AgentOptions read at each use, so that a change to it takes effect
function mail.configure(options) game = options end

---@param slot skyloom.Slot
---@return skyloom.Mailbox
local function mailbox_of(slot)
	slot.mailbox = slot.mailbox or { failed = {}, failed_count = 0 }
	return slot.mailbox
end

---Call it as the player is unloaded.
---@param slot skyloom.Slot
function mail.forget(slot)
	if slot.mailbox and slot.mailbox.timer then scheduling.kill(slot.mailbox.timer) end
	slot.mailbox = nil
end

---@param slot skyloom.Slot
local function check(slot)
	if not slot.record then return end
	local mailbox = mailbox_of(slot)
	if mailbox.is_queued then return end
	mailbox.is_queued = true
	slot:run(function()
		mailbox.is_queued = nil
		mail.read(slot)
	end)
end

---Lets the next read find the failed letters whose time has come.
---@param slot skyloom.Slot
---@param now number
local function release_failed(slot, now)
	for letter, failure in pairs(mailbox_of(slot).failed) do
		if failure.at and failure.at <= now then
			failure.at = nil
			slot.record:set_seen(letter, nil)
		elseif failure.at then
			mail.check_at(slot, failure.at)
		end
	end
end

---@param slot skyloom.Slot
---@param at number by `time.now`
function mail.check_at(slot, at)
	local mailbox = mailbox_of(slot)
	if mailbox.timer and mailbox.timer_at <= at then return end
	if mailbox.timer then scheduling.kill(mailbox.timer) end
	mailbox.timer_at, mailbox.timer = at, scheduling.start_at(math.ceil(at * 1e9), function()
		local now = time.now() + time.EPSILON
		mailbox.timer = nil
		if mailbox.recheck_at and mailbox.recheck_at > now then mail.check_at(slot, mailbox.recheck_at) end
		release_failed(slot, now)
		check(slot)
	end)
end

---Reads the mail after that many seconds, whatever reads come before.
---@param slot skyloom.Slot
---@param seconds number
function mail.recheck(slot, seconds)
	mailbox_of(slot).recheck_at = time.now() + seconds
	mail.check_at(slot, slot.mailbox.recheck_at)
end

---Each read must skip the failed letters, so the more there are, the more notices share one read.
---@param slot skyloom.Slot
function mail.on_notice(slot)
	local mailbox = slot.mailbox
	if mailbox and mailbox.is_delayed then return end
	local steps = mailbox and mailbox.failed_count // FAILED_LETTERS_PER_STEP or 0
	if mailbox and steps > 0 then
		mailbox.is_delayed = true
		time.sleep(steps * NOTICE_STEP)
		mailbox.is_delayed = nil
	end
	check(slot)
end

---Tries the failed letters again at once, since their handlers may have been mended.
---@param slot skyloom.Slot
function mail.retry(slot)
	if not slot.mailbox or slot.mailbox.failed_count == 0 then return end
	for _, failure in pairs(slot.mailbox.failed) do failure.delay, failure.reason = FIRST_DELAY / 2, nil end
	release_failed(slot, math.huge)
	check(slot)
end

---@param slot skyloom.Slot
---@param letter integer
---@param reason string
---@return boolean is_news false if it has failed in the same way before
function mail.put_off(slot, letter, reason)
	local mailbox = mailbox_of(slot)
	if not mailbox.failed[letter] then
		mailbox.failed[letter], mailbox.failed_count = { delay = FIRST_DELAY / 2 }, mailbox.failed_count + 1
	end
	local failure, first_line = mailbox.failed[letter], reason:match "[^\n]*"
	local is_news = failure.reason ~= first_line
	failure.delay, failure.reason = math.min(2 * failure.delay, LONGEST_DELAY), first_line
	-- In whole seconds, so that many letters share a read.
	failure.at = math.ceil(time.now() + failure.delay)
	mail.check_at(slot, failure.at)
	return is_news
end

---@param unit skyloom.Unit
---@param letter skyloom.Letter
local function handle(unit, letter)
	local player = unit.slot.player --[[@as skyloom.Player]]
	unit.name, unit.letter = letter.name, letter.id
	if letter.meant_for then
		if not game.on_returned then error(('there is no player %d, and no "on_returned"'):format(letter.meant_for), 0) end
		game.on_returned(player, letter.name, values.decode(letter.body), letter.meant_for)
	else
		local handler = game.mail and game.mail[letter.name] or error('"mail" has no handler of that name', 0)
		handler(player, values.decode(letter.body), letter.sender)
	end
end

---@param slot skyloom.Slot
---@param letter skyloom.Letter
local function deliver(slot, letter)
	slot.record:set_seen(letter.id, true)
	local unit, failure = Unit.run(slot, "mail", handle, letter)
	local mailbox = slot.mailbox
	if not unit.letter and mailbox and mailbox.failed[letter.id] then
		mailbox.failed[letter.id], mailbox.failed_count = nil, mailbox.failed_count - 1
	end
	if not failure or unit.letter and not mail.put_off(slot, letter.id, tostring(failure)) then return end
	local detail = unit.letter and "and is kept for another try" or "after a commit point"
	local log = type(failure) == "table" and logger.warn or logger.error
	log(("letter %d (%q) to player %d failed %s: %s"):format(letter.id, letter.name, slot.id, detail, failure))
end

---Delivers the letters that have come due since the last read. Call it only from a job. It reads nothing after a kill,
---since each further letter could block the urgent job for another timeout.
---@type skyloom.Job
function mail.read(slot)
	if not slot.logged_in or mail.is_stopping then return end
	if slot.was_killed then return mail.check_at(slot, time.now() + READ_RETRY_DELAY) end
	repeat
		local letters, more, seconds = slot.record:read_mail()
		if not letters then
			mail.check_at(slot, time.now() + READ_RETRY_DELAY)
			return logger.warn(("cannot read the mail of player %d: %s"):format(slot.id, more))
		end
		if seconds then mail.check_at(slot, time.now() + seconds) end
		for _, letter in ipairs(letters) do
			if mail.is_stopping then return end
			deliver(slot, letter)
		end
	until not more
end

return mail
