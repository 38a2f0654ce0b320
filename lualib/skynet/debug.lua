-- Lets a service add commands to its "debug" protocol.
local protocol = require "skyloom.internal.api.debug_protocol"

return {
	---The function answers with `skynet.ret`, like any handler.
	---@param name string
	---@param run function
	reg_debugcmd = function(name, run) protocol.commands[name] = run end,
}
