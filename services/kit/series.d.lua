---@meta skyloom.internal.kit.series

local series = {}

---@param name string
---@param type string
---@param help string
---@param label_names string
---@param packed_bounds string floats
function series.declare(name, type, help, label_names, packed_bounds) end

---@param name string
---@param labels string as Prometheus writes them between the braces
---@return lightuserdata
function series.find(name, labels) end

---@param found lightuserdata
---@param amount number
function series.add(found, amount) end

---@param found lightuserdata
---@param value number
function series.set(found, value) end

---@param found lightuserdata
---@param value number
function series.observe(found, value) end

---@class skyloom.internal.Series
---@field value number for a histogram, its sum
---@field [integer] integer a histogram's count in each bucket, and then above all

---@class skyloom.internal.Family
---@field type string
---@field help string
---@field bounds? number[]
---@field series table<string, skyloom.internal.Series> by labels

---@return string packed a `skyloom.internal.Family` for each name
function series.read() end

return series
