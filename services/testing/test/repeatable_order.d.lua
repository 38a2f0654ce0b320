---@meta skyloom.internal.testing.test.repeatable_order

local order = {}

---From now on, keys that are tables, functions or coroutines stand in the order in which they were made.
function order.follow() end

---@param subject table
---@return any key
function order.first_key(subject) end

---@param subject table
---@param key any
---@return any[] keys
function order.keys_after(subject, key) end

return order
