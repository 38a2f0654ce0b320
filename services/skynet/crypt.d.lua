---@meta skyloom.internal.skynet.crypt
-- services/skynet/crypt.cpp. `skynet.crypt` describes each.

---@type table<string, fun(...): string>
local crypt = {}

return crypt
