-- Finds typos in the config. A misspelt key gets only a warning, since a game has keys of its own. A misspelt
-- `database` is also noted, so that the default file is not opened in place of the database that was meant.
local config = require "skyloom.internal.api.config"
local logger = require "skyloom.internal.api.logger"
local node_state = require "skyloom.internal.api.node_state"
local suggest = require "skyloom.internal.kit.suggest"

local SKYNET_KEYS = [[
	bootstrap certfile cpath daemon harbor keyfile logger logpath logservice lua_cpath lua_path lualoader luaservice
	master preload profile standalone start thread
]]
local KEYS = [[
	admin admin_token cluster cluster_ca cluster_certificate cluster_credentials cluster_key cluster_lease cluster_name
	cluster_replicas cluster_timeout cluster_trusted_network cluster_unsent_bytes control database database_timeout
	handler_timeout late_replies log_file_bytes log_files log_fold log_format log_level node roles room_limit
	shutdown_timeout singletons skynet_cluster_timeout socket_read_bytes socket_thread socket_total_bytes
	socket_unsent_bytes socket_window_bytes ticket_limit tls_ca watch websocket_lenient websocket_message_bytes weights
]]
-- A shorter word is often one letter from a key on purpose, as "mode" is from "node".
local SHORTEST = 6

---@param words string
---@return table<string, true>
local function set_of(words)
	local set = {}
	for word in words:gmatch "%S+" do set[word] = true end
	return set
end

---Refuses `log_format = json`, which assigns an undefined name. Skynet's keys are allowed to do that.
local function check_values()
	local own, unset, at = set_of(KEYS), node_state.config_unset(), 1
	while at <= #unset do
		local key, place
		key, place, at = string.unpack("ss", unset, at)
		if own[key] then error(('%s: "%s" gets no value (put quotes round a word, or write nil)'):format(place, key), 0) end
	end
end

---A config that was written for Skynet sets `harbor`, whose default there needs a master, and none of Skyloom's keys.
---@param keys table<string, true>
---@return boolean
local function is_for_skynet(keys)
	for key in KEYS:gmatch "%S+" do
		-- Skynet has this key too.
		if keys[key] and key ~= "cluster" then return false end
	end
	return keys.harbor == true
end

---Checks the config. The warnings wait until the game has started or failed to, since a key that it reads is its own.
---@return table warnings logs them when it is closed
return function()
	check_values()
	local keys, known, suspects = set_of(node_state.config_keys()), set_of(SKYNET_KEYS .. KEYS), {}
	for key in node_state.config_keys():gmatch "%S+" do
		local hint = not known[key] and #key >= SHORTEST and suggest(key, known, 1) or ""
		local meant = hint:match '"(.*)"'
		if meant and not keys[meant] and not is_for_skynet(keys) then table.insert(suspects, { key = key, hint = hint }) end
		if meant == "database" then node_state.set_misspelt_database_key(key) end
	end
	local function warn()
		for _, each in ipairs(suspects) do
			if not config.was_read(each.key) then
				logger.warn(('Skyloom does not read the config key "%s"%s'):format(each.key, each.hint))
			end
		end
	end
	return setmetatable({}, { __close = warn })
end
