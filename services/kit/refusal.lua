-- An error that is meant for the client.
local logger = require "skyloom.internal.api.logger"

local refusal = {}

---@class skyloom.Refusal
---@field code string
---@field message string

local Refusal = require("skyloom.internal.api.refusals").metatable()

---@param code string
---@param message? string
---@return any never
function refusal.raise(code, message)
	if type(code) ~= "string" or not utf8.len(code) then error("a refusal's code must be a UTF-8 string", 2) end
	message = tostring(message or code)
	if not utf8.len(message) then error("a refusal's message must be UTF-8", 2) end
	error(setmetatable({ code = code, message = message }, Refusal))
end

---@param failure any
---@return boolean
function refusal.is(failure) return getmetatable(failure) == Refusal end

---A handler for `xpcall`, which adds a traceback to anything but a refusal.
---@param failure any
---@return skyloom.Refusal|string
function refusal.trace(failure)
	if getmetatable(failure) == Refusal then return failure end
	return debug.traceback(logger.describe(failure), 2)
end

return refusal
