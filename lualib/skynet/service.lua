-- Named services whose code is a function.
local skynet = require "skynet.manager"

local service = {}

---@type table<string, integer>
local known = {}

---@param command string
local function ask(command, ...) return skynet.call(skynet.uniqueservice "service_provider", "lua", command, ...) end

---Starts the service unless it exists. `main` runs as its file would, so it cannot use outer locals.
---@param name string
---@param main function
---@return integer address
function service.new(name, main, ...)
	for index = 1, debug.getinfo(main, "u").nups do
		local outer = debug.getupvalue(main, index)
		if outer ~= "_ENV" then
			error(('the function of the service "%s" cannot use the outer local "%s"'):format(name, outer), 2)
		end
	end
	known[name] = ask("launch", name, string.dump(main), ...)
	return known[name]
end

---Waits until the service has started.
---@param name string
---@return integer address
function service.query(name)
	known[name] = known[name] or ask("query", name)
	return known[name]
end

---Ends the service, and frees its name.
---@param name string
---@return boolean existed
function service.close(name)
	known[name] = nil
	local address = ask("close", name)
	if address then skynet.kill(address) end
	return address ~= nil
end

return service
