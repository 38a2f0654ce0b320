---@meta skyloom.internal.reload.heap

local heap = {}

---The objects that a walk has met. It keeps them alive until it is closed.
---@class skyloom.internal.HeapMap
local HeapMap = {} -- luacheck: ignore 241

---@param value any
---@return boolean reached by the latest walk, or shared
function HeapMap:has(value) end

---@param object any
---@return table[] tables those that have it as a field
function HeapMap:holders(object) end

---Whether `scan` found this to be a private table, as heap_map.h defines it.
---@param value any
---@return boolean
function HeapMap:is_private(value) end

function HeapMap:close() end

---Visits all that `root` leads to: fields, keys, metatables, upvalues, user values, and the stacks of all coroutines
---but the running one. It replaces each key of `replacements` that it finds with that key's value.
---@param root table
---@param sources table<string, true> the files, as "@path", whose closures are listed
---@param replacements table<any, any> the table itself, as a value, stands for nil
---@param written? table<any, true> with `map`: all the tables that have changed since its walk
---@param map? skyloom.internal.HeapMap of an earlier walk, which saves reading the other tables again
---@return table<string, table<lightuserdata, function[]>> closures by source and prototype
---@return table<function, thread[]> running the coroutines that are inside each Lua function
---@return skyloom.internal.HeapMap
function heap.walk(root, sources, replacements, written, map) end

---Finds the private tables under `root`. It changes nothing, and stops at the objects in `beyond`.
---@param root table
---@param beyond skyloom.internal.HeapMap
---@return skyloom.internal.HeapMap
function heap.scan(root, beyond) end

---Whether it is a shared table or a view of one. No walk enters those.
---@param value any
---@return boolean
function heap.is_frozen(value) end

---Whether two trees of plain data have the same content. It is false for any that is over 16 levels deep.
---@param one table
---@param other table
---@return boolean
function heap.are_equal(one, other) end

return heap
