-- How a result, a refusal or an error travels in a reply between services: as `true` and the results, or `false` and
-- the refusal's table or the error's text. A call that simply failed would lose the refusal's code.
local refusal = require "skyloom.internal.kit.refusal"
local values = require "skyloom.internal.wire.values"

local outcome = {}

---Runs `work(...)`, and returns the reply. An error gains a traceback; use `pcall` where that would be noise.
---@param work function
---@return boolean ok, any ...
function outcome.capture(work, ...) return xpcall(work, refusal.trace, ...) end

---Returns the results in a reply, or raises what the work raised.
---@param ok boolean?
---@return any ...
function outcome.unwrap(ok, ...)
	if ok then return ... end
	local failure = ...
	if type(failure) == "table" then refusal.raise(failure.code, failure.message) end
	error(failure, 0)
end

---@param work function
---@return string
local function encode_result(work, ...) return values.encode("result", (work(...))) end

---As `capture`, for one value that may go on to a client. It travels encoded, so that an empty list stays a list.
---@param work function
---@return boolean ok, string|skyloom.Refusal result
function outcome.encoded(work, ...) return outcome.capture(encode_result, work, ...) end

---As `unwrap`, for a reply made by `encoded`.
---@param ok boolean
---@param result any
---@return any
function outcome.decode(ok, result) return values.decode(outcome.unwrap(ok, result)) end

return outcome
