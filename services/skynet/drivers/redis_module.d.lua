---@meta skyloom.internal.skynet.drivers.redis_module
-- services/skynet/drivers/redis_module.cpp

local redis_module = {}

---Takes a command's name and its arguments, or its name and a list of them, or one list of all.
---@return string bytes
function redis_module.encode(...) end

---The text that `encode` sends for an argument. It raises if there is none.
---@param value any
---@return string
function redis_module.text(value) end

---@return userdata
function redis_module.parser() end

---Takes any new bytes, and returns the next reply if it is complete. It raises on malformed input.
---@param parser userdata
---@param bytes? string
---@return boolean? succeeded, any reply
function redis_module.parse(parser, bytes) end

return redis_module
