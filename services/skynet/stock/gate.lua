-- Skynet's "gate": it tells a watchdog of each client, whose packets then go from the socket thread straight to the
-- agent that `forward` names, or after `accept` to the watchdog.
local gateserver = require "snax.gateserver"
local socket_module = require "skyloom.internal.skynet.socket.socket_module"
local services = require "skyloom.internal.api.services"
local skynet = require "skynet"

---@type integer|string
local watchdog
---@type table<integer, true>
local clients = {}

local function tell(...) skynet.send(watchdog, "lua", "socket", ...) end

---@param id integer
---@param service integer|string
---@param source integer 0 for the gate
---@param to_watchdog boolean
local function route(id, service, source, to_watchdog)
	if not clients[id] then error(("the gate has no client %s"):format(id)) end
	local address = math.type(service) and service or services.resolve(service)
	socket_module.route(id, address or error(("no service is called %s"):format(service)), source, to_watchdog)
	gateserver.openclient(id)
end

local commands = {}

function commands.forward(source, id, client, agent) route(id, agent or source, client or 0, false) end

function commands.accept(_, id) route(id, watchdog, 0, true) end

function commands.kick(_, id) gateserver.closeclient(id) end

local handlers = {}

function handlers.open(source, options)
	watchdog = options.watchdog or source
	return options.address, options.port
end

function handlers.connect(id, address)
	clients[id] = true
	tell("open", id, address)
end

function handlers.message() error "a packet has no route" end

function handlers.disconnect(id)
	clients[id] = nil
	tell("close", id)
end

function handlers.error(id, failure)
	clients[id] = nil
	tell("error", id, failure)
end

function handlers.warning(id, kibibytes) tell("warning", id, kibibytes) end

function handlers.command(name, source, ...)
	local command = commands[name] or error(("the gate has no command %s"):format(name))
	return command(source, ...)
end

gateserver.start(handlers)
