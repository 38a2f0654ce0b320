-- Lets the cluster replace a single-node implementation, so that no feature asks whether there is a cluster.
local node_state = require "skyloom.internal.api.node_state"

---Returns `default`, or on a member of a cluster what services/cluster/plug_ins/INTERFACE.lua makes of it.
---@generic T
---@param interface "router"|"room_directory"|"singletons"|"storage"
---@param default T
---@return T
return function(interface, default)
	local prefix = node_state.plug_ins()
	return prefix and require(prefix .. interface)(default) or default
end
