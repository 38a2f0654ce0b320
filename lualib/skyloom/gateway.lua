-- Lets clients in, and reaches them from any service.
local skynet = require "skynet"
local check_options = require "skyloom.internal.options"
local logins = require "skyloom.internal.logins"

local gateway = {}

---@class skyloom.GatewayOptions
---@field agent string the service that calls `agent.start`
---@field listen string|string[] such as "ws://0.0.0.0:8080" and "tcp://0.0.0.0:8081"
---@field static? string a folder, relative to the config's, that is served over HTTP on the WebSocket ports
---@field agents? integer how many agent services share the players; one for each worker by default
---@field grace? number the seconds for which a login outlives its connection; 30 by default

local OPTIONS = { agent = "string", listen = "string or table", static = "string", agents = "number", grace = "number" }

---Opens the database, starts the agents and listens. Raises, with no port left open, if any of that fails.
---@param options skyloom.GatewayOptions
---@return string[] urls what it listens on, with the ports that the system chose for port 0
function gateway.open(options)
	check_options("gateway.open", options, OPTIONS)
	local ok, result = skynet.call(skynet.uniqueservice "skyloom.gateway", "lua", "open", options)
	if not ok then error(result, 2) end
	return result
end

---Sends a push to a player's client. It never yields. Raises if JSON cannot hold `data`.
---@type fun(player: integer, name: string, data: any): boolean whether the player is logged in
gateway.push = logins.push

return gateway
