-- "DATACENTER": keeps the tree of `skynet.datacenter`.
local dispatch = require "skyloom.internal.kit.dispatch"
local skynet = require "skynet"

local root = {}

---A tree of the paths that are waited for.
---@class skyloom.internal.Awaited
---@field below table<any, skyloom.internal.Awaited>
---@field [integer] function a response function for each waiter on exactly this path

---@type skyloom.internal.Awaited
local awaited = { below = {} }

---@param path any[]
---@return any
local function find(path)
	local value = root
	for _, key in ipairs(path) do
		if type(value) ~= "table" then return nil end
		value = value[key]
	end
	return value
end

---Answers the waiters in the branch `key` whose path has a value now. Past the end of `path`, it looks at every branch.
---@param parent skyloom.internal.Awaited
---@param key any
---@param value any what the branch holds
---@param path any[] the keys that were set
---@param depth integer
local function answer(parent, key, value, path, depth)
	local branch = parent.below[key]
	if not branch or value == nil then return end
	for index, respond in ipairs(branch) do
		respond(true, value)
		branch[index] = nil
	end
	if type(value) == "table" then
		for inner in pairs(path[depth] == nil and branch.below or { [path[depth]] = true }) do
			answer(branch, inner, value[inner], path, depth + 1)
		end
	end
	if not next(branch.below) then parent.below[key] = nil end
end

---@type table<string, function>
local command = {}

function command.QUERY(...) return find { ... } end

function command.UPDATE(...)
	local path, count, holder = { ... }, math.max(select("#", ...), 2), root
	if path[1] == nil then error("datacenter.set needs a key", 0) end
	local value = path[count]
	path[count] = nil
	for index = 1, count - 2 do
		local key = path[index]
		if holder[key] == nil then holder[key] = {} end
		holder = holder[key]
		if type(holder) ~= "table" then error(("the key %s holds a %s, not a table"):format(key, type(holder)), 0) end
	end
	local old = holder[path[count - 1]]
	holder[path[count - 1]] = value
	answer(awaited, path[1], root[path[1]], path, 2)
	return old
end

function command.WAIT(...)
	local value, branch = find { ... }, awaited
	if value ~= nil then return value end
	for _, key in ipairs { ... } do
		branch.below[key] = branch.below[key] or { below = {} }
		branch = branch.below[key]
	end
	table.insert(branch, skynet.response())
end

skynet.start(function()
	dispatch(function(name) return command[name] or error(("the datacenter has no command %s"):format(name), 0) end)
end)
