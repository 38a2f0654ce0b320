---@meta skyloom.internal.wire.values
--!reload run *

local values = {}

---Raises at a value that cannot be stored, with its path from `root`.
---@param root string
---@param value any
---@return string bytes
function values.encode(root, value) end

---As `encode`, for a player's state. Its tables are read raw.
---@param state table
---@return string bytes
function values.encode_state(state) end

---Raises as `encode_state` does.
---@param journal skyloom.internal.Journal a state's
---@return string bytes the changes since `journal.accept`, as in changes.h
---@return boolean is_whole the state has been replaced, and the bytes are all of it
function values.changes(journal) end

---@param bytes string a table's
---@param changes string
---@return string bytes
function values.apply(bytes, changes) end

---@param changes string
---@return string changes with the same result, and no number or text that a later one replaces
function values.compact(changes) end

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
