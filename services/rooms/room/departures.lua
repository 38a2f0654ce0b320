-- The room's answers to those who wait for a player's last hooks, or for its own.
local skynet = require "skynet"
local seats = require "skyloom.internal.rooms.room.seats"
local stage = require "skyloom.internal.rooms.room.context"

---Which hooks a caller waits for. A hook may be waiting for a room's code, so that waits only for its "own": those that
---begin because of its call. Every such wait is then for something younger, and they cannot form a ring. A caller in a
---transaction holds the database, which any hook may need, and waits for "none".
---@alias skyloom.Patience "all"|"own"|"none"

---@class skyloom.Departure
---@field was_here boolean the request has ended a seat
---@field is_over boolean the player has no hook left to run here

local departures = {}

---@param seat skyloom.RoomSeat one that is gone
---@param patience skyloom.Patience
local function await_last_hook(seat, patience)
	if patience == "none" then return end
	if patience == "own" then
		skynet.yield() -- `on_leave` begins now, unless it stands behind an older hook
		if not seat.is_at_last_hook then return end
	end
	seat.ended:await()
end

---@param id integer
---@param patience skyloom.Patience
---@param join? string only if this is the join that gave the player its seat
---@return skyloom.Departure
function departures.leave(id, patience, join)
	local _ <close> = stage.work()
	seats.cancel_waiting_joins(id)
	local seat = seats.stays[id]
	local was_here = seat ~= nil and (not join or seat.join == join) and seats.leave(id, "left")
	if seat and (was_here or patience == "all") then await_last_hook(seat, patience) end
	return { was_here = was_here, is_over = not seats.stays[id] }
end

---Waits only if the player is on its way out.
---@param id integer
---@return skyloom.Departure
function departures.await(id)
	local _ <close> = stage.work()
	local seat = seats.stays[id]
	if seat and seat.gone then seat.ended:await() end
	return { was_here = false, is_over = not seats.stays[id] }
end

---@param reason string
---@param patience skyloom.Patience
function departures.close(reason, patience)
	local _ <close> = stage.work()
	local was_closing, leavers = stage.closing, {}
	for _, seat in pairs(patience == "all" and seats.stays or seats.taken) do leavers[#leavers + 1] = seat end
	stage.close(reason)
	if patience == "none" or patience == "own" and was_closing then return end
	stage.emptied:await()
	for _, seat in ipairs(leavers) do
		if seat.gone then await_last_hook(seat, patience) end
	end
end

return departures
