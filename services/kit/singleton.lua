-- Services of which a cluster runs one copy, and which may therefore be unreachable.
local skynet = require "skynet"
local failures = require "skyloom.internal.kit.call_failures"
local plug_in = require "skyloom.internal.kit.plug_in"
local refusal = require "skyloom.internal.kit.refusal"

local singleton = {}

---@param name string a service's
---@return (fun(...: any): integer)? start finds or starts the cluster's one copy; nil if the service is no singleton
function singleton.starter(name) return plug_in("singletons", {})[name] end

---Returns a function that calls the service's `run` and returns the reply. With no reply, it raises the
---refusal `unavailable`, or `unconfirmed` for a change that may have been made.
---@param name string the service's
---@param subject string what a player would call it
---@param changes table<string, true> the commands that are not safe to repeat
---@return fun(command: string, ...: any): boolean, any
function singleton.caller(name, subject, changes)
	return function(command, ...)
		local answered, ok, result = pcall(skynet.call, skynet.uniqueservice(name), "lua", "run", command, ...)
		if answered then return ok, result end
		local did_not_run = failures.did_not_run(ok)
		if did_not_run == nil then error(ok, 0) end
		if did_not_run or not changes[command] then refusal.raise("unavailable", subject .. " cannot be reached now") end
		return refusal.raise("unconfirmed", subject .. " has not answered, and may have made the change")
	end
end

return singleton
