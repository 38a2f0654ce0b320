-- A game's own gate that passes each packet to an agent with `skynet.redirect`.
local gateserver = require "snax.gateserver"
local skynet = require "skynet"

local handlers, agents, watchdog = {}, {}, nil

skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT }

function handlers.open(source) watchdog = source end

function handlers.connect(fd) skynet.send(watchdog, "lua", "socket", "open", fd) end

function handlers.disconnect(fd) gateserver.closeclient(fd) end

function handlers.message(fd, pointer, size) skynet.redirect(agents[fd], 0, "client", fd, pointer, size) end

function handlers.command(_, _, fd, _, agent)
	agents[fd] = agent
	gateserver.openclient(fd)
end

gateserver.start(handlers)
