---@meta skynet.codecache

local codecache = {}

---Empties the cache, so each Lua file is read again when next loaded.
function codecache.clear() end

---Returns or sets how this service uses the node's cache: not at all, without adding to it, or fully.
---@param mode? "OFF"|"EXIST"|"ON"
---@return string? mode
function codecache.mode(mode) end

return codecache
