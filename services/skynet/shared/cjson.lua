-- What `require "cjson"` and `require "cjson.safe"` run. cjson walks tables raw, and so fails on the proxy of a shared
-- table. It then gets a copy.
--!reload run *
local name = ...

---@param value any
---@param copies table<table, table>
---@return any
local function without_proxies(value, copies)
	if type(value) ~= "table" then return value end
	if not copies[value] then
		copies[value] = {}
		for key, item in next, value do copies[value][key] = without_proxies(item, copies) end
		local metatable = debug.getmetatable(value)
		if metatable and not rawget(metatable, "__shared_next") then debug.setmetatable(copies[value], metatable) end
	end
	return copies[value]
end

---@param cjson any
---@return any cjson
local function wrap(cjson)
	if type(cjson) ~= "table" or not cjson.encode then return cjson end
	local encode, new = cjson.encode, cjson.new
	function cjson.encode(value, ...)
		local succeeded, text = pcall(encode, value, ...)
		if succeeded and text then return text end
		if package.loaded["skyloom.internal.skynet.shared.view"] then value = without_proxies(value, {}) end
		return encode(value, ...)
	end
	cjson.new = new and function() return wrap(new()) end
	return cjson
end

-- The second searcher is the one that found this file.
local misses = {}
for at = 3, #package.searchers do
	local open, detail = package.searchers[at](name)
	if type(open) == "function" then return wrap(open(name, detail)) end
	misses[#misses + 1] = open
end
error(("module '%s' not found:\n\t%s"):format(name, table.concat(misses, "\n\t")), 0)
