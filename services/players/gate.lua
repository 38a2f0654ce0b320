-- A player's output gate: replies and pushes leave in order, once what they tell of is on disk.
local requests = require "skyloom.internal.gateway.requests"

local gate = {}

---A reply that `requests.hold` has encoded, a refusal, or else a function and its arguments.
---@class skyloom.Output
---@field [integer] any
---@field request? integer
---@field code? string
---@field message? string
---@field revision? integer the commit that it waits for
---@field next? skyloom.Output|false the one that is held after it

---@param output skyloom.Output
---@param record skyloom.Record
local function emit(output, record)
	local request, is_unconfirmed = output.request, output.revision > record.stored
	if is_unconfirmed and record.lost then
		if request then requests.refuse(request, "internal", "the player could not be saved") end
	elseif output.code then
		requests.refuse(request --[[@as integer]], output.code, output.message)
	elseif request then
		requests.release(request, is_unconfirmed)
	else
		output[1](table.unpack(output, 2))
	end
end

---While saves fail, nothing waits.
---@param output skyloom.Output
---@param record skyloom.Record
---@return boolean
local function may_leave(output, record)
	return output.revision <= record.stored or record.failure ~= nil or record.lost == true
end

---@param slot skyloom.Slot
---@param output skyloom.Output
---@param revision integer
---@return boolean is_held
function gate.pass(slot, output, revision)
	local record = slot.record --[[@as skyloom.Record]]
	output.revision = revision
	if not slot.held and may_leave(output, record) then
		emit(output, record)
		return false
	end
	if slot.held then slot.last_held.next = output else slot.held = output end
	slot.last_held = output
	return true
end

---Call it after each attempt to save.
---@param slot skyloom.Slot
function gate.release(slot)
	local record = slot.record --[[@as skyloom.Record]]
	local output = slot.held
	while output and may_leave(output, record) do
		slot.held = output.next or false
		if not slot.held then slot.last_held = false end
		emit(output, record)
		output = slot.held
	end
end

return gate
