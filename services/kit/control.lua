-- Runs a command of the control service (services/operations/control/main.lua).
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"

local NAME = "skyloom.control"

---@param command string
---@param arguments? table<string, string>
---@return boolean succeeded, string text, any more
return function(command, arguments)
	if not services.resolve(NAME) then skynet.newservice(NAME) end
	return skynet.call(NAME, "lua", command, arguments)
end
