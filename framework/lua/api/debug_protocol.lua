-- The "debug" protocol, which every Lua service answers.
local skynet = require "skynet"

-- Programs that reload their code empty `package.loaded`, and what this module holds must outlast that.
local registered = skynet._proto.debug
if registered.module then return registered.module end

local protocol = {}

---@type function?
local describe

-- The services that wait to hear of this service's end.
---@type { holder: any, request: userdata }[]
local links = {}

-- The dispatch function replies with what these return.
---@type table<string, function>
local queries = {}

-- These send their own replies. Programs add to them through `skynet.debug`.
---@type table<string, function>
protocol.commands = {}

function queries.PING() end

function queries.MEM()
	return collectgarbage "count"
end

function queries.STAT()
	return { task = skynet.task(), mqlen = skynet.mqlen(), cpu = skynet.stat "cpu", message = skynet.stat "message" }
end

function queries.GC()
	local before, began = collectgarbage "count", skynet.hpc()
	collectgarbage()
	local seconds = (skynet.hpc() - began) / 1e9
	skynet.error(("GC %.2f Kb -> %.2f Kb, cost %.2f sec"):format(before, collectgarbage "count", seconds))
end

function queries.INFO(...)
	if describe then return describe(...) end
	return nil
end

---@param which? integer|"init"
function queries.TASK(which)
	if which then return skynet.task(which) end
	local all = {}
	skynet.task(all)
	return all
end

function queries.UNIQTASK()
	return skynet.uniqtask()
end

function queries.WAITING()
	return require "skyloom.internal.api.waiting"()
end

---@param pattern string
function queries.KILLTASK(pattern)
	local killed = skynet.killthread(pattern)
	skynet.error(killed and ("Kill %s"):format(killed) or ("Kill %s : Not found"):format(pattern))
	if not killed then return "Not found" end
end

---@param name string
function queries.SUPPORT(name)
	return skynet.dispatch(name) ~= nil
end

---@param name string|boolean|nil a protocol; if it is left out, "lua"
---@param on? boolean
function queries.TRACELOG(name, on)
	if type(name) ~= "string" then return queries.TRACELOG("lua", name) end
	skynet.traceproto(name, on)
	skynet.error(("Turn trace log %s for %s"):format(on, name))
end

---@param service skynet.Address
function queries.TERM(service)
	skynet.term(service)
end

function queries.RUN(...)
	return require "skyloom.internal.api.inject"(...)
end

function queries.EXIT()
	skynet.exit()
end

function protocol.commands.LINK()
	-- A link whose holder has ended is dropped when the list has doubled, so they do not pile up.
	if #links & (#links - 1) == 0 then
		local kept = {}
		for _, link in ipairs(links) do
			if require("skyloom.internal.api.services").resolve(link.holder) then kept[#kept + 1] = link end
		end
		links = kept
	end
	local _, holder = skynet.context()
	links[#links + 1] = { holder = holder, request = require("skyloom.internal.api.requests").hold_to_the_end() }
end

---@type table<string, table<string, function>> kept here, since a reload unloads its modules
local extensions = {}

---Runs a function of one of Skyloom's modules in this service. Reloads and the console work through this.
---@param module string
---@param name string
function queries.SKYLOOM(module, name, ...)
	extensions[module] = extensions[module] or require(module)
	return extensions[module][name](...)
end

---@param command string
function protocol.dispatch(_, _, command, ...)
	if queries[command] then return skynet.retpack(queries[command](...)) end
	local run = protocol.commands[command] or error(("there is no debug command %s"):format(command), 0)
	return run(...)
end

---@param callback function answers the command INFO
function protocol.info_func(callback)
	describe = callback
end

-- Last, since a load that runs out of memory is tried again.
registered.module = protocol
return protocol
