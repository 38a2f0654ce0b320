-- Logs, labels and players' state may hold any bytes, and JSON and Prometheus take only UTF-8.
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

return text
