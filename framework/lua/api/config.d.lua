---@meta skyloom.internal.api.config
-- Typed readers of config keys. Each raises, and names the key, if its value does not fit.

local config = {}

---@param key string
---@param default boolean
---@return boolean
function config.flag(key, default) end

---@param key string
---@param default integer
---@param least integer
---@param most integer
---@return integer
function config.integer(key, default, least, most) end

---@param key string
---@param default number
---@param least number
---@param most number
---@return number seconds in steps of a millisecond
function config.seconds(key, default, least, most) end

---As `skynet.getenv`, for code that looks through all keys: it does not count for `was_read`.
---@param key string
---@return string?
function config.peek(key) end

---@param key string
---@return boolean is_read by any service, or by the node
function config.was_read(key) end

return config
