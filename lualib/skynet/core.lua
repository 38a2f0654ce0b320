-- The functions beneath `skynet`, for the few programs that use them directly.
local skynet = require "skynet.manager"
local requests = require "skyloom.internal.api.requests"
local services = require "skyloom.internal.api.services"

local core = {
	redirect = requests.redirect,
	callback = requests.set_callback,
	trace = skynet.tracelog,
	genid = skynet.genid,
	error = skynet.error,
	tostring = skynet.tostring,
	harbor = skynet.harbor,
	pack = skynet.pack,
	unpack = skynet.unpack,
	packstring = skynet.packstring,
	trash = skynet.trash,
	now = skynet.now,
	hpc = skynet.hpc,
}

---@param address skynet.Address
---@param type integer
---@param session? integer nil makes a new one
---@return integer? session
function core.send(address, type, session, ...)
	return requests.redirect(address, 0, type, session, ...)
end

---@param address? integer
---@return string?
local function as_text(address)
	return address and skynet.address(address)
end

---@param text string
---@return string first, string rest
local function split(text)
	return text:match "^%s*(%S*)%s*(.*)$"
end

---@type table<string, fun(argument: string): any>
local commands = {
	ABORT = skynet.abort,
	EXIT = function() skynet.kill(skynet.self()) end,
	GETENV = skynet.getenv,
	KILL = skynet.kill,
	LAUNCH = function(line) return as_text(skynet.launch(line)) end,
	LOGOFF = function(service) services.log_messages(services.resolve(service) or 0, false) end,
	LOGON = function(service) services.log_messages(services.resolve(service) or 0, true) end,
	MONITOR = function(service) services.set_exit_monitor(services.resolve(service) or 0) end,
	NAME = function(line) skynet.name(split(line)) end,
	QUERY = function(name) return as_text(skynet.localname(name)) end,
	REG = function(name) return name == "" and as_text(skynet.self()) or skynet.register(name) end,
	SETENV = function(line) skynet.setenv(split(line)) end,
	SIGNAL = function(line)
		local service, number = split(line)
		services.signal(services.resolve(service) or 0, tonumber(number) or 0)
	end,
	STARTTIME = skynet.starttime,
	STAT = skynet.stat,
}

---@param name string
---@param argument? string|number
---@return string?
function core.command(name, argument)
	local run = commands[name] or error(("skynet.core has no command %s here: use the module skynet"):format(name), 2)
	local result = run(tostring(argument or ""))
	return result and tostring(result)
end

---@return number?
function core.intcommand(...)
	return tonumber((core.command(...)))
end

---@return integer?
function core.addresscommand(...)
	local text = core.command(...)
	return text and tonumber(text:sub(2), 16)
end

return core
