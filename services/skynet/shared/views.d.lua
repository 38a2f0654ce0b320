---@meta skyloom.internal.skynet.shared.views

local views = {}

---Makes a set of views. The result takes the root of a version, turns every view in use to the table at the same path
---in it, and returns the view of the root. A view whose path is gone shows what it did.
---@return fun(root: table): table
function views.new() end

---Returns an ordinary copy of a value from a frozen table.
---@generic T
---@param value T
---@return T
function views.copy(value) end

return views
