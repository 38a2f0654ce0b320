-- Logs a handler that waits too long, and kills it if it blocks an urgent job, such as a logout.
local game_frames = require "skyloom.internal.kit.game_frames"
local log = require "skyloom.log"
local requests = require "skyloom.internal.gateway.requests"
local scheduling = require "skyloom.internal.api.scheduling"
local storage = require "skyloom.internal.db.storage"
local time = require "skyloom.internal.kit.time"

-- Warn after this fraction of `stuck_timeout`.
local WARN_FRACTION = 1 / 4

local stuck = {}

---@param thread thread
---@return string places in game code, the innermost first
local function places_of(thread)
	local places = {}
	for index, frame in ipairs(game_frames(thread)) do places[index] = frame.short_src .. ":" .. frame.currentline end
	return table.concat(places, " < ")
end

---@param slot skyloom.Slot
---@param waited number seconds
---@return table<string, any> fields for the log
local function describe(slot, waited)
	local kind = slot.request and "command" or slot.delivery and "mail" or "hook"
	return { player = slot.id, [kind] = slot.handler, seconds = math.floor(waited), at = places_of(slot.thread) }
end

---Acts as if the handler had raised. Restoring a snapshot instead would undo commands that have been answered, and
---let a player undo a payment that another service has acted on.
---@param slot skyloom.Slot
local function kill_handler(slot)
	scheduling.kill(slot.thread)
	if slot.request then requests.refuse(slot.request, "internal", "the server has given up on this request") end
	if slot.delivery then slot.delivery:undo() end
	slot.delivery = nil
end

---It never yields.
---@param slot skyloom.Slot with a running handler
---@param timeout number seconds
---@return boolean killed if so, call `Slot:restart`
function stuck.check(slot, timeout)
	local waited = time.now() - slot.began_at
	-- Spare a wait for the database: the write may yet succeed, and no save is possible until it answers.
	if waited >= timeout and slot.urgent and not storage.is_awaited_by(slot.thread) then
		log.error("ending what holds up a player", describe(slot, waited))
		kill_handler(slot)
		return true
	end
	if waited >= timeout * WARN_FRACTION and slot.warned_for ~= slot.began_at then
		slot.warned_for = slot.began_at
		log.warn("a player is held up", describe(slot, waited))
	end
	return false
end

return stuck
