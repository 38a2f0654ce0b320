-- The node's name and roles, which it has with or without a cluster.
local skynet = require "skynet"

local MAX_NAME = 64

local identity = {}

---@param key string a config key
---@param name string
---@return string name
function identity.check_name(key, name)
	if #name > MAX_NAME or not name:find "^[%w_.-]+$" then
		error(('the config key "%s" takes names of 1 to %d letters, digits, "_", "." and "-", not "%s"')
			:format(key, MAX_NAME, name), 0)
	end
	return name
end

---@param key string a config key that holds names, separated by commas or spaces
---@return string[]
function identity.names_in(key)
	local names = {}
	for name in (skynet.getenv(key) or ""):gmatch "[^%s,]+" do
		names[#names + 1] = name
	end
	return names
end

identity.name = skynet.getenv "node" or "local"

---@type table<string, true>
identity.roles = {}
for _, role in ipairs(identity.names_in "roles") do
	identity.roles[identity.check_name("roles", role)] = true
end

return identity
