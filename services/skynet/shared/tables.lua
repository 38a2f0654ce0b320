-- What `sharetable`, `sharedata` and `datasheet` have in common. Each has its own names in the one store.
local skynet = require "skynet"
local code = require "skyloom.internal.loading.code"
local store = require "skyloom.internal.skynet.shared.store"

-- After a table of this many bytes has been shared, the collector runs, since a quiet service would keep the original.
local WORTH_A_COLLECTION = 1024 * 1024

---The file that a shared table comes from, so that a reload can read it again. It is in the store too.
---@class skyloom.internal.SharedOrigin
---@field path string
---@field arguments string packed
---@field digest? integer of its text
---@field is_module? boolean the program has required it, and shared the result

---@class skyloom.internal.SharedTables
---@field private prefix string
local Tables = { ORIGIN_PREFIX = "origin:" }
Tables.__index = Tables

---@param kind string
---@return skyloom.internal.SharedTables
function Tables.new(kind) return setmetatable({ prefix = kind .. ":" }, Tables) end

---@param path string
---@return string
function Tables.read_file(path)
	local file <close> = assert(io.open(path, "rb"))
	return (assert(file:read "a"):gsub("^\239\187\191", ""):gsub("^#", "--"))
end

---Runs a data chunk with globals of its own. A file bypasses the code cache, which would keep it and miss its changes.
---@param name string
---@param source string a chunk, or "@" and the path of one
---@return any result, skyloom.internal.SharedOrigin? origin, table globals
function Tables.run(name, source, ...)
	local globals = setmetatable({}, { __index = _G })
	local text, origin = source, nil
	if source:sub(1, 1) == "@" then
		local can_pack, arguments = pcall(skynet.packstring, ...)
		text = Tables.read_file(source:sub(2))
		origin = can_pack and { path = source:sub(2), arguments = arguments, digest = code.digest(text) } or nil
	end
	local result = assert(load(text, source:sub(1, 1) == "@" and source or "=" .. name, "bt", globals))(...)
	return result, origin, setmetatable(globals, nil)
end

---@param content any
---@return skyloom.internal.SharedOrigin? origin if it is what a module has returned
local function module_origin(content)
	for name, module in pairs(content and package.loaded or {}) do
		local path = rawequal(module, content) and type(name) == "string" and code.find_module(name, package.path)
		if path then return { path = path, arguments = skynet.packstring(name, path), is_module = true } end
	end
end

---@param key string
---@param replaces boolean
---@param content? table
---@param origin? skyloom.internal.SharedOrigin
---@param is_given? boolean
---@return integer? bytes nil if the name is taken
local function put(key, replaces, content, origin, is_given)
	local bytes = store.publish(key, replaces, is_given, content)
	if bytes then store.publish(Tables.ORIGIN_PREFIX .. key, true, true, origin or module_origin(content)) end
	return bytes
end

---@param name string
---@return string key its name in the store
function Tables:key(name) return self.prefix .. name end

---@param name string
---@return table? frozen the latest version
function Tables:open(name) return store.open(self.prefix .. name) end

---@return string[]
function Tables:names()
	local names = {}
	for _, name in ipairs(store.names()) do
		if name:sub(1, #self.prefix) == self.prefix then names[#names + 1] = name:sub(#self.prefix + 1) end
	end
	return names
end

---@param name string
---@param replaces boolean
---@param make fun(...): table?, skyloom.internal.SharedOrigin?, boolean? as `put` takes them; nil frees the name
---@return boolean published
function Tables:publish(name, replaces, make, ...)
	local bytes = put(self.prefix .. name, replaces, make(...))
	if bytes and bytes >= math.max(WORTH_A_COLLECTION, collectgarbage "count" * 1024 / 16) then collectgarbage() end
	return bytes ~= nil
end

return Tables
