-- Runs the body of a `skyloom` command. Its arguments are the command's name, and the keys of what was typed.
local skynet = require "skynet"
local node = require "skyloom.internal.node"

local name = ...
local arguments = {}
for _, key in ipairs { select(2, ...) } do arguments[key] = skynet.getenv("skyloom.argument." .. key) end

skynet.start(function()
	skynet.newservice "service_mgr"
	local ok, outcome = pcall(require("skyloom.internal.commands." .. name), arguments)
	if not ok then io.stderr:write("skyloom: ", tostring(outcome), "\n") end
	node.shut_down(ok and (outcome or 0) or 1)
end)
