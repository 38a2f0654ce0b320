-- Reloads the shared tables that were made from files.
local skynet = require "skynet"
local Tables = require "skyloom.internal.skynet.shared.tables"
local code = require "skyloom.internal.loading.code"
local files = require "skyloom.internal.reload.files"
local logger = require "skyloom.internal.api.logger"
local store = require "skyloom.internal.skynet.shared.store"
local views = require "skyloom.internal.skynet.shared.views"

---@class skyloom.reload.SharedUpdate
---@field key string such as "sharedata:items"
---@field origin skyloom.internal.SharedOrigin
---@field content table

local shared_tables = {}

---@return table<string, skyloom.internal.SharedOrigin> by key
local function origins()
	local all, prefix = {}, Tables.ORIGIN_PREFIX
	for _, name in ipairs(store.names()) do
		if name:sub(1, #prefix) == prefix then all[name:sub(#prefix + 1)] = views.copy(store.open(name)) end
	end
	return all
end

---@return string[]
function shared_tables.paths()
	local paths = {}
	for _, origin in pairs(origins()) do paths[#paths + 1] = origin.path end
	return paths
end

---@param visited table<table, table>
---@return boolean
local function is_same(one, other, visited)
	if type(one) ~= "table" or type(other) ~= "table" then return one == other end
	if visited[one] == other then return true end
	visited[one] = other
	for key, value in pairs(one) do
		if not is_same(value, other[key], visited) then return false end
	end
	for key in pairs(other) do
		if one[key] == nil then return false end
	end
	return true
end

---@param key string
---@param origin skyloom.internal.SharedOrigin
---@param bytecode string
---@return table
local function evaluate(key, origin, bytecode)
	local rehearsal = require("skyloom.internal.reload.rehearsal").new({}, { [origin.path] = bytecode }, {})
	local result, globals = rehearsal:run_data(origin.path, table.pack(skynet.unpack(origin.arguments)))
	if type(result) == "table" then return result end
	if key:find "^sharedata:" and not origin.is_module then return globals end
	error(origin.path .. " no longer returns a table", 0)
end

---@param key string
---@param origin skyloom.internal.SharedOrigin
---@param summary skyloom.reload.Summary
---@return table? content nil if it stays as it is
local function read_again(key, origin, summary)
	local path, name = origin.path, key:match ":(.*)"
	local digest = not origin.is_module and code.digest(Tables.read_file(path)) or nil
	if digest and digest == origin.digest then return nil end
	local bytecode, before = code.compile(path), code.latest(path)
	if origin.is_module and (not before or bytecode == before) then return nil end
	if files.is_empty(path) then error(path .. " is empty", 0) end
	local content = evaluate(key, origin, bytecode)
	if origin.is_module and not is_same(evaluate(key, origin, before --[[@as string]]), store.open(key), {}) then
		summary:add("notes", ("the shared table %q stays as it is: it holds more than what %s gives"):format(name, path))
		return nil
	end
	local ok, failure = pcall(store.check, key, origin.is_module, content)
	if not ok then error(("%s: %s"):format(path, failure), 0) end
	origin.digest, summary.paths[path] = digest, true
	summary:add("changes", ("the shared table %q has changed"):format(name))
	return content
end

---Reads the files that have changed, and publishes nothing.
---@param only? table<string, true>
---@param summary skyloom.reload.Summary
---@return skyloom.reload.SharedUpdate[]
function shared_tables.prepare(only, summary)
	local updates = {}
	for key, origin in pairs(origins()) do
		if not only or only[origin.path] then
			local ok, content = pcall(read_again, key, origin, summary)
			if not code.stamp(origin.path) then
				summary:add("notes", origin.path .. " is gone, and its shared table stays in use")
			elseif not ok then
				summary:add("refusals", logger.describe(content))
			elseif content then
				updates[#updates + 1] = { key = key, origin = origin, content = content }
			end
		end
	end
	return updates
end

---Readers of `sharedata` and `datasheet` see new content by themselves. Those of `sharetable` must be told.
---@param updates skyloom.reload.SharedUpdate[]
---@return string[] names, table<integer, true> readers
function shared_tables.publish(updates)
	local names, readers = {}, {}
	for _, update in ipairs(updates) do
		store.publish(update.key, true, update.origin.is_module, update.content)
		store.publish(Tables.ORIGIN_PREFIX .. update.key, true, true, update.origin)
		names[#names + 1] = update.key:match "^sharetable:(.*)"
	end
	for _, row in ipairs(#names > 0 and code.outdated { [code.find_module("skynet.sharetable", "")] = "" } or {}) do
		readers[row[1]] = true
	end
	return names, readers
end

return shared_tables
