-- Shows a value at the console, as Lua would write it, and cut short where it is large.
local MAX_DEPTH, MAX_ENTRIES, MAX_VALUES, LINE_WIDTH = 4, 50, 1000, 100

---@return boolean
local function comes_before(one, other)
	if type(one) ~= type(other) then return type(one) < type(other) end
	if type(one) == "number" then return one < other end
	return tostring(one) < tostring(other)
end

---@param value any
---@param depth integer
---@param budget { left: integer }
---@return string
local function show(value, depth, budget)
	budget.left = budget.left - 1
	if type(value) == "string" then return (("%q"):format(value):gsub("\\\n", "\\n")) end
	if type(value) ~= "table" or rawget(debug.getmetatable(value) or {}, "__tostring") then return tostring(value) end
	local keys, count = {}, 0
	for key in next, value do
		count = count + 1
		if count <= MAX_ENTRIES then keys[count] = key end
	end
	if count == 0 then return "{}" end
	if depth >= MAX_DEPTH or budget.left <= 0 then return "{...}" end
	table.sort(keys, comes_before)
	local entries, is_list = {}, true
	for index, key in ipairs(keys) do
		is_list = is_list and key == index
		local name = type(key) == "string" and key:match "^[%a_][%w_]*$" or ("[%s]"):format(show(key, MAX_DEPTH, budget))
		entries[index] = (is_list and "" or name .. " = ") .. show(value[key], depth + 1, budget)
	end
	if count > #keys then entries[#entries + 1] = ("... %d more"):format(count - #keys) end
	local line = table.concat(entries, ", ")
	if #line <= LINE_WIDTH and not line:find "\n" then return "{ " .. line .. " }" end
	return "{\n  " .. table.concat(entries, ",\n"):gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return string
return function(value) return show(value, 0, { left = MAX_VALUES }) end
