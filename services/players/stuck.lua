-- Game code that waits too long in a player's queue. It is logged, and it is ended once it holds up the end of a login.
local game_frames = require "skyloom.internal.kit.game_frames"
local log = require "skyloom.log"
local requests = require "skyloom.internal.gateway.requests"
local storage = require "skyloom.internal.db.storage"
local tasks = require "skyloom.internal.api.scheduling"
local time = require "skyloom.internal.kit.time"

-- Warn after this fraction of `stuck_timeout`.
local SHARE_BEFORE_WARNING = 1 / 4

local stuck = {}

---@param thread thread
---@return string places the innermost first, without our own
local function places_of(thread)
	local places = {}
	for index, frame in ipairs(game_frames(thread)) do places[index] = frame.short_src .. ":" .. frame.currentline end
	return table.concat(places, " < ")
end

---@param seat skyloom.Seat
---@param waited number seconds
---@return table<string, any> fields for the log
local function describe(seat, waited)
	local kind = seat.request and "command" or seat.delivery and "mail" or "hook"
	return { player = seat.id, [kind] = seat.doing, seconds = math.floor(waited), at = places_of(seat.thread) }
end

---It is as if the code had raised. To go back to a snapshot would take back what earlier commands have answered, and
---would let a player undo a payment that another service has acted on.
---@param seat skyloom.Seat
local function cut_short(seat)
	tasks.kill(seat.thread)
	if seat.request then requests.refuse(seat.request, "internal", "the server has given up on this request") end
	if seat.delivery then seat.delivery:undo() end
	seat.delivery = nil
end

---It never yields.
---@param seat skyloom.Seat one that is `doing` something
---@param timeout number how long that may wait, in seconds
---@return boolean ended the running job is gone, and `Seat:restart` is due
function stuck.check(seat, timeout)
	local waited = time.now() - seat.since
	-- The database may yet take the write, and until it answers, the player cannot be saved either.
	if waited >= timeout and seat.pressing and not storage.is_awaited_by(seat.thread) then
		log.error("ending what holds up a player", describe(seat, waited))
		cut_short(seat)
		return true
	end
	if waited >= timeout * SHARE_BEFORE_WARNING and seat.warned_of ~= seat.since then
		seat.warned_of = seat.since
		log.warn("a player is held up", describe(seat, waited))
	end
	return false
end

return stuck
