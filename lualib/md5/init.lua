--!reload run *
local crypt = require "skyloom.internal.skynet.crypt"

---@class md5
local md5 = require "md5.core"

---@param text string
---@return string hex
function md5.sumhexa(text) return crypt.hexencode(crypt.md5(text)) end

---@param text string
---@param key string
---@return string hex
function md5.hmacmd5(text, key) return crypt.hexencode(crypt.hmac_md5(key, text)) end

return md5
