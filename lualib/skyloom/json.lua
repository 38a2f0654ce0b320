-- JSON by the rules of the client protocol.
--!reload run *
local values = require "skyloom.internal.wire.values"

local json = {}

---Marks a table as an array, so that it is `[]` and not `{}` when empty. The mark survives a save.
---@generic T: table
---@param list? T a new table by default
---@return T
function json.array(list)
	return values.mark(list or {})
end

---Raises, naming the place, at anything that JSON cannot hold.
---@param value any
---@return string
function json.encode(value)
	return values.to_json(value)
end

---`null` becomes nil, and arrays are marked. Raises if the text, past any byte order mark, is not JSON.
---@param text string
---@return any
function json.decode(text)
	if type(text) == "string" and text:find "^\u{FEFF}" then text = text:sub(4) end
	return values.from_json(text)
end

return json
