-- A service on skyloom.service. Its arguments are its name, and "restart" to be supervised.
local skynet = require "skynet"
local service = require "skyloom.service"

local name, mode = ...
local command, held = {}, {}

function command.echo(...) return ... end
function command.arguments() return name, mode end
function command.fail(reason) error(reason) end
function command.fail_bare(reason) error(reason, 0) end
function command.refuse(...) service.refuse(...) end
function command.relay(...) return service.call(...) end
function command.unpackable() return print end
function command.hold() table.insert(held, skynet.response()) end
function command.crash() skynet.exit() end

function command.fail_twice(reason)
	error(setmetatable({}, { __tostring = function() error(reason, 0) end }))
end

function command.release(...)
	for _, respond in ipairs(held) do respond(true, ...) end
	held = {}
end

function command.quit()
	service.stop()
	return "bye"
end

service.start {
	name = name,
	commands = command,
	restart = mode == "restart" and { delay = 0.001 },
	on_stop = function() service.call(".tester", "stopped", name) end,
}
