-- Reads the tables of `skynet.datasheet.builder`, and follows each update without asking.
--!reload run *
local datasheets = require "skyloom.internal.skynet.shared.datasheets"

local datasheet = {}

---@param name string
---@return table
function datasheet.query(name)
	return datasheets:query(name) or error(("there is no datasheet %q: call builder.new first"):format(name), 2)
end

return datasheet
