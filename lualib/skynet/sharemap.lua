-- A record that one service edits and others follow. It travels through `skynet.stm`, encoded by a checkout's sproto.
local stm = require "skynet.stm"

-- Games share this slot of `sprotoloader`: some fill it themselves, and never call `register`.
local SCHEMA_SLOT = 0
local NO_SPROTO = "skynet.sharemap needs sproto: put the lualib/ and luaclib/ of a built Skynet checkout on "
	.. '"lua_path" and "lua_cpath", or use skynet.stm with skynet.pack (%s)'

local sharemap = {}

---The record's fields are read, and for a writer set, on this table. Games also read `__data`, to iterate.
---@class skynet.sharemap.Map
---@field package __typename string
---@field package __data table
---@field package __obj function the stm writer or reader
---@field [any] any

---@return table
local function sproto_loader()
	local found, loader = pcall(require, "sprotoloader")
	if not found then error(NO_SPROTO:format(loader), 0) end
	return loader
end

---@type table?
local loaded_schema

---@return table
local function schema()
	if loaded_schema then return loaded_schema end
	local found, result = pcall(sproto_loader().load, SCHEMA_SLOT)
	if not found then error(("call sharemap.register first (%s)"):format(result), 0) end
	loaded_schema = result
	return result
end

---Loads the types for the whole node.
---@param path string a file in sproto's language
function sharemap.register(path)
	sproto_loader().register(path, SCHEMA_SLOT)
end

---Publishes the writer's fields as they are now.
---@param writer skynet.sharemap.Map
function sharemap.commit(writer)
	writer.__obj(schema():encode(writer.__typename, writer.__data))
end

---@param writer skynet.sharemap.Map
---@return lightuserdata handle for `sharemap.reader`, in any service
function sharemap.copy(writer)
	return stm.copy(writer.__obj)
end

---@param type_name string
---@param fields? table becomes the record, and is not copied
---@return skynet.sharemap.Map
function sharemap.writer(type_name, fields)
	fields = fields or {}
	local writer = { __typename = type_name, __data = fields, commit = sharemap.commit, copy = sharemap.copy }
	writer.__obj = stm.new(schema():encode(type_name, fields))
	return setmetatable(writer, { __index = fields, __newindex = fields })
end

---@param pointer lightuserdata
---@param size integer
---@param reader skynet.sharemap.Map
---@return table fields
local function refill(pointer, size, reader)
	local fields = reader.__data
	for key in next, fields do fields[key] = nil end
	return schema():decode(reader.__typename, pointer, size, fields)
end

---Takes the latest commit, if there is a new one.
---@param reader skynet.sharemap.Map
---@return boolean is_new
---@return table? fields
function sharemap.update(reader)
	return reader.__obj(refill, reader)
end

---@param key any
local function refuse_write(_, key)
	error(("cannot set %s in a sharemap's reader: set it in the writer, and commit"):format(key), 2)
end

---@param type_name string
---@param handle lightuserdata from `writer:copy()`
---@return skynet.sharemap.Map
function sharemap.reader(type_name, handle)
	local reader = { __typename = type_name, __data = {}, __obj = stm.newcopy(handle), update = sharemap.update }
	reader:update()
	return setmetatable(reader, { __index = reader.__data, __newindex = refuse_write })
end

return sharemap
