-- An error that is meant for the client, and how a request is answered when its handler raises.
local logger = require "skyloom.internal.logger"
local requests = require "skyloom.internal.requests"

local refusal = {}

---@class skyloom.Refusal
---@field code string
---@field message string

local Refusal = {
	__tostring = function(self) return ("refused with %s: %s"):format(self.code, self.message) end,
}

---@param code string
---@param message? string
---@return any never
function refusal.raise(code, message)
	if type(code) ~= "string" or not utf8.len(code) then error("a refusal's code must be a UTF-8 string", 2) end
	message = tostring(message or code)
	if not utf8.len(message) then error("a refusal's message must be UTF-8", 2) end
	error(setmetatable({ code = code, message = message }, Refusal))
end

---A handler for `xpcall`, which adds a traceback to anything but a refusal.
---@param failure any
---@return skyloom.Refusal|string
function refusal.trace(failure)
	if getmetatable(failure) == Refusal then return failure end
	return debug.traceback(logger.describe(failure), 2)
end

---@param ticket integer
---@param failure any what `trace` made
---@param player integer 0 before the login
function refusal.answer(ticket, failure, player)
	if type(failure) == "table" then return requests.refuse(ticket, failure.code, failure.message) end
	requests.refuse(ticket, "internal", "the server failed to handle this request")
	local whose = player == 0 and "a request" or "a request of player " .. player
	logger.error(("%s failed: %s"):format(whose, failure))
end

return refusal
