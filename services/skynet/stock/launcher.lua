-- ".launcher": lists and examines the node's services for admin tools. Starting a service does not pass through here.
local skynet = require "skynet.manager"
local dispatch = require "skyloom.internal.kit.dispatch"
local services = require "skyloom.internal.api.services"

local DEFAULT_TIMEOUT = 300

---@type table<string, function>
local command = {}

---Games call every service that is listed. So the list has only Lua services, and not those that Skynet starts before
---its launcher: the log service, the launcher itself, and the bootstrap, which ends just as the game has started.
---@return table<integer, skyloom.internal.ServiceFigures>
local function listed()
	local all, bootstrap, logger = services.list(), skynet.getenv "bootstrap", services.resolve ".logger"
	for address, service in pairs(all) do
		local is_early = address == logger or address == skynet.self() or service.label == bootstrap
		if is_early or not service.label:find "^snlua " then all[address] = nil end
	end
	return all
end

---Asks each listed service. For one that is stuck or has just ended, `show` gets no answer.
---@param question string
---@param timeout? number hundredths of a second
---@param show fun(service: skyloom.internal.ServiceFigures, answer: any): any
---@return table<string, any>
local function query_all(question, timeout, show)
	local all, requests, answers, report = listed(), skynet.request(), {}, {}
	for address in pairs(all) do requests:add { address, "debug", question } end
	for request, answer in requests:select(timeout or DEFAULT_TIMEOUT) do
		answers[request[1]] = answer and answer[1]
	end
	for address, service in pairs(all) do report[skynet.address(address)] = show(service, answers[address]) end
	return report
end

function command.LIST()
	local list = {}
	for address, service in pairs(listed()) do list[skynet.address(address)] = service.label end
	return list
end

---@param timeout? number
function command.STAT(timeout)
	return query_all("STAT", timeout, function(service, answer)
		return answer or { task = 0, mqlen = service.mailbox, cpu = service.cpu, message = service.messages }
	end)
end

---@param timeout? number
function command.MEM(timeout)
	return query_all("MEM", timeout, function(service, kilobytes)
		return ("%.2f Kb (%s)"):format(kilobytes or service.memory / 1024, service.label)
	end)
end

---@param timeout? number
function command.GC(timeout)
	query_all("GC", timeout, function() end)
	return command.MEM(timeout)
end

---@param service skynet.Address
function command.KILL(service)
	local address = services.resolve(service)
	local killed = services.list()[address]
	skynet.kill(service)
	return { [skynet.address(address or service)] = killed and killed.label or "nil" }
end

---@param kind string
function command.LAUNCH(kind, ...)
	return services.launch_and_wait(kind, table.concat({ ... }, " "), false)
end

---@param kind string
function command.LOGLAUNCH(kind, ...)
	return services.launch_and_wait(kind, table.concat({ ... }, " "), true)
end

-- Some programs report these by hand; the node knows already.
for _, name in ipairs { "LAUNCHOK", "ERROR", "REMOVE", "QUERY" } do command[name] = function() end end

-- A C service reports the same in a text.
skynet.register_protocol { name = "text", id = skynet.PTYPE_TEXT, unpack = function() end, dispatch = function() end }

skynet.start(function()
	dispatch(function(name) return command[name:upper()] or error(("the launcher has no command %s"):format(name), 0) end)
	skynet.register ".launcher"
end)
