---@meta skyloom.internal.api.refusals
-- A handler that raises a refusal fails its call with it, and the call raises it again in the caller.

local refusals = {}

---@return table metatable what makes a table with `code` and `message` a refusal
function refusals.metatable() end

---@param failure any
---@return string? text for an `error` message; nil unless `failure` is a refusal
function refusals.encode(failure) end

---@param text string of an `error` message
---@return boolean
function refusals.is_encoded(text) end

return refusals
