-- The service skyloom.supervisor: it restarts the services that ask for `restart` in `service.start`.
local skynet = require "skynet"
local SupervisedChild = require "skyloom.internal.kit.supervised_child"
local node = require "skyloom.internal.kit.node"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"

---@type table<string, skyloom.internal.SupervisedChild>
local children = {}
---@type table<string, string> how each was launched, such as "snlua bank north"
local labels = {}
local shutting_down = false

local command = {}

---@param child skyloom.internal.SupervisedChild
local function stop(child)
	if not child.address then return end
	-- Just inside the node's own limit, so that the failure names the service that is slow.
	local seconds = (tonumber(skynet.getenv "shutdown_timeout") or 30) * 0.99
	service.within(seconds, service.call, child.address, "skyloom.stop")
end

---@param name string
---@param address integer
---@param label string
---@param policy skyloom.RestartOptions
function command.adopt(name, address, label, policy)
	if not children[name] then
		children[name] = SupervisedChild.new(name, {
			is_wanted = function() return not shutting_down and not services.resolve(name) end,
			launch = function() return services.launch_and_wait(labels[name]:match "^(%S+) (.*)$") end,
		})
		-- Only the first start sets its place in the stop order: after the services that were started to use it.
		node.on_shutdown("game", function() stop(children[name]) end)
	end
	labels[name] = label
	children[name]:adopt(address, policy)
end

---@param name string
function command.release(name)
	children[name]:release()
end

service.start {
	commands = command,
	on_start = function()
		node.on_shutdown("listeners", function() shutting_down = true end)
	end,
}
