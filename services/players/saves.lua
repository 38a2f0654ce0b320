-- Gets a player's commits to the database, and opens its gate as they arrive.
local skynet = require "skynet"
local gate = require "skyloom.internal.players.gate"
local journal = require "skyloom.internal.vm.journal"
local logger = require "skyloom.internal.api.logger"
local upkeep = require "skyloom.internal.players.upkeep"
local values = require "skyloom.internal.wire.values"

-- `count` is how many saves the database has confirmed to this agent.
local saves = { count = 0 }

---Acts on the outcome of an attempt. A save is tried every second, so the same failure is logged once.
---@param slot skyloom.Slot
function saves.settle(slot)
	local record = slot.record --[[@as skyloom.Record]]
	local failure, is_news = record.failure, record.failure ~= slot.last_failure
	slot.last_failure = failure
	if slot.held then gate.release(slot) end
	if not failure then
		saves.count = saves.count + 1
	elseif not record.lost then
		upkeep.attend(slot)
	elseif is_news then
		skynet.send("skyloom.gateway", "lua", "evict", slot.id)
	end
	if failure and is_news then logger.warn(("cannot save player %d: %s"):format(slot.id, failure)) end
end

---@param slot skyloom.Slot
---@param record skyloom.Record
local function send(slot, record)
	if record.needs_whole and journal.size(slot.journal) == 0 then
		record:add(values.encode_state(slot.player.state), true)
	end
	if record.needs_whole and not record.sent then
		record.failure = "the database needs its whole state, which a handler is changing"
	else
		record:send()
	end
	if slot.record == record then saves.settle(slot) end
end

---Waits until the commits so far are stored. After a failure they are kept, and tried again.
---@param slot skyloom.Slot
---@return boolean stored
function saves.await(slot)
	local record = slot.record --[[@as skyloom.Record]]
	local revision = record.revision
	while record.stored < revision do
		if record.lost then return false end
		if record.is_busy then record:await_idle() else send(slot, record) end
		if record.stored < revision and record.failure then return false end
	end
	return true
end

---@param slot skyloom.Slot
local function flush(slot)
	local record = slot.record
	local ok, stored = true, true
	while ok and stored and record and record == slot.record and record.stored < (slot.wanted or 0) do
		ok, stored = pcall(saves.await, slot)
	end
	slot.is_flushing = false
	if not ok then
		upkeep.attend(slot)
		error(stored, 0)
	end
end

---Starts to store the commits so far, while the player's jobs continue. It never yields.
---@param slot skyloom.Slot
function saves.flush(slot)
	local record = slot.record --[[@as skyloom.Record]]
	if record.stored == record.revision then return end
	if record.failure then return upkeep.attend(slot) end
	slot.wanted = record.revision
	if slot.is_flushing then return end
	skynet.fork(flush, slot)
	slot.is_flushing = true
end

return saves
