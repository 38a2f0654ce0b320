-- Shows a command's result as text: a line for each key of a table, with an inner table's fields on that line.

---@param values table
---@return any[]
local function sorted_keys(values)
	local keys = {}
	for key in pairs(values) do keys[#keys + 1] = key end
	table.sort(keys, function(a, b)
		if type(a) == "number" and type(b) == "number" then return a < b end
		if (type(a) == "number") ~= (type(b) == "number") then return type(a) == "number" end
		return tostring(a) < tostring(b)
	end)
	return keys
end

---@param value any
---@return string
local function one_line(value)
	if type(value) ~= "table" then return tostring(value) end
	local fields = {}
	for index, key in ipairs(sorted_keys(value)) do fields[index] = tostring(key) .. ":" .. tostring(value[key]) end
	return table.concat(fields, "\t")
end

---@param result any
---@return string
return function(result)
	if type(result) ~= "table" then return result ~= nil and tostring(result) .. "\n" or "" end
	local lines = {}
	for index, key in ipairs(sorted_keys(result)) do
		lines[index] = tostring(key) .. "\t" .. one_line(result[key]) .. "\n"
	end
	return table.concat(lines)
end
