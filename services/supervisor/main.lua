-- The service skyloom.supervisor: it starts again the services that ask for `restart` in `service.start`.
local skynet = require "skynet"
local log = require "skyloom.log"
local node = require "skyloom.internal.node"
local service = require "skyloom.service"
local services = require "skyloom.internal.services"
local timer = require "skyloom.timer"
local watch = require "skyloom.internal.watch"

local DEFAULTS = { limit = 5, within = 60, delay = 0.1, max_delay = 10 }

---@class skyloom.internal.Ward
---@field name string
---@field address? integer while it runs
---@field label string how it was launched, such as "snlua bank north"
---@field policy { limit: number, within: number, delay: number, max_delay: number }
---@field restarts number[] the times at which it came up, within the policy's window
---@field failed_starts integer since it last ran

---@type table<string, skyloom.internal.Ward>
local wards = {}
local shutting_down = false

local command = {}

---Starts that fail count however long they take, or a slow one would be tried for ever.
---@param ward skyloom.internal.Ward
---@return integer
local function recent_restarts(ward)
	while ward.restarts[1] and ward.restarts[1] <= timer.now() - ward.policy.within do table.remove(ward.restarts, 1) end
	return #ward.restarts + ward.failed_starts
end

---@param ward skyloom.internal.Ward
local function restart(ward)
	if shutting_down then return end
	local count = recent_restarts(ward)
	if count >= ward.policy.limit then
		ward.restarts, ward.failed_starts = {}, 0
		return log.error("GIVING UP on a service that keeps ending: it stays down", { name = ward.name, restarts = count })
	end
	local delay = math.min(ward.policy.delay * 2 ^ count, ward.policy.max_delay)
	log.warn("a service has ended, and will be restarted", { name = ward.name, restart = count + 1, delay = delay })
	timer.after(delay, function()
		if shutting_down or services.resolve(ward.name) then return end
		ward.failed_starts = ward.failed_starts + 1
		local ok, address = pcall(services.launch_and_wait, ward.label:match "^(%S+) (.*)$")
		if ward.failed_starts > 0 and not (ok and address) then return restart(ward) end
	end)
end

---@param ward skyloom.internal.Ward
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
	local ward = wards[name]
	if not ward then
		ward = { name = name, label = label, policy = DEFAULTS, restarts = {}, failed_starts = 0 }
		wards[name] = ward
		-- Its place in the order of stops is that of its first start, behind the services that were started to use it.
		node.on_shutdown("game", function() stop(ward) end)
	end
	for _ = 1, ward.failed_starts do table.insert(ward.restarts, timer.now()) end
	ward.address, ward.label, ward.failed_starts = address, label, 0
	ward.policy = setmetatable(policy, { __index = DEFAULTS })
	watch(address, function()
		if ward.address ~= address then return end
		ward.address = nil
		restart(ward)
	end)
end

---@param name string
function command.release(name)
	wards[name].address, wards[name].restarts = nil, {}
end

service.start {
	commands = command,
	on_start = function()
		node.on_shutdown("listeners", function() shutting_down = true end)
	end,
}
