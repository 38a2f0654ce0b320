---@meta skyloom.internal.gateway.secrets

local secrets = {}

---@param bytes integer
---@return string
function secrets.random_hex(bytes) end

---@param token string
---@return string sha256
function secrets.digest(token) end

---@param password string
---@return string? hash nil if the node is closing
function secrets.hash_password(password) end

---A wrong password takes at least as long as a new hash.
---@param password string
---@param hash string
---@return boolean|string|nil matches in place of true, a hash to replace a cheaper one; nil if the node is closing
function secrets.check_password(password, hash) end

return secrets
