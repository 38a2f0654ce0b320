-- Headers and the fields of a query, as a table in which a name that comes more than once has a list of values.
local fields = {}

---@param known table<string, string|string[]>
---@param name string
---@param value string
function fields.add(known, name, value)
	local before = known[name]
	if type(before) == "table" then
		before[#before + 1] = value
	else
		known[name] = before and { before, value } or value
	end
end

---@param list string[] alternating names and values
---@return table<string, string|string[]>
function fields.from_list(list)
	local known = {}
	for at = 1, #list, 2 do fields.add(known, list[at], list[at + 1]) end
	return known
end

---@param known? table<string, any>
---@return string[] list alternating names and values
function fields.to_list(known)
	local list = {}
	for name, values in pairs(known or {}) do
		for _, value in ipairs(type(values) == "table" and values or { values }) do
			list[#list + 1], list[#list + 2] = tostring(name), tostring(value)
		end
	end
	return list
end

return fields
