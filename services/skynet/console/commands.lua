-- The commands of the debug console. The module is a function that runs one line, and returns its result or raises.
local memory = require "skynet.memory"
local services = require "skyloom.internal.api.services"
local skynet = require "skynet.manager"

---@type table<string, { usage: string, run: function, takes_text?: boolean }>
local commands = {}

---@param usage string its name and arguments, a colon, and what it does
---@param run function gets the words after the name
local function define(usage, run) commands[usage:match "^%l+"] = { usage = usage, run = run } end

---@param word? string ":0000000a", "a" or ".name"
---@return integer
local function address_of(word)
	if not word then error("this command needs a service's address", 0) end
	local number = word:find "^%x+$" and tonumber(word, 16)
	return services.resolve(number and number | skynet.harbor(skynet.self()) << 24 or word)
		or error(("there is no service %s"):format(word), 0)
end

---@param command string
local function launcher(command, ...) return skynet.call(".launcher", "lua", command, ...) end

---@param service? string
---@param command string
local function ask(service, command, ...) return skynet.call(address_of(service), "debug", command, ...) end

---@param command string
---@return fun(timeout?: string): table
local function query_all(command)
	return function(timeout)
		local hundredths = timeout and (tonumber(timeout) or error(("%s is no number"):format(timeout), 0))
		return launcher(command, hundredths and hundredths <= 0 and 0x7fffffff or hundredths)
	end
end

---@param launch fun(...: string): integer?
---@return function
local function starter(launch)
	return function(name, ...)
		local address = launch(name or error("this command needs a service's name", 0), ...)
		return address and { [skynet.address(address)] = name } or "Exit"
	end
end

---@param word? string
---@return boolean?
local function switch(word) return ({ on = true, ["true"] = true, off = false, ["false"] = false })[word] end

---@param bytes? integer
---@return string?
local function size_text(bytes)
	if not bytes or bytes == 0 then return nil end
	if bytes < 1024 then return tostring(bytes) end
	return bytes < 1024 * 1024 and ("%.1fK"):format(bytes / 1024) or ("%.1fM"):format(bytes / 1024 / 1024)
end

define("help : list the commands", function()
	local usages = {}
	for name, command in pairs(commands) do usages[name] = command.usage end
	return usages
end)

define("list : list the services", function() return launcher "LIST" end)
define("service : list the unique services", function() return skynet.call(".service", "lua", "LIST") end)
define("stat [hundredths] : show each service's load, and wait that long for it", query_all "STAT")
define("mem [hundredths] : show each service's memory", query_all "MEM")
define("gc [hundredths] : collect garbage in each service", query_all "GC")

define("start name ... : start a service", starter(skynet.newservice))
define("log name ... : start a service, and log its messages", starter(function(...)
	return launcher("LOGLAUNCH", "snlua", ...)
end))
define("snax name ... : start a snax service, if a Skynet checkout provides snax", starter(function(...)
	return require("skynet.snax").newservice(...).handle
end))
define("exit address : ask a Lua service to exit", function(service)
	skynet.send(address_of(service), "debug", "EXIT")
end)
define("kill address : end a service", function(service) return launcher("KILL", address_of(service)) end)
define("signal address [n] : interrupt the handler, or with 1 log the memory; a C service gets n", function(service, n)
	services.signal(address_of(service), tonumber(n) or 0)
end)

define("info address ... : show what the service's info_func returns", function(service, ...)
	return ask(service, "INFO", ...)
end)
define("task address : show where each coroutine waits", function(service) return ask(service, "TASK") end)
define("uniqtask address : the same, with equal ones counted", function(service) return ask(service, "UNIQTASK") end)
define("killtask address thread : end a coroutine that task has listed", function(service, thread)
	return ask(service, "KILLTASK", thread or error("killtask needs a coroutine, as task shows it", 0))
end)
define("dbgcmd address command ... : send any debug command", ask)
define("ping address : time an answer, in hundredths of a second", function(service)
	local began = skynet.now()
	ask(service, "PING")
	return skynet.now() - began
end)
define("trace address [protocol] [on|off] : trace the service's requests", function(service, protocol, state)
	if switch(protocol) ~= nil then return ask(service, "TRACELOG", switch(protocol)) end
	ask(service, "TRACELOG", protocol, switch(state))
end)
define("logon address : log the service's messages to a file", function(service)
	services.log_messages(address_of(service), true)
end)
define("logoff address : stop that", function(service) services.log_messages(address_of(service), false) end)

define("inject address file ... : run a Lua file inside the service", function(service, path, ...)
	local file <close> = assert(io.open(path or error("inject needs a file", 0), "rb"))
	local succeeded, output = ask(service, "RUN", assert(file:read "a"), path, ...)
	return succeeded and output or error(output, 0)
end)
define('call address "command", ... : call the service with Lua values', function(text)
	local service, list = text:match "^%s*(%S+)%s+(.+)"
	local values = assert(load("return " .. (list or error("call needs an address and values", 0)), "=call", "t", {}))
	return table.pack(skynet.call(address_of(service), "lua", values()))
end)
commands.call.takes_text = true
define("debug address : not in Skyloom", function()
	error("Skyloom has no stepping debugger: use task, trace and inject", 0)
end)

define("clearcache : have files read again when they are next loaded", function()
	require("skynet.codecache").clear()
end)
define("getenv name : show a config key", function(name) return { [name] = tostring(skynet.getenv(name)) } end)
define("setenv name value : add a config key", skynet.setenv)

define("netstat : list the sockets", function()
	local all = require("skynet.socket").netstat()
	for _, each in ipairs(all) do
		each.address = skynet.address(each.address)
		for _, field in ipairs { "read", "write", "wbuffer" } do each[field] = size_text(each[field]) end
		for _, field in ipairs { "rtime", "wtime" } do
			each[field] = each[field] and ("%.2fs"):format((skynet.now() - each[field]) / 100)
		end
	end
	return all
end)
define("cmem : show the bytes of each service, and of the process", function()
	local sizes = { total = memory.total(), block = memory.block() }
	for address, size in pairs(memory.info()) do sizes[skynet.address(address)] = size end
	return sizes
end)
define("jmem : show the memory of the process", function()
	local lines = {}
	for name, size in pairs(memory.jestat()) do lines[name] = ("%11d  %8.2f Mb"):format(size, size / 1024 / 1024) end
	return lines
end)
define("dumpheap : not in Skyloom", memory.dumpheap)
define("profactive [on|off] : not in Skyloom", function(state)
	memory.profactive(switch(state))
	return "heap profiling is off"
end)

---@param line string
---@return any
return function(line)
	local name, text = line:match "^%s*(%S*)(.*)"
	local command = commands[name] or error("Invalid command, type help for command list", 0)
	if command.takes_text then return command.run(text) end
	local words = {}
	for word in text:gmatch "%S+" do words[#words + 1] = word end
	return (command.run(table.unpack(words)))
end
