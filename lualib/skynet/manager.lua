-- Adds to `skynet` the functions that name, launch and end services, and those that intercept its messages.

---@class skynet
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local requests = require "skyloom.internal.api.requests"
local services = require "skyloom.internal.api.services"

---Starts a service without waiting for it, as in `skynet.launch("snlua", "name", "argument")`.
---@param ... string|number
---@return integer? address nil, with a line in the log, if there is no such kind of service or its C `init` fails
function skynet.launch(...)
	local kind, space, arguments = table.concat({ ... }, " "):match "^%s*(%S*)(%s*)(.*)$"
	local ok, result = pcall(services.launch, kind, space ~= "" and arguments or nil)
	if ok then return result end
	logger.error(result)
end

---Ends a service. The requests that it has not answered fail.
---@param service skynet.Address
function skynet.kill(service)
	services.kill(service)
end

---Shuts the node down as SIGTERM does, and returns. With no players, hooks or database to wait for, it ends at once.
function skynet.abort()
	services.shut_down()
end

---Gives a service a name, which it keeps until it ends. Messages to a name that starts with a dot fail while nobody
---has it; those to any other name wait for its first owner, and fail between owners.
---@param name string
---@param service? skynet.Address this one, if left out
function skynet.name(name, service)
	if name:sub(1, 1) == ":" or tonumber(name) then error(("the name %q would be read as an address"):format(name), 2) end
	local address = services.resolve(service or skynet.self())
	if address and not services.add_name(name, address) and services.resolve(name) ~= address then
		logger.warn(("the name %q is taken, and stays with %s"):format(name, skynet.address(services.resolve(name))))
	end
end

---Gives this service a name.
---@param name string
function skynet.register(name)
	skynet.name(name)
end

---As `skynet.start`, for a service that passes payloads on. A message whose type is in `types` is dispatched as the
---type that it maps to, and its payload belongs to the handler, which must send it or trash it.
---@param types table<integer, integer>
---@param start fun()
function skynet.forward_type(types, start)
	local dispatch = skynet.dispatch_message
	skynet.start(start)
	requests.set_callback(function(type, message, size, session, source)
		dispatch(types[type] or type, message, size, session, source)
		if not types[type] then skynet.trash(message, size) end
	end, true)
end

---As `skynet.start`. Each message goes through `filter`, and what that returns is dispatched.
---@param filter fun(type: integer, message: lightuserdata, size: integer, session: integer, source: integer): ...
---@param start fun()
function skynet.filter(filter, start)
	local dispatch = skynet.dispatch_message
	skynet.start(start)
	requests.set_callback(function(...) dispatch(filter(...)) end)
end

---Notifies the unique service `name` of each service that ends, by an empty "client" message from that address.
---@param name string
---@param is_started_elsewhere? boolean wait for the service, and do not start it
---@return integer address
function skynet.monitor(name, is_started_elsewhere)
	local monitor = (is_started_elsewhere and skynet.queryservice or skynet.uniqueservice)(true, name)
	services.set_exit_monitor(monitor)
	return monitor
end

return skynet
