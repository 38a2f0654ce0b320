-- The node's side of `skyloom console`.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"

local MAX_CHOICES = 20

local console = {}

---@param wanted? string the name of a service's file, with or without its arguments
---@return string[] lines, integer? last
local function lua_services(wanted)
	local lines, last = {}, nil
	for address, service in pairs(services.list()) do
		local label = service.label:match "^snlua (.*)"
		if label and (not wanted or label == wanted or label:match "^%S*" == wanted) then
			lines[#lines + 1], last = skynet.address(address) .. "  " .. label, address
		end
	end
	table.sort(lines)
	return lines, last
end

---@return true, string
function console.list() return true, table.concat((lua_services()), "\n") end

---@param arguments { service: string }
---@return true, string prompt, string address
function console.find(arguments)
	local wanted = arguments.service
	local function resolve(name)
		local ok, address = pcall(services.resolve, name)
		return ok and address or nil
	end
	local address = resolve(wanted) or resolve("." .. wanted)
	if not address then
		local choices, last = lua_services(wanted)
		if #choices > 1 then
			local list = table.concat(choices, "\n  ", 1, math.min(#choices, MAX_CHOICES))
			error(('%d services are called "%s". Choose one by its address:\n  %s'):format(#choices, wanted, list), 0)
		end
		address = last or error(('there is no service "%s" (`skyloom console` lists them)'):format(wanted), 0)
	end
	local service = services.list()[address]
	local name = service and service.label:match "^snlua (%S*)"
	return true, name or error(('"%s" is not a Lua service'):format(wanted), 0), skynet.address(address)
end

---@param arguments { service: string, lua: string }
---@return boolean succeeded, string text, "unfinished"?
function console.evaluate(arguments)
	if not services.resolve(arguments.service) then error(("the service %s has ended"):format(arguments.service), 0) end
	local module = "skyloom.internal.operations.control.evaluate"
	return skynet.call(arguments.service, "debug", "SKYLOOM", module, "run", arguments.lua)
end

return console
