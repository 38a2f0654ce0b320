-- One version of a shared table as one service sees it. A small subtable becomes a real table when it is first read.
-- The root and the large subtables are proxies, which fetch one entry at a time.
local store = require "skyloom.internal.skynet.shared.store"

-- Both in bytes of Lua heap, roughly.
local LARGEST_REAL_TABLE = 32 * 1024
local RECENT_READS_KEPT = 1024 * 1024

local ENTRY_WEIGHT = 48
local ROOT = 0

-- The one real key of a proxy. A C module that walks the proxy fails on it, instead of seeing an empty table.
local PROXY_MARK = function() end

-- What `getmetatable` returns, so that a copy which takes over the metatable is an ordinary table.
local SHOWN_METATABLE = {}

---@param key any
local function refuse_write(_, key) error(("cannot set %s in a shared table: change a copy"):format(key), 2) end

local REAL_TABLE = { __newindex = refuse_write, __metatable = SHOWN_METATABLE }

-- A proxy's `__index` is a table of its recent reads, which spares the next read a function call and keeps a row
-- from being collected and made again. All are emptied together when they have grown to the limit.
---@type table<table, true>
local proxy_metatables = setmetatable({}, { __mode = "k" })
local recent_weight = 0

local function forget_recent_reads()
	for metatable in pairs(proxy_metatables) do
		metatable.__index = setmetatable({}, getmetatable(metatable.__index))
	end
	recent_weight = 0
end

---@class skyloom.internal.View
---@field document skyloom.internal.Document
---@field made table<integer, table> the tables that are in use, by id
---@field aliases table<table, integer> more of them, where an update has merged several tables into one
local View = {}
View.__index = View

---@param document skyloom.internal.Document
---@return skyloom.internal.View
function View.new(document)
	local made, aliases = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
	return setmetatable({ document = document, made = made, aliases = aliases }, View)
end

---@param value any
---@return boolean
function View.is_proxy(value) return type(value) == "table" and rawget(value, PROXY_MARK) ~= nil end

---@param value table
---@return boolean
function View.is_shared(value) return getmetatable(value) == SHOWN_METATABLE end

---@private
---@param id integer
---@param proxy table an empty one
---@return table proxy
function View:make_proxy(id, proxy)
	local document, made, fetch_entry = self.document, self.made, store.fetch
	local _, length = store.measure(document, id)

	local function fetch(recent, key)
		local value, weight = fetch_entry(document, id, made, REAL_TABLE, key, LARGEST_REAL_TABLE)
		if not weight then return nil end
		if value == nil then value, weight = self:table(weight) end
		recent[key] = value
		recent_weight = recent_weight + ENTRY_WEIGHT + weight
		if recent_weight >= RECENT_READS_KEPT then forget_recent_reads() end
		return value
	end

	local metatable = {
		__index = setmetatable({}, { __index = fetch }),
		__newindex = refuse_write,
		__len = function() return length end,
		__pairs = function(iterated) return next, iterated, nil end,
		__shared_next = function(iterated, before)
			local key = store.next_key(document, id, before)
			if key == nil then return nil end
			return key, iterated[key]
		end,
		__metatable = SHOWN_METATABLE,
	}
	proxy_metatables[metatable] = true
	return debug.setmetatable(rawset(proxy, PROXY_MARK, true), metatable)
end

---@private
---@param id integer
---@return integer? weight nil if it must be a proxy
function View:real_weight(id)
	local weight = store.measure(self.document, id)
	return id ~= ROOT and weight <= LARGEST_REAL_TABLE and weight or nil
end

---@param id? integer the root, if left out
---@return table, integer weight what it takes in this service, unless it is a proxy
function View:table(id)
	id = id or ROOT
	local weight = self:real_weight(id)
	if weight then return store.copy(self.document, id, self.made, REAL_TABLE), weight end
	self.made[id] = self.made[id] or self:make_proxy(id, {})
	return self.made[id], 0
end

---@return boolean
function View:is_in_use() return next(self.made) ~= nil or next(self.aliases) ~= nil end

---Makes a table show the one with that id in this version.
---@private
---@param held table
---@param id integer
function View:refill(held, id)
	debug.setmetatable(held, nil)
	local is_real = self:real_weight(id) ~= nil
	-- The keys that stay are not removed, because a loop over the table may be suspended in a call.
	for key in next, held do
		local value, inner = store.get(self.document, id, key)
		if not is_real or (value == nil and not inner) then held[key] = nil end
	end
	if is_real then
		store.copy(self.document, id, self.made, REAL_TABLE, held)
	else
		self:make_proxy(id, held)
	end
end

---Takes over the tables that the program has from an older version, and gives them this one's content. A table whose
---path is gone keeps its content.
---@param older skyloom.internal.View
function View:take_over(older)
	local held, moved, old_is_needed = {}, {}, false
	for id, each in pairs(older.made) do held[each] = id end
	for each, id in pairs(older.aliases) do held[each] = id end
	for each, old_id in pairs(held) do
		local id = store.counterpart(older.document, old_id, self.document)
		if not id then
			old_is_needed = old_is_needed or View.is_proxy(each)
		elseif self.made[id] then
			moved[each], self.aliases[each] = id, id
		else
			moved[each], self.made[id] = id, each
		end
	end
	for each, id in pairs(moved) do self:refill(each, id) end
	if old_is_needed then
		for each in pairs(moved) do
			if older.made[held[each]] == each then older.made[held[each]] = nil end
		end
	else
		store.release(older.document)
	end
end

return View
