---@meta skyloom.internal.wire.values
--!reload run *

local values = {}

---Raises at a value that cannot be stored, with its path from `root`.
---@param root string
---@param value any
---@param previous? string returned if the bytes are the same, so that there is no garbage
---@return string bytes
function values.encode(root, value, previous) end

---@param bytes string
---@return any
function values.decode(bytes) end

---@generic T: table
---@param list T
---@return T
function values.mark(list) end

---@param value any
---@return string
function values.to_json(value) end

---@param text string
---@return any
function values.from_json(text) end

return values
