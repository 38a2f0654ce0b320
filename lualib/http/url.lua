local url = {}

---A "%" that no two hex digits follow stays as it is.
---@param text string
---@return string
local function decode(text)
	return (text:gsub("%+", " "):gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

---@param target string as in a request's first line
---@return string path decoded
---@return string query as it was
function url.parse(target)
	local path, query = target:match "^([^?]*)%??(.*)"
	return decode(path), query
end

---A name that comes more than once has a list of values. A part with no "=" is left out.
---@param query string
---@return table<string, string|string[]>
function url.parse_query(query)
	local fields = {}
	for part in query:gmatch "[^&]+" do
		local name, value = part:match "^([^=]*)=(.*)"
		if name then
			name, value = decode(name), decode(value)
			local before = fields[name]
			if type(before) == "table" then
				before[#before + 1] = value
			else
				fields[name] = before and { before, value } or value
			end
		end
	end
	return fields
end

return url
