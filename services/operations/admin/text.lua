-- Logs, labels and players' state may hold any bytes. JSON and Prometheus take only UTF-8, and a search ignores case.
local port = require "skyloom.internal.operations.admin.admin_port"

local text = {}

---@param bytes string
---@return string text with each byte that is no part of a character as \xNN
function text.valid(bytes)
	local parts, from = {}, 1
	while true do
		local whole, bad = utf8.len(bytes, from)
		if whole or not bad then return table.concat(parts) .. bytes:sub(from) end
		parts[#parts + 1], from = bytes:sub(from, bad - 1) .. ("\\x%02x"):format(bytes:byte(bad)), bad + 1
	end
end

---Changes the strings among a table's values, at any depth.
---@param tree table
---@return table tree
function text.made_valid(tree)
	for key, value in pairs(tree) do
		if type(value) == "table" then text.made_valid(value) end
		if type(value) == "string" and not utf8.len(value) then tree[key] = text.valid(value) end
	end
	return tree
end

---Gives a test of whether a text holds `part`, in any case.
---@param part string
---@return fun(whole: string): boolean
function text.finder(part)
	local folded = setmetatable({}, {
		__index = function(known, character)
			known[character] = utf8.len(character) == 1 and utf8.char(port.fold_case(utf8.codepoint(character))) or character
			return known[character]
		end,
	})
	local function fold(bytes) return (bytes:lower():gsub("[\xC2-\xF4][\x80-\xBF]+", folded)) end
	part = fold(part)
	return function(whole) return fold(whole):find(part, 1, true) ~= nil end
end

return text
