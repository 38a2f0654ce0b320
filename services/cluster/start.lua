-- Joins the cluster before the game starts, if the config asks for one. A node that ran alone by mistake would share
-- its database with nodes that it does not know, so an incomplete config is refused. But a game may have keys of its
-- own, and for `skynet.cluster` the key "cluster" names a file. No error quotes a value, which may hold a password.
local skynet = require "skynet"
local config = require "skyloom.internal.api.config"
local logger = require "skyloom.internal.api.logger"
local node_state = require "skyloom.internal.api.node_state"
local suggest = require "skyloom.internal.kit.suggest"

-- These describe the NATS servers.
local OF_NATS = {
	"cluster_ca", "cluster_certificate", "cluster_credentials", "cluster_key", "cluster_replicas",
	"cluster_trusted_network",
}
-- These may appear in a config that also runs alone.
local OF_NODES = {
	"node", "roles", "singletons", "cluster_lease", "cluster_name", "cluster_timeout", "cluster_unsent_bytes",
}
-- A shorter key may well be one letter from ours on purpose, as "mode" is from "node".
local SHORTEST = 6
local ADVICE = 'set "cluster" to a URL such as nats://127.0.0.1:4222'

---@param keys string[]
---@return string? key the first that the config has
local function first_set(keys)
	for _, key in ipairs(keys) do
		if skynet.getenv(key) then return key end
	end
end

---@param path string
---@return boolean
local function is_file(path)
	local file <close> = io.open(path)
	return file ~= nil and select(2, file:read(0)) == nil
end

local function refuse_misspelt_keys()
	local known = { cluster = true }
	for _, keys in ipairs { OF_NATS, OF_NODES } do
		for _, key in ipairs(keys) do known[key] = true end
	end
	for key in node_state.config_keys():gmatch "%S+" do
		local hint = not known[key] and #key >= SHORTEST and suggest(key, known, 1) or ""
		if hint ~= "" then error(('a cluster has no config key "%s"%s'):format(key, hint), 0) end
	end
end

local function refuse_stray_urls()
	for key in node_state.config_keys():gmatch "%S+" do
		local scheme = (config.peek(key) or ""):match "^%s*(%a+)://"
		local is_near = key:find "^clus" or suggest(key, { cluster = true }, 2) ~= ""
		if scheme == "nats" and (is_near or skynet.getenv "node") or scheme == "tls" and is_near then
			error(('the config key "%s" holds a URL of NATS, which Skyloom reads only from "cluster"'):format(key), 0)
		end
	end
end

---@return boolean is_wanted even if the value is no URL, which the cluster then refuses
local function is_wanted()
	local value = skynet.getenv "cluster"
	if value == "false" or node_state.test_seed() then return false end
	if not value then
		refuse_stray_urls()
		local key = skynet.getenv "node" and first_set(OF_NATS)
		if key then error(('the config has "%s", but no NATS: %s, or to false to run alone'):format(key, ADVICE), 0) end
		return false
	end
	if not value:find "://" and is_file(value) then return false end
	if value:find "[:@]" or value:find "^%d+%.%d+%.%d+%.%d+" then
		refuse_misspelt_keys()
		return true
	end
	local key = first_set(OF_NODES) or first_set(OF_NATS)
	local problem = 'the config key "cluster" is neither a nats:// URL nor a file'
	if key then error(('%s, though "%s" is set: %s, or to false to run alone'):format(problem, key, ADVICE), 0) end
	if value ~= "" then logger.warn(problem .. ", so this node runs alone") end
	return false
end

return function()
	if is_wanted() then skynet.newservice "skyloom.cluster" end
end
