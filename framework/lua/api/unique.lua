-- `skynet.uniqueservice` and `skynet.queryservice`. The service ".service" knows the addresses.
local skynet = require "skynet"
local observer = require "skyloom.internal.api.observer"

-- An answer never changes, so each is asked for once.
---@type table<string, integer>
local known = {}

---@param command string
---@param name string|true `true` is followed by the name, and means the cluster-wide instance
---@return integer
local function ask(command, name, ...)
	if name == true then return ask(command, "@" .. ..., select(2, ...)) end
	if type(name) ~= "string" then error(("a service's name must be a string, not %s"):format(name), 2) end
	if known[name] then return known[name] end
	-- For a unit this is a wait, and delivers nothing.
	observer.note_wait()
	local was_observed = observer.observe(false)
	local _ <close> = setmetatable({}, { __close = function() observer.observe(was_observed) end })
	known[name] = assert(skynet.call(".service", "lua", command, name, ...))
	return known[name]
end

return {
	---For the case of a test, which outlives the services when it restarts the game.
	forget = function() known = {} end,
	uniqueservice = function(...) return ask("LAUNCH", ...) end,
	queryservice = function(...) return ask("QUERY", ...) end,
}
