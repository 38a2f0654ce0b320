---@meta skyloom.internal.testing.test.repeatable_order

local order = {}

---From this call on, keys that are tables, functions or coroutines are ordered by when they were created.
function order.track_objects() end

---@param subject table
---@return any key
function order.first_key(subject) end

---@param subject table
---@param key any
---@return any[] keys
function order.keys_after(subject, key) end

return order
