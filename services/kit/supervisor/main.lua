-- The service skyloom.supervisor: it starts again the services that ask for `restart` in `service.start`.
local skynet = require "skynet"
local SupervisedChild = require "skyloom.internal.kit.supervised_child"
local node = require "skyloom.internal.kit.node"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"

---@type table<string, skyloom.internal.SupervisedChild>
local wards = {}
---@type table<string, string> how each was launched, such as "snlua bank north"
local labels = {}
local shutting_down = false

local command = {}

---@param ward skyloom.internal.SupervisedChild
local function stop(ward)
	if not ward.address then return end
	-- Just inside the node's own limit, so that the failure names the service that is slow.
	local seconds = (tonumber(skynet.getenv "shutdown_timeout") or 30) * 0.99
	service.within(seconds, service.call, ward.address, "skyloom.stop")
end

---@param name string
---@param address integer
---@param label string
---@param policy skyloom.RestartOptions
function command.adopt(name, address, label, policy)
	if not wards[name] then
		wards[name] = SupervisedChild.new(name, {
			is_wanted = function() return not shutting_down and not services.resolve(name) end,
			launch = function() return services.launch_and_wait(labels[name]:match "^(%S+) (.*)$") end,
		})
		-- Its place in the order of stops is that of its first start, behind the services that were started to use it.
		node.on_shutdown("game", function() stop(wards[name]) end)
	end
	labels[name] = label
	wards[name]:adopt(address, policy)
end

---@param name string
function command.release(name)
	wards[name]:release()
end

service.start {
	commands = command,
	on_start = function()
		node.on_shutdown("listeners", function() shutting_down = true end)
	end,
}
