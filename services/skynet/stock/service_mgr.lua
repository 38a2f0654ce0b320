-- ".service": keeps the one instance of each name that `skynet.uniqueservice` starts.
-- A name that starts with "@" belongs to the global instance, which is separate from the local one.
local skynet = require "skynet.manager"
local dispatch = require "skyloom.internal.kit.dispatch"
local singleton = require "skyloom.internal.kit.singleton"

---@class skyloom.internal.Unique
---@field address? integer
---@field is_starting? boolean
---@field waiting function[] a response function for each caller that asked before it had started

---@type table<string, skyloom.internal.Unique>
local uniques = {}

---@type table<string, function>
local command = {}

---All services of Skynet's snax, which a checkout may provide, are "snaxd". Their first argument tells them apart.
---@param name string
---@param first_argument? string
---@return string
local function key_of(name, first_argument)
	return name:find "^@?snaxd$" and ("%s.%s"):format(name, first_argument) or name
end

---@param name string
---@return integer? address
local function start(name, ...)
	if name == "snaxd" then return require("skynet.snax").rawnewservice(...) end
	local start_singleton = singleton.starter(name)
	if start_singleton then return start_singleton(...) end
	return skynet.newservice(name, ...)
end

---@param name string
---@return integer? address nil if the reply is put off until the service has started
function command.QUERY(name, ...)
	name = key_of(name, ...)
	uniques[name] = uniques[name] or { waiting = {} }
	local unique = uniques[name]
	if unique.address then return unique.address end
	table.insert(unique.waiting, skynet.response())
end

---@param name string
function command.LAUNCH(name, ...)
	local running = command.QUERY(name, ...)
	local unique = uniques[key_of(name, ...)]
	if running or unique.is_starting then return running end
	unique.is_starting = true
	local started, result = pcall(start, name:gsub("^@", ""), ...)
	local address = started and result or nil
	-- A failure is not remembered: what caused it may pass.
	uniques[key_of(name, ...)] = address and { address = address, waiting = {} }
	local problem = not address and (result or name .. " exited while it was starting") or nil
	for _, respond in ipairs(unique.waiting) do respond(true, address, problem) end
end

---@param name string
function command.GLAUNCH(name, ...)
	return command.LAUNCH("@" .. name, ...)
end

---@param name string
function command.GQUERY(name, ...)
	return command.QUERY("@" .. name, ...)
end

function command.LIST()
	local list = {}
	for name, unique in pairs(uniques) do
		list[name] = unique.address and skynet.address(unique.address)
			or ("%s; %d waiting"):format(unique.is_starting and "starting" or "not started", #unique.waiting)
	end
	return list
end

skynet.start(function()
	dispatch(function(name) return command[name] or error((".service has no command %s"):format(name), 0) end)
	skynet.register ".service"
	skynet.register "SERVICE"
end)
