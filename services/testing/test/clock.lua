-- The virtual time of a case. It passes whenever all services wait, so a case that waits for nothing must be ended.
local skynet = require "skynet"
local timer = require "skyloom.timer"
local trial = require "skyloom.internal.testing.test.trial"

local clock = { PATIENCE = 600 }

-- The seconds that the case has asked for.
local asked = 0

---Lets time pass, and then whatever has come due run.
---@param seconds number
function clock.advance(seconds)
	asked = asked + seconds
	local token = {}
	timer.after(seconds, function() skynet.wakeup(token) end)
	skynet.wait(token)
	trial.settle()
end

---Lets time pass until `condition` gives a true value, and gives that.
---@param condition fun(): any
---@param seconds number
---@return any value nil if the time ran out
function clock.await(condition, seconds)
	trial.settle()
	local step, ends = math.max(0.001, seconds / 6000), timer.now() + seconds
	while true do
		local value = condition()
		if value then return value end
		if ends - timer.now() < 0.0005 then return nil end
		clock.advance(math.min(step, ends - timer.now()))
	end
end

---Calls `give_up` once PATIENCE seconds more have passed than the case has asked for.
---@param give_up fun()
function clock.guard(give_up)
	local began = timer.now()
	local function look()
		local left = began + clock.PATIENCE + asked - timer.now()
		if left <= 0 then return give_up() end
		timer.after(math.min(math.max(left, 1), 1e9), look)
	end
	look()
end

return clock
