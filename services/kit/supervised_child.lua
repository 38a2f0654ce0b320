-- Restarts a service whenever it ends, with back-off. The supervisor and the gateway's agent pool use it.
local log = require "skyloom.log"
local timer = require "skyloom.timer"
local watch = require "skyloom.internal.kit.watch"

---@class skyloom.internal.ChildHooks
---@field is_wanted fun(): boolean whether it should run
---@field launch fun(): any true if it has started. Whoever learns its address calls `adopt`
---@field on_end? fun(address: integer)

---@class skyloom.internal.SupervisedChild
---@field address? integer while it runs
---@field private name string for the log
---@field private hooks skyloom.internal.ChildHooks
---@field private policy { limit: number, within_seconds: number, delay: number, max_delay: number }
---@field private restarts number[] the times at which it came up, within the policy's window
---@field private failed_starts integer since it last ran
local SupervisedChild = {}
SupervisedChild.__index = SupervisedChild

local DEFAULTS = { __index = { limit = 5, within_seconds = 60, delay = 0.1, max_delay = 10 } }

---@param name string
---@param hooks skyloom.internal.ChildHooks
---@return skyloom.internal.SupervisedChild
function SupervisedChild.new(name, hooks)
	return setmetatable({ name = name, hooks = hooks, restarts = {}, failed_starts = 0 }, SupervisedChild)
end

---Failed starts count even outside the window, or a slow one would be retried for ever.
---@private
---@return integer
function SupervisedChild:recent_restarts()
	local since = timer.now() - self.policy.within_seconds
	while self.restarts[1] and self.restarts[1] <= since do table.remove(self.restarts, 1) end
	return #self.restarts + self.failed_starts
end

---@private
function SupervisedChild:restart()
	if not self.hooks.is_wanted() then return end
	local count = self:recent_restarts()
	if count >= self.policy.limit then
		self.restarts, self.failed_starts = {}, 0
		return log.error("GIVING UP on a service that keeps ending: it stays down", { name = self.name, restarts = count })
	end
	local delay = math.min(self.policy.delay * 2 ^ count, self.policy.max_delay)
	log.warn("a service has ended, and will be restarted", { name = self.name, restart = count + 1, delay = delay })
	timer.after(delay, function()
		if not self.hooks.is_wanted() then return end
		self.failed_starts = self.failed_starts + 1
		local ok, has_started = pcall(self.hooks.launch)
		if self.failed_starts > 0 and not (ok and has_started) then return self:restart() end
	end)
end

---Watches the service at its new address.
---@param address integer
---@param policy skyloom.RestartOptions
function SupervisedChild:adopt(address, policy)
	for _ = 1, self.failed_starts do table.insert(self.restarts, timer.now()) end
	self.address, self.failed_starts, self.policy = address, 0, setmetatable(policy, DEFAULTS)
	watch(address, function()
		if self.address ~= address then return end
		self.address = nil
		if self.hooks.on_end then self.hooks.on_end(address) end
		self:restart()
	end)
end

---The service is about to end for good.
function SupervisedChild:release() self.address, self.restarts = nil, {} end

return SupervisedChild
