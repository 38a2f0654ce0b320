-- Makes the read-only tables that `skynet.datasheet` reads.
local dump = require "skynet.datasheet.dump"
local datasheets = require "skyloom.internal.skynet.shared.datasheets"

local builder = { compile = dump.dump }

---@param source table|string
---@return table
local function content_of(source)
	if type(source) == "string" then return (dump.undump(source)) end
	return source or error("a datasheet is made of a table, or of what builder.compile gave", 0)
end

---@param name string
---@param source table|string a table, or what `compile` returned
function builder.new(name, source)
	if datasheets:publish(name, false, content_of, source) then return end
	error(("the datasheet %q exists already: use builder.update"):format(name), 2)
end

---@param name string
---@param source table|string
function builder.update(name, source)
	if not datasheets.tables:open(name) then
		error(("there is no datasheet %q: call builder.new first"):format(name), 2)
	end
	datasheets:publish(name, true, content_of, source)
end

return builder
