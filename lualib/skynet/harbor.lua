-- Global names, on a node that is the only harbor. `skynet.cluster` is what joins nodes.
local skynet = require "skynet.manager"
local services = require "skyloom.internal.api.services"

local harbor = {}

---@param name string
---@param address? integer this service, if left out
function harbor.globalname(name, address) skynet.name(name, address) end

---Waits until a global name has an owner.
---@param name string
---@return integer? address nil for a local name that nobody has
function harbor.queryname(name)
	-- A request waits for the name. Whether its owner understands the request does not matter.
	if not services.resolve(name) and name:sub(1, 1) ~= "." then pcall(skynet.call, name, "debug", "PING") end
	return services.resolve(name)
end

---Returns once that harbor is down, which every other one is.
---@param _ integer
function harbor.link(_) end

---@param id integer
function harbor.connect(id)
	if id == skynet.harbor(skynet.self()) then return end
	error(("cannot connect to harbor %s: Skyloom has no multi-node harbor, so use skynet.cluster"):format(id), 2)
end

---Returns once the master is down. This node is its own master, so it never does.
function harbor.linkmaster() skynet.wait {} end

return harbor
