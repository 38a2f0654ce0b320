-- `skyloom reload --cluster`: one node after another reloads its own files.
local bus = require "skyloom.internal.cluster.bus"
local cluster = require "skyloom.cluster"
local node_state = require "skyloom.internal.api.node_state"

local CLUSTER_SERVICE = "skyloom.cluster"

---@param name string
---@param arguments table<string, string>
---@return boolean ok, string text
local function reload_on(name, arguments)
	local job = cluster.call(name, CLUSTER_SERVICE, "begin_reload", arguments)
	while true do
		local ok, text = cluster.call(name, CLUSTER_SERVICE, "await_reload", job)
		if ok ~= nil then return ok, text end
	end
end

---@param arguments table<string, string>
---@return boolean ok, string text
return function(arguments)
	if not node_state.cluster_node() then error('--cluster needs a node that has the config key "cluster"', 0) end
	if not bus.has_lease() then error("this node is cut off from the cluster", 0) end
	arguments.cluster = nil
	local nodes, lines = cluster.nodes(), {}
	for index, node in ipairs(nodes) do
		local answered, ok, text = pcall(reload_on, node.name, arguments)
		lines[index] = ("%s: %s"):format(node.name, answered and text or ok)
		if not (answered and ok) then
			for later = index + 1, #nodes do lines[later] = nodes[later].name .. ": not tried" end
			return false, table.concat(lines, "\n")
		end
	end
	return true, table.concat(lines, "\n")
end
