-- Lets a service add commands to its "debug" protocol.
local debug_protocol = require "skyloom.internal.api.debug_protocol"

return {
	---The function answers with `skynet.ret`, like any handler.
	---@param name string
	---@param run function
	reg_debugcmd = function(name, run) debug_protocol.commands[name] = run end,
}
