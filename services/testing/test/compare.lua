-- Compares values by content, and shows them as Lua would write them.

local MAX_LENGTH, MAX_DEPTH = 1500, 8

local compare = {}

---@param key any
---@return boolean
local function is_name(key)
	return type(key) == "string" and key:find "^[%a_][%w_]*$" ~= nil
end

---@param value any
---@param enclosing table<table, true>
---@param depth integer
---@return string
local function literal(value, enclosing, depth)
	if type(value) == "string" then
		local text = ("%q"):format(value):gsub("\\\n", "\\n")
		if utf8.len(text) then return text end
		return (text:gsub("[\128-\255]", function(byte) return ("\\x%02x"):format(byte:byte()) end))
	end
	if math.type(value) == "float" and tonumber(tostring(value)) ~= value then return ("%.17g"):format(value) end
	if type(value) ~= "table" then return tostring(value) end
	if enclosing[value] or depth > MAX_DEPTH then return "{...}" end
	enclosing[value] = true
	local items, fields = {}, {}
	for key, item in pairs(value) do
		local text = literal(item, enclosing, depth + 1)
		if key == #items + 1 then
			items[key] = text
		else
			fields[#fields + 1] = (is_name(key) and key or "[" .. literal(key, enclosing, depth + 1) .. "]") .. " = " .. text
		end
	end
	enclosing[value] = nil
	table.sort(fields)
	table.move(fields, 1, #fields, #items + 1, items)
	return items[1] and "{ " .. table.concat(items, ", ") .. " }" or "{}"
end

---@param value any
---@return string
function compare.show(value)
	local text = literal(value, {}, 1)
	return #text > MAX_LENGTH and text:sub(1, utf8.offset(text, 0, MAX_LENGTH) - 1) .. "..." or text
end

---@param seen table<table, table<table, true>> the pairs of tables that are being compared, or have been
---@return string? path, any actual, any expected
local function difference(actual, expected, seen)
	if actual == expected then return nil end
	if type(actual) ~= "table" or type(expected) ~= "table" then return "", actual, expected end
	seen[actual] = seen[actual] or {}
	if seen[actual][expected] then return nil end
	seen[actual][expected] = true
	for _, side in ipairs { expected, actual } do
		for key in pairs(side) do
			local path, one, other = difference(actual[key], expected[key], seen)
			if path then return (is_name(key) and "." .. key or "[" .. compare.show(key) .. "]") .. path, one, other end
		end
	end
	return nil
end

---Finds the first place where two values differ. Metatables do not count.
---@return string? path such as ".items[2]"; empty for the values themselves, and nil if they are equal
---@return any actual what is there
---@return any expected
function compare.difference(actual, expected)
	return difference(actual, expected, {})
end

---@param headline string
---@param expected string
---@param actual string
---@return string
function compare.report(headline, expected, actual)
	return ("%s\n  expected: %s\n  actual:   %s"):format(headline, expected, actual)
end

return compare
