---@meta skyloom.internal.heap
-- framework/lua/reload_heap.cpp

local heap = {}

---Goes through all that `root` leads to: fields, keys, metatables, upvalues, user values, and the stacks of all
---coroutines but the running one. On its way it puts each of `replacements` in the place of its key.
---@param root table
---@param sources table<string, true> the files, as "@path", whose closures are listed
---@param replacements table<any, any> the table itself, as a value, stands for nil
---@return table<string, table<lightuserdata, function[]>> closures by source and prototype
---@return table<function, thread[]> running the coroutines that are inside each Lua function
---@return table<any, any> seen each object, and the first that was found to hold it
---@return table<any, table[]> holders the further tables that have an object as a field
function heap.walk(root, sources, replacements) end

return heap
