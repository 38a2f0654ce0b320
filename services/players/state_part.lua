-- Shows one table or string of a player's state, a page at a time. A path is a list of steps, each of which encodes
-- a key of any type as short ASCII.
local secrets = require "skyloom.internal.gateway.secrets"

local PAGE_ENTRIES, PAGE_BYTES = 200, 64 * 1024
-- A longer value is cut short in a listing, and a longer key is hashed in a step.
local SHORT = 80

---@param bytes string
---@return string
local function hex(bytes)
	return (("%02x"):rep(#bytes):format(bytes:byte(1, -1)))
end

---@param key any
---@return string
local function step_of(key)
	if math.type(key) == "integer" then return "i" .. key end
	if type(key) == "string" and #key <= SHORT then return "s" .. hex(key) end
	local exact = (type(key) == "string" or type(key) == "number") and "%q" or type(key) == "boolean" and "%s" or "%p"
	return "d" .. hex(secrets.digest(exact:format(key)))
end

---@param parent any
---@param step any
---@return any value
local function follow(parent, step)
	if type(step) ~= "string" then error('"path" must be a list of steps', 0) end
	if type(parent) ~= "table" then return nil end
	if step:find "^i%-?%d+$" then return rawget(parent, tonumber(step:sub(2))) end
	if step:find "^s" then
		return rawget(parent, (step:sub(2):gsub("%x%x", function(byte) return string.char(tonumber(byte, 16)) end)))
	end
	for key, value in next, parent do
		if step_of(key) == step then return value end
	end
end

---@param bytes string
---@return string text as between the quotes of a Lua string
local function escaped(bytes)
	return (("%q"):format(bytes):sub(2, -2):gsub("\\\n", "\\n"))
end

---@param bytes string
---@param size integer
---@return integer size a little less, if that would split a character
local function whole_characters(bytes, size)
	if size >= #bytes then return #bytes end
	for cut = size, size - 3, -1 do
		if bytes:byte(cut + 1) & 0xC0 ~= 0x80 then return cut end
	end
	return size
end

---@param value any
---@return string
local function literal(value)
	if type(value) == "string" then return '"' .. escaped(value) .. '"' end
	if type(value) == "table" or type(value) == "userdata" then return ("%s: %p"):format(type(value), value) end
	local is_rounded = math.type(value) == "float" and tonumber(tostring(value)) ~= value
	return is_rounded and ("%.17g"):format(value) or tostring(value)
end

---@param key any
---@return string
local function key_text(key)
	return type(key) == "string" and key:match "^[%a_][%w_]*$" or ("[%s]"):format(literal(key))
end

---@param value table
---@return any[] keys numbers, then strings, then the rest
local function sorted_keys(value)
	local keys, strings, others = {}, {}, {}
	for key in next, value do
		local list = type(key) == "number" and keys or type(key) == "string" and strings or others
		list[#list + 1] = key
	end
	table.sort(keys)
	table.sort(strings)
	table.sort(others, function(one, other) return literal(one) < literal(other) end)
	table.move(strings, 1, #strings, #keys + 1, keys)
	return table.move(others, 1, #others, #keys + 1, keys)
end

---@param value table a small one
---@return string? text nil unless all of it is short and flat
local function in_one_line(value)
	local parts, is_list = {}, true
	for index, key in ipairs(sorted_keys(value)) do
		local item = rawget(value, key)
		if type(item) == "table" or type(item) == "string" and #item > SHORT then return nil end
		is_list = is_list and key == index
		parts[index] = (is_list and "" or key_text(key) .. " = ") .. literal(item)
	end
	local line = parts[1] and "{ " .. table.concat(parts, ", ") .. " }" or "{}"
	return #line <= SHORT and line or nil
end

---@param key any
---@param value any
---@return table
local function entry_of(key, value)
	local entry = { step = step_of(key), key = key_text(key), kind = type(value) }
	if type(value) == "table" then
		entry.size = 0
		for _ in next, value do entry.size = entry.size + 1 end
		local line = entry.size < SHORT / 3 and in_one_line(value)
		entry.text, entry.is_cut = line or "{...}", not line
	elseif type(value) == "string" then
		entry.size, entry.is_cut = #value, #value > SHORT
		entry.text = literal(value:sub(1, whole_characters(value, SHORT))) .. (entry.is_cut and "..." or "")
	else
		entry.text, entry.is_cut = literal(value), false
	end
	return entry
end

---@class skyloom.StatePart
---@field kind "table"|"string"
---@field size integer in entries or bytes
---@field from integer how many of those come before this page
---@field next? integer the `from` of the next page
---@field entries? table[]
---@field text? string

---Raises if the path leads nowhere.
---@param state table
---@param path string[]
---@param from integer 0 or more
---@return skyloom.StatePart
return function(state, path, from)
	---@type any
	local value = state
	for _, step in ipairs(path) do value = follow(value, step) end
	if type(value) == "string" then
		local last = whole_characters(value, math.min(from, #value) + PAGE_BYTES)
		local text = from < #value and escaped(value:sub(from + 1, last)) or ""
		return { kind = "string", size = #value, from = from, next = last < #value and last or nil, text = text }
	end
	if type(value) ~= "table" then error("that part of the state is gone", 0) end
	local keys, entries = sorted_keys(value), {}
	local last = math.min(math.min(from, #keys) + PAGE_ENTRIES, #keys)
	for index = math.min(from, #keys) + 1, last do
		entries[#entries + 1] = entry_of(keys[index], rawget(value, keys[index]))
	end
	return { kind = "table", size = #keys, from = from, next = last < #keys and last or nil, entries = entries }
end
