-- Opens the ports for clients, and reaches players from any service.
local skynet = require "skynet"
local check_options = require "skyloom.internal.kit.options"
local expect = require "skyloom.internal.kit.expect"
local groups = require "skyloom.internal.gateway.groups"
local logins = require "skyloom.internal.gateway.logins"
local router = require "skyloom.internal.gateway.router"
local units = require "skyloom.internal.kit.units"

local gateway = {}

---@class skyloom.GatewayOptions
---@field agent string the service that calls `agent.start`
---@field listen string|string[] such as "wss://0.0.0.0:8080" and "tcp://0.0.0.0:8081"
---@field static? string a folder, relative to the config's, that is served over HTTP on the WebSocket ports
---@field agents? integer how many agent services share the players; one for each worker by default
---@field grace? number the seconds for which a login outlives its connection; 30 by default
---@field certificate? string a PEM file for wss:// and tls://, relative to the config's folder
---@field key? string the PEM file of its private key
---@field trusted_proxies? string[] the addresses and ranges that are trusted to name their client
---@field proxy_protocol? boolean their connections start with a PROXY header
---@field origins? string[] the web pages that may connect, such as "https://example.com"; any by default
---@field limits? table<string, number> changes to the defaults, for the whole gateway

local OPTIONS = {
	agent = "string",
	listen = "string or table",
	static = "string",
	agents = "number",
	grace = "number",
	certificate = "string",
	key = "string",
	trusted_proxies = "table",
	proxy_protocol = "boolean",
	origins = "table",
	limits = "table",
}

---@return boolean ok, any result
local function call(...) return skynet.call(skynet.uniqueservice "skyloom.gateway", "lua", "run", ...) end

---@param command string
---@return any
local function ask(command, ...)
	-- A last word to a player who is being kicked must not come after the kick.
	local unit = units.current()
	if unit then unit:flush_pushes() end
	local ok, result = units.act(call, command, ...)
	if not ok then error(result, 3) end
	return result
end

---Opens the database, starts the agents and listens. Raises, with no port left open, if any of that fails.
---@param options skyloom.GatewayOptions
---@return string[] urls what it listens on, with the ports that the system chose for port 0
function gateway.open(options)
	check_options("gateway.open", options, OPTIONS)
	return (ask("open", options))
end

---Sends a push to a player's client; from a player's handler, once that is stored. It never yields. Raises if JSON
---cannot hold `data`.
---@param player integer
---@param name string
---@param data any
---@return boolean logged_in
function gateway.push(player, name, data)
	local unit = units.current()
	if not unit then return router.push(player, name, router.filter(data, player)) end
	local is_online = router.is_online(player) ~= nil
	unit:defer(router.send_push, player, logins.encode_push(name, data))
	return is_online
end

---The IP address of a player's client; nil while it has no connection to this node. It never yields.
---@type fun(player: integer): string?
gateway.address = logins.address_of

---Adds a player to a group, until it leaves or logs out. It never yields.
---@param player integer
---@param group string
---@return boolean logged_in
function gateway.join(player, group) return units.look_up(router.join, player, group) end

---@param player integer
---@param group string
function gateway.leave(player, group) units.look_up(router.leave, player, group) end

---In a cluster it waits for the other nodes.
---@param group string
---@return integer[] players in no order
function gateway.members(group) return units.look_up(router.members, group) end

---Sends one push to all the members of a group but `except`; from a player's handler, once that is stored. It never
---yields.
---@param group string
---@param name string
---@param data any
---@param except? integer
---@return integer reached how many on this node get it
function gateway.broadcast(group, name, data, except)
	local unit = units.current()
	if not unit then return router.broadcast(group, name, router.filter(data), except) end
	local audience, count = groups.audience(group, except)
	unit:defer(router.send_broadcast, group, logins.encode_push(name, data), audience, except or false)
	return count
end

---@param reason any
---@return any
local function is_text(reason)
	return type(reason) == "string" and utf8.len(reason) and not reason:find "\0"
end

---Ends a player's login, if it has one. The player may log in again.
---@param player integer
---@param reason string sent to the player's client
function gateway.kick(player, reason)
	expect(math.type(player) == "integer", "gateway.kick: a player's id is an integer")
	expect(is_text(reason), "gateway.kick: the reason must be text")
	ask("kick", player, reason)
end

---Kicks a player, and refuses its logins. It returns once the ban is stored, and raises if that fails.
---@param player integer
---@param reason string sent to the player's client
---@param seconds? number for ever by default
---@return boolean exists whether there is such a player
function gateway.ban(player, reason, seconds)
	expect(math.type(player) == "integer", "gateway.ban: a player's id is an integer")
	expect(is_text(reason), "gateway.ban: the reason must be text")
	expect(seconds == nil or type(seconds) == "number" and seconds > 0, "gateway.ban: the seconds must be above 0")
	return (ask("ban", player, reason, seconds or math.huge))
end

---@param player integer
---@return boolean exists whether there is such a player
function gateway.unban(player)
	expect(math.type(player) == "integer", "gateway.unban: a player's id is an integer")
	return (ask("unban", player))
end

---Revokes all of a player's tokens, and kicks it. A guest then has no way back in.
---@param player integer
function gateway.revoke(player)
	expect(math.type(player) == "integer", "gateway.revoke: a player's id is an integer")
	ask("revoke", player)
end

---@class skyloom.HttpRequest
---@field method string
---@field path string
---@field target string the path and the query, as they were sent
---@field query table<string, string|string[]> decoded; a name that comes more than once has a list
---@field headers table<string, string> by name in lower case
---@field body string
---@field address string the client's

---Serves that method and path on the WebSocket ports. `handler` runs in this service, and may wait.
---@param method string such as "POST"
---@param path string such as "/pay"
---@param handler fun(request: skyloom.HttpRequest): integer, any?, table<string, any>? status, body and headers
function gateway.route(method, path, handler)
	expect(type(method) == "string" and method:find "^%u+$", 'gateway.route takes a method first, such as "POST"')
	expect(type(path) == "string" and path:find "^/[^?#%s]*$", 'gateway.route takes a path second, such as "/pay"')
	expect(type(handler) == "function", "gateway.route takes a function third")
	require("skyloom.internal.gateway.hook_protocol").handlers[method .. " " .. path] = handler
	ask("route", skynet.self(), method, path)
end

---Lets players log in with an identity from outside. `check` runs in this service, and may wait.
---@param provider string such as "steam"
---@param check fun(proof: any, address: string): string|integer|nil returns the provider's user id, or nil
function gateway.identity(provider, check)
	expect(type(provider) == "string" and provider:find "^[%w_.-]+$", 'gateway.identity takes a name such as "steam"')
	expect(type(check) == "function", "gateway.identity takes a function second")
	require("skyloom.internal.gateway.hook_protocol").handlers["identity " .. provider] = check
	ask("identity", skynet.self(), provider)
end

return gateway
