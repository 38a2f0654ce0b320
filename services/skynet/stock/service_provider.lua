-- Keeps the names of the services that `skynet.service` starts.
local latch = require "skyloom.internal.kit.latch"
local skynet = require "skynet.manager"

---@type table<string, { address?: integer, problem?: string }> an empty one is starting
local services = {}

---@type table<string, skyloom.Latch> opened when a start has succeeded or failed
local waiting = {}

---@type table<string, function>
local command = {}

---@param name string
---@return integer address
function command.query(name)
	while not (services[name] and next(services[name])) do
		waiting[name] = waiting[name] or latch()
		waiting[name]:await()
	end
	return services[name].address or error(services[name].problem, 0)
end

---@param name string
---@param code string
---@return integer address
function command.launch(name, code, ...)
	if not services[name] or services[name].problem then
		services[name] = {}
		local address
		local started, problem = pcall(function(...)
			address = skynet.newservice("service_cell", name)
			skynet.call(address, "lua", "init", code, ...)
		end, ...)
		if address and not started then skynet.kill(address) end
		services[name] = started and { address = address } or { problem = problem }
		if waiting[name] then waiting[name]:open() end
		waiting[name] = nil
	end
	return command.query(name)
end

---@param name string
---@return integer? address
function command.close(name)
	local address = services[name] and services[name].address
	if address then services[name] = nil end
	return address
end

skynet.start(function()
	skynet.info_func(function()
		local info = {}
		for name, each in pairs(services) do
			info[name] = each.address and skynet.address(each.address) or each.problem or "starting"
		end
		return info
	end)
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(command[name](...)) end)
end)
