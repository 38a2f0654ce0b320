-- A tree of values that all services of the node share. The arguments are the keys of a path.
local skynet = require "skynet"
local units = require "skyloom.internal.kit.units"

local datacenter = {}

---@return any
function datacenter.get(...) return units.look_up(skynet.call, "DATACENTER", "lua", "QUERY", ...) end

---The last argument is the value.
---@return any old_value
function datacenter.set(...) return skynet.call("DATACENTER", "lua", "UPDATE", ...) end

---Waits until the path has a value.
---@return any
function datacenter.wait(...) return skynet.call("DATACENTER", "lua", "WAIT", ...) end

return datacenter
