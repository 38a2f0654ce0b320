-- Runs the body of a `skyloom` command. Its argument is the command's module.
local skynet = require "skynet"
local node = require "skyloom.internal.kit.node"
local node_state = require "skyloom.internal.api.node_state"

local name = ...
local arguments, list = {}, { skynet.unpack(node_state.command_arguments()) }
for index = 1, #list, 2 do arguments[list[index]] = list[index + 1] end

skynet.start(function()
	skynet.newservice "service_mgr"
	local ok, result = pcall(require(name), arguments)
	if not ok then io.stderr:write("skyloom: ", tostring(result), "\n") end
	node.shut_down(ok and (result or 0) or 1)
end)
