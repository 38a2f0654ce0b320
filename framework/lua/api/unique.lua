-- `skynet.uniqueservice` and `skynet.queryservice`. The service ".service" knows the addresses.
local skynet = require "skynet"

-- An answer never changes, so each is asked for once.
---@type table<string, integer>
local known = {}

---@param command string
---@param name string|true `true` is followed by the name, and means the cluster-wide instance
---@return integer
local function ask(command, name, ...)
	if name == true then return ask(command, "@" .. ..., select(2, ...)) end
	if type(name) ~= "string" then error(("a service's name must be a string, not %s"):format(name), 2) end
	known[name] = known[name] or assert(skynet.call(".service", "lua", command, name, ...))
	return known[name]
end

return {
	---For the case of a test, which outlives the services when it restarts the game.
	forget = function() known = {} end,
	uniqueservice = function(...) return ask("LAUNCH", ...) end,
	queryservice = function(...) return ask("QUERY", ...) end,
}
