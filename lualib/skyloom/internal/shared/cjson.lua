-- cjson walks tables raw, and so fails on a proxy. In a service that uses shared tables, it then gets a copy.
local is_proxy = require("skyloom.internal.shared.view").is_proxy

---@param value any
---@param copies table<table, table>
---@return any
local function without_proxies(value, copies)
	if type(value) ~= "table" then return value end
	if not copies[value] then
		copies[value] = {}
		for key, item in next, value do copies[value][key] = without_proxies(item, copies) end
		if not is_proxy(value) then debug.setmetatable(copies[value], debug.getmetatable(value)) end
	end
	return copies[value]
end

---@param cjson any
---@return any cjson
local function teach(cjson)
	local encode = type(cjson) == "table" and cjson.encode
	if not encode then return cjson end
	cjson.encode = function(value, ...)
		local succeeded, text = pcall(encode, value, ...)
		if succeeded and text then return text end
		return encode(without_proxies(value, {}), ...)
	end
	return cjson
end

---A searcher that finds cjson through all the others.
---@param name string
---@return function? open, any detail
local function search(name)
	if name ~= "cjson" and name ~= "cjson.safe" then return nil end
	for _, searcher in ipairs(package.searchers) do
		if searcher ~= search then
			local open, detail = searcher(name)
			if type(open) == "function" then return function(...) return teach(open(...)) end, detail end
		end
	end
end

teach(package.loaded.cjson)
teach(package.loaded["cjson.safe"])
-- It stands before the searcher of C modules.
table.insert(package.searchers, 3, search)
