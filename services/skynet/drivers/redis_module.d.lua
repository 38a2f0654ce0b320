---@meta skyloom.internal.skynet.drivers.redis_module
-- services/skynet/drivers/redis_module.cpp

local hiredis = {}

---Takes a command's name and its arguments, or its name and a list of them, or one list of all.
---@return string bytes
function hiredis.encode(...) end

---The text that `encode` sends for an argument. It raises if there is none.
---@param value any
---@return string
function hiredis.text(value) end

---@return userdata
function hiredis.parser() end

---Takes any new bytes, and gives the next reply if it is whole. It raises on damage.
---@param parser userdata
---@param bytes? string
---@return boolean? succeeded, any reply
function hiredis.parse(parser, bytes) end

return hiredis
