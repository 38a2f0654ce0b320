local skynet = require "skynet"
local call_failures = require "skyloom.internal.kit.call_failures"

---Calls a room's service. A call that fails becomes a refusal.
---@param address integer
---@param command string
---@return boolean ok, any result as from `outcome.encoded`
return function(address, command, ...)
	local answered, ok, result = pcall(skynet.call, address, "lua", command, ...)
	if answered then return ok, result end
	if call_failures.is_silence(ok) then return false, { code = "unconfirmed", message = "the room has not answered" } end
	return false, { code = "no_such_room", message = "the room has closed" }
end
