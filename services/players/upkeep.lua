-- The agent's one timer. It ticks while a unit is running or a player needs attention, and costs nothing for the rest.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local time = require "skyloom.internal.kit.time"
local units = require "skyloom.internal.kit.units"

local INTERVAL = 1
-- Thousands of saves that start together would hold up the agent's commands, and so would their answers.
local VISITS_AT_ONCE, PAUSE = 100, 0.002
-- The generational collector is faster, but its pauses grow with the heap. From this size, collect incrementally.
local LARGE_HEAP_KIB = 8 * 1024
local MINOR_GROWTH_PERCENT = 80

local upkeep = { is_ticking = false }

---@type table<integer, skyloom.Slot>, table<integer, skyloom.Slot> by id: for the next tick, and for the present one
local due, visiting = {}, {}
---@type fun(slot: skyloom.Slot), fun(slot: skyloom.Slot)
local visit, check
local is_incremental = false

---@param on_due fun(slot: skyloom.Slot) runs in a fork, for a player that needs attention
---@param on_running fun(slot: skyloom.Slot) runs at each tick for a player that has a unit, and must not yield
function upkeep.configure(on_due, on_running)
	visit, check = on_due, on_running
	-- Each young collection goes through the stack of every waiting command, so have fewer than the default.
	if collectgarbage("generational", MINOR_GROWTH_PERCENT) == "incremental" then collectgarbage "incremental" end
end

function upkeep.watch_heap()
	if is_incremental or collectgarbage "count" < LARGE_HEAP_KIB then return end
	is_incremental = true
	collectgarbage("incremental", 200, 100, 11) -- a step for each 2 KiB, in place of 8
end

local function tick()
	upkeep.watch_heap()
	for _, unit in pairs(units.running) do check(unit.slot) end
	if not next(visiting) then due, visiting = visiting, due end
	local count = 0
	for id, slot in pairs(visiting) do
		if slot.record and (slot.holds == 0 or slot.record.stored < slot.record.revision) then
			skynet.fork(visit, slot)
			count = count + 1
		end
		visiting[id] = nil
		if count == VISITS_AT_ONCE then
			count = 0
			time.sleep(PAUSE)
		end
	end
end

local function loop()
	repeat
		time.sleep(INTERVAL)
		-- The agent may be at its `memlimit` for a while, and its players must be saved afterwards.
		local ok, failure = pcall(tick)
		if not ok then pcall(logger.error, "cannot look after the players:", failure) end
	until not next(due) and not next(visiting) and not next(units.running)
	upkeep.is_ticking = false
end

---Call it only if it is not ticking.
function upkeep.start()
	skynet.fork(loop)
	upkeep.is_ticking = true
end

---Has the player's commits stored at the next tick.
---@param slot skyloom.Slot
function upkeep.attend(slot)
	due[slot.id] = slot
	if not upkeep.is_ticking then upkeep.start() end
end

return upkeep
