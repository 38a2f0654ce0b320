---@meta skyloom.internal.crypt
-- services/crypt/crypt.cpp. `skynet.crypt` describes each.

---@type table<string, fun(...): string>
local crypt = {}

return crypt
