-- Calls the db service. services/db/operations.cpp lists what it can do.
local skynet = require "skynet"
local db_service = require "skyloom.internal.db_service"

local storage = {}

---@type integer?
local address

---@param answered boolean
---@param ok boolean|string if there was no answer, the reason
---@return boolean ok, any ...
local function outcome(answered, ok, ...)
	if answered then return ok == true, ... end
	address = nil -- the service may have been killed, and the next call then starts another
	return false, tostring(ok)
end

---@param operation string
---@return boolean ok
---@return any ... the results, or the reason for the failure
function storage.try(operation, ...)
	address = address or db_service.address()
	return outcome(pcall(skynet.call, address, "lua", operation, ...))
end

return storage
