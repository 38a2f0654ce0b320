--!reload run *
local fields = require "skyloom.internal.skynet.http.fields"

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
	local found = {}
	for part in query:gmatch "[^&]+" do
		local name, value = part:match "^([^=]*)=(.*)"
		if name then fields.add(found, decode(name), decode(value)) end
	end
	return found
end

return url
