-- Carries a result, a refusal or an error from one service to another. A failed call would lose the last two.
local skynet = require "skynet"
local refusal = require "skyloom.internal.refusal"
local values = require "skyloom.internal.values"

local outcome = {}

---@param work function
---@return string
local function encode_result(work, ...)
	return values.encode("result", (work(...)))
end

---Runs `work(...)`, and gives what the service is to reply.
---@param work function
---@return boolean ok, string|skyloom.Refusal result
function outcome.of(work, ...)
	return xpcall(encode_result, refusal.trace, work, ...)
end

---Gives the result in such a reply, or raises what the work raised.
---@param ok boolean
---@param result any
---@return any
function outcome.open(ok, result)
	if ok then return values.decode(result) end
	if type(result) == "table" then refusal.raise(result.code, result.message) end
	error(result, 0)
end

---@param failure any that of a call
---@return boolean is_silence the other node has not answered, and may well be there still
function outcome.is_silence(failure)
	local text = tostring(failure)
	return (text:find("has not answered in", 1, true) or text:find("is out of reach", 1, true)) ~= nil
end

---Asks a room, and gives its reply unopened.
---@param address integer
---@param command string
---@return boolean ok, any result
function outcome.ask_room(address, command, ...)
	local answered, ok, result = pcall(skynet.call, address, "lua", command, ...)
	if answered then return ok, result end
	if outcome.is_silence(ok) then return false, { code = "unconfirmed", message = "the room has not answered" } end
	return false, { code = "no_such_room", message = "the room has closed" }
end

return outcome
