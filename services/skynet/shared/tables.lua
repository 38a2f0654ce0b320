-- What `sharetable`, `sharedata` and `datasheet` have in common. Each has its own names in the one store.
local skynet = require "skynet"
local code = require "skyloom.internal.loading.code"
local store = require "skyloom.internal.skynet.shared.store"
local View = require "skyloom.internal.skynet.shared.view"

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
---@field private follows boolean readers get each update without asking
---@field private views table<any, skyloom.internal.View> the latest version that this service has asked for
---@field private roots table<any, table>
---@field private followed table<any, true> a coroutine waits for the next update
---@field private older table<any, skyloom.internal.View[]> the versions before it that may still be in use
local Tables = { ORIGIN_PREFIX = "origin:" }
Tables.__index = Tables

---@param kind string
---@param follows boolean
---@return skyloom.internal.SharedTables
function Tables.new(kind, follows)
	local tables = { prefix = kind .. ":", follows = follows, views = {}, roots = {}, followed = {}, older = {} }
	return setmetatable(tables, Tables)
end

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
	if source:sub(1, 1) ~= "@" then return assert(load(source, "=" .. name, "bt", globals))(...), nil, globals end
	local path = source:sub(2)
	local text = Tables.read_file(path)
	local can_pack, arguments = pcall(skynet.packstring, ...)
	local origin = can_pack and { path = path, arguments = arguments, digest = code.digest(text) }
	return assert(load(text, source, "bt", globals))(...), origin or nil, globals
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
---@return boolean published
local function put(key, replaces, content, origin)
	if not store.publish(key, replaces, content) then return false end
	return store.publish(Tables.ORIGIN_PREFIX .. key, true, origin or module_origin(content))
end

---@param name string
---@return skyloom.internal.Document?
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
---@param make fun(...): table?, skyloom.internal.SharedOrigin? nil frees the name
---@return boolean published
function Tables:publish(name, replaces, make, ...)
	if not put(self.prefix .. name, replaces, make(...)) then return false end
	if self.follows then self:update(name) end
	local document = self:open(name)
	if document then
		local weight = store.measure(document, 0)
		store.release(document)
		if weight >= math.max(WORTH_A_COLLECTION, collectgarbage "count" * 1024 / 16) then collectgarbage() end
	end
	return true
end

---Makes the latest version the one that `query` returns. The tables of earlier ones do not change.
---@private
---@param name string
function Tables:advance(name)
	local view = self.views[name]
	if view and store.is_current(self.prefix .. name, view.document) then return end
	local document, older = self:open(name), { view }
	for _, each in ipairs(self.older[name] or {}) do
		if each:is_in_use() then older[#older + 1] = each else store.release(each.document) end
	end
	self.views[name], self.older[name], self.roots[name] = document and View.new(document), document and older, nil
end

---Updates in place all the tables that this service holds from `name`.
---@param name string
function Tables:update(name)
	if not self.views[name] then return end
	self:advance(name)
	for _, older in ipairs(self.older[name] or {}) do self.views[name]:take_over(older) end
	self.older[name] = nil
end

---@private
---@param name string
function Tables:follow(name)
	local view = self.views[name]
	while view do
		store.await_change(self.prefix .. name, view.document)
		self:update(name)
		view = self.views[name]
	end
	self.followed[name] = nil
end

---@param name string
---@return table? root nil if the name holds nothing
function Tables:query(name)
	if not (self.follows and self.views[name]) then self:advance(name) end
	if not self.views[name] then return nil end
	if self.follows and not self.followed[name] then
		self.followed[name] = true
		skynet.fork(self.follow, self, name)
	end
	self.roots[name] = self.roots[name] or self.views[name]:table()
	return self.roots[name]
end

return Tables
