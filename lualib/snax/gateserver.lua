-- The base of a gate: it listens, and hands a game's handlers each packet that has a two-byte length.
--!reload once start
local driver = require "skyloom.internal.skynet.socket.driver"
local native = require "skyloom.internal.skynet.socket.socket_module"
local netpack = require "skynet.netpack"
local skynet = require "skynet"

-- A client that has hung up can still be written to for at least this long, if nobody calls `closeclient`.
local HALF_OPEN_SECONDS = 30

---@class snax.GateHandlers
---@field connect fun(id: integer, address: string)
---@field message fun(id: integer, pointer: lightuserdata, size: integer) must free the packet, or pass it on
---@field open? fun(source: integer, options: table): ...
---@field disconnect? fun(id: integer)
---@field error? fun(id: integer, failure: string)
---@field warning? fun(id: integer, kibibytes: integer)
---@field command? fun(name: string, source: integer, ...): ...
---@field embed? boolean the service calls `skynet.start` itself

---True while a client's packets are wanted; false once it has hung up.
---@type table<integer, boolean>
local clients = {}
---The clients that count towards `maxclient`.
---@type table<integer, true>
local counted, count = {}, 0
---@type { id: integer, options: table, maxclient: integer, ready: boolean? }?
local listener
---@type snax.GateHandlers
local handlers
local queue

local gateserver = {}

---Begins to read a client's packets.
---@param id integer
function gateserver.openclient(id)
	if clients[id] then native.start(id, driver.PACKETS) end
end

---@param id integer
function gateserver.closeclient(id)
	if clients[id] == nil then return end
	clients[id] = nil
	native.close(id, true)
end

---@type integer[]?
local hung_up

-- Clients that hang up at about the same time share their timers.
local function close_later(id)
	if not hung_up then
		local group = {}
		hung_up = group
		skynet.timeout(HALF_OPEN_SECONDS * 100, function()
			hung_up = nil
			skynet.sleep(HALF_OPEN_SECONDS * 100)
			for _, each in ipairs(group) do gateserver.closeclient(each) end
		end)
	end
	hung_up[#hung_up + 1] = id
end

local events = {}

function events.init(id, host, port)
	if not listener or listener.id ~= id or listener.ready then return end
	listener.ready, listener.options.address, listener.options.port = true, host, port
	skynet.wakeup(listener)
end

function events.open(id, address)
	if not listener or count + 1 >= listener.maxclient then return native.close(id, false) end
	clients[id], counted[id], count = true, true, count + 1
	handlers.connect(id, address)
end

function events.data(id, pointer, size)
	if clients[id] then return handlers.message(id, pointer, size) end
	skynet.trash(pointer, size)
end

-- Only a socket that the game started with `socketdriver` delivers several packets at once.
function events.more()
	for id, pointer, size in netpack.pop, queue do skynet.fork(events.data, id, pointer, size) end
end

function events.close(id)
	if not counted[id] then return end
	counted[id], count = nil, count - 1
	if clients[id] then
		clients[id] = false
		close_later(id)
	end
	if handlers.disconnect then handlers.disconnect(id) end
end

function events.error(id, failure)
	if counted[id] and handlers.error then handlers.error(id, failure) end
end

function events.warning(id, kibibytes)
	if handlers.warning then handlers.warning(id, kibibytes) end
end

local commands = {}

function commands.open(source, options)
	if listener then error "the gate is open already" end
	local port = options.port or error "the gate needs a port to open"
	local id = driver.listen(options.address or "0.0.0.0", port, options.backlog)
	listener = { id = id, options = options, maxclient = tonumber(options.maxclient) or 1024 }
	skynet.wait(listener)
	skynet.error(("the gate listens on %s:%d"):format(options.address, options.port))
	native.start(id, driver.RAW)
	if handlers.open then return handlers.open(source, options) end
end

function commands.close()
	if not listener then error "the gate is not open" end
	native.close(listener.id, true)
	listener = nil
end

local function serve_commands()
	skynet.dispatch("lua", function(_, source, name, ...)
		if commands[name] then return skynet.retpack(commands[name](source, ...)) end
		if not handlers.command then error(("the gate has no command %s"):format(name)) end
		skynet.retpack(handlers.command(name, source, ...))
	end)
end

---@param given snax.GateHandlers
function gateserver.start(given)
	if not (given.connect and given.message) then error("a gate needs the handlers connect and message", 2) end
	handlers = given
	skynet.register_protocol {
		name = "socket",
		id = skynet.PTYPE_SOCKET,
		unpack = function(pointer, size) return netpack.filter(queue, pointer, size) end,
		dispatch = function(_, _, kept, event, ...)
			queue = kept
			if event then events[event](...) end
		end,
	}
	if handlers.embed then serve_commands() else skynet.start(serve_commands) end
end

return gateserver
