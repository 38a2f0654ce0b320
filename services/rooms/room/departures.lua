-- The room's commands that wait for the last hooks of a leaving player, or of the closing room.
local skynet = require "skynet"
local seats = require "skyloom.internal.rooms.room.seats"
local context = require "skyloom.internal.rooms.room.context"

---Which hooks a caller waits for. A hook may be waiting for a room, so a caller that is a room waits only for its
---"own": those that its call starts. It thus always waits for younger work, and no cycle can form. A caller in a
---transaction holds the database, which any hook may need, and waits for "none".
---@alias skyloom.WaitFor "all"|"own"|"none"

---@class skyloom.Departure
---@field was_here boolean the request has ended a seat
---@field is_over boolean the player has no hook left to run here

local departures = {}

---@param seat skyloom.RoomSeat one that is gone
---@param wait_for skyloom.WaitFor
local function await_last_hook(seat, wait_for)
	if wait_for == "none" then return end
	if wait_for == "own" then
		skynet.yield() -- `on_leave` begins now, unless an older hook is still running
		if not seat.is_at_last_hook then return end
	end
	seat.ended:await()
end

---@param id integer
---@param wait_for skyloom.WaitFor
---@param join? string only if this is the join that gave the player its seat
---@return skyloom.Departure
function departures.leave(id, wait_for, join)
	seats.cancel_waiting_joins(id)
	local seat = seats.unfinished[id]
	local was_here = seat ~= nil and (not join or seat.join == join) and seats.leave(id, "left")
	if seat and (was_here or wait_for == "all") then await_last_hook(seat, wait_for) end
	return { was_here = was_here, is_over = not seats.unfinished[id] }
end

---Waits only if the player is leaving.
---@param id integer
---@return skyloom.Departure
function departures.await(id)
	local seat = seats.unfinished[id]
	if seat and seat.gone then seat.ended:await() end
	return { was_here = false, is_over = not seats.unfinished[id] }
end

---@param reason string
---@param wait_for skyloom.WaitFor
function departures.close(reason, wait_for)
	local was_closing, leavers = context.closing, {}
	for _, seat in pairs(wait_for == "all" and seats.unfinished or seats.taken) do leavers[#leavers + 1] = seat end
	context.close(reason)
	if wait_for == "none" or wait_for == "own" and was_closing then return end
	context.emptied:await()
	for _, seat in ipairs(leavers) do
		if seat.gone then await_last_hook(seat, wait_for) end
	end
end

return departures
