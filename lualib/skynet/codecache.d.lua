---@meta skynet.codecache

local codecache = {}

---Has every Lua file read afresh when it is next loaded.
function codecache.clear() end

---Gives or sets how this service uses the node's cache: not at all, without adding to it, or fully.
---@param mode? "OFF"|"EXIST"|"ON"
---@return string? mode
function codecache.mode(mode) end

return codecache
