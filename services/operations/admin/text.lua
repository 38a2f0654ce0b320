-- Logs, labels and players' state may hold any bytes. JSON and Prometheus take only UTF-8, and a search ignores case.
local admin_port = require "skyloom.internal.operations.admin.admin_port"

local text = {}

---@param bytes string
---@return string text in which each byte that is not valid UTF-8 is written as \xNN
function text.escape(bytes)
	local parts, from = {}, 1
	while true do
		local whole, bad = utf8.len(bytes, from)
		if whole or not bad then return table.concat(parts) .. bytes:sub(from) end
		parts[#parts + 1], from = bytes:sub(from, bad - 1) .. ("\\x%02x"):format(bytes:byte(bad)), bad + 1
	end
end

---Escapes the strings among a table's values, in place and at any depth.
---@param tree table
---@return table tree
function text.escape_all(tree)
	for key, value in pairs(tree) do
		if type(value) == "table" then text.escape_all(value) end
		if type(value) == "string" and not utf8.len(value) then tree[key] = text.escape(value) end
	end
	return tree
end

---Returns a function that tests whether a text contains `part`, ignoring case.
---@param part string
---@return fun(whole: string): boolean
function text.finder(part)
	local folded = setmetatable({}, {
		__index = function(known, char)
			known[char] = utf8.len(char) == 1 and utf8.char(admin_port.fold_case(utf8.codepoint(char))) or char
			return known[char]
		end,
	})
	local function fold(bytes) return (bytes:lower():gsub("[\xC2-\xF4][\x80-\xBF]+", folded)) end
	part = fold(part)
	return function(whole) return fold(whole):find(part, 1, true) ~= nil end
end

return text
