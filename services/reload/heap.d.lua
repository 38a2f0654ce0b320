---@meta skyloom.internal.reload.heap
-- services/reload/heap.cpp

local heap = {}

---The objects that a walk has met. It keeps them alive until it is closed.
---@class skyloom.internal.Census
local Census = {} -- luacheck: ignore 241

---@param value any
---@return boolean reached by the latest walk
function Census:has(value) end

---@param object any
---@return table[] tables those that have it as a field
function Census:holders(object) end

---Whether `survey` found this to be a table with one holder and no metatable, whose only objects are fields of that
---same kind.
---@param value any
---@return boolean
function Census:is_private(value) end

function Census:close() end

---Goes through all that `root` leads to: fields, keys, metatables, upvalues, user values, and the stacks of all
---coroutines but the running one. On its way it puts each of `replacements` in the place of its key.
---@param root table
---@param sources table<string, true> the files, as "@path", whose closures are listed
---@param replacements table<any, any> the table itself, as a value, stands for nil
---@param written? table<any, true> with `census`: all the tables that have changed since its walk
---@param census? skyloom.internal.Census of an earlier walk, which saves reading the other tables again
---@return table<string, table<lightuserdata, function[]>> closures by source and prototype
---@return table<function, thread[]> running the coroutines that are inside each Lua function
---@return skyloom.internal.Census
function heap.walk(root, sources, replacements, written, census) end

---A walk that changes nothing, and stops at the objects of another.
---@param root table
---@param beyond skyloom.internal.Census
---@return skyloom.internal.Census
function heap.survey(root, beyond) end

---Whether two trees of plain data have the same content. It is false for any that is over 16 levels deep.
---@param one table
---@param other table
---@return boolean
function heap.are_equal(one, other) end

return heap
