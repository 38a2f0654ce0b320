---@meta skyloom.internal.skynet.shared.views

local views = {}

---@param frozen table
---@return table view
function views.new(frozen) end

---Makes the view, and those below it, show another version. One whose path is gone shows what it did.
---@param view table
---@param frozen table
function views.turn(view, frozen) end

---Returns an ordinary copy of a value from a frozen table.
---@generic T
---@param value T
---@return T
function views.copy(value) end

return views
