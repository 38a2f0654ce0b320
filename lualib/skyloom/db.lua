-- The node's database. Each function waits for its answer, and raises if the operation failed. A write returns once
-- it would survive a power cut. One service's operations take effect in the order that it starts them.
local storage = require "skyloom.internal.storage"
local values = require "skyloom.internal.values"

local db = {}

---@alias skyloom.SqlValue nil|boolean|integer|number|string

---@param operation string
---@param subject any a key or SQL
---@return any
local function run(operation, subject, ...)
	if type(subject) ~= "string" then
		error(("db.%s takes a string first, not a %s"):format(operation, type(subject)), 3)
	end
	local ok, result = storage.try(operation, subject, ...)
	if not ok then error(("db.%s failed: %s"):format(operation, result), 3) end
	return result
end

---@param key string
---@return any value nil if there is none
function db.get(key)
	local bytes = run("get", key)
	return bytes and values.decode(bytes)
end

---@param key string
---@param value any nil removes the key
function db.set(key, value)
	if value == nil then
		run("set", key)
	else
		run("set", key, values.encode("value", value))
	end
end

---Runs one SQL statement, and gives its rows. A column that is NULL is missing from its row.
---@param sql string with a `?` for each parameter
---@param ... skyloom.SqlValue
---@return table<string, integer|number|string>[] rows marked as an array
function db.query(sql, ...)
	return values.mark(run("query", sql, ...))
end

---Runs one SQL statement.
---@param sql string with a `?` for each parameter
---@param ... skyloom.SqlValue
---@return integer changed the number of rows that it inserted, updated or deleted
function db.execute(sql, ...)
	return (run("execute", sql, ...))
end

return db
