-- The virtual time of a case. It passes whenever all services wait, so a case that hangs needs a deadline.
local skynet = require "skynet"
local timer = require "skyloom.timer"
local runner = require "skyloom.internal.testing.test.runner"

local clock = { HANG_SECONDS = 600 }

-- The seconds that the case has asked to let pass.
local asked = 0

---Lets time pass, and then runs whatever has come due.
---@param seconds number
function clock.advance(seconds)
	asked = asked + seconds
	local token = {}
	timer.after(seconds, function() skynet.wakeup(token) end)
	skynet.wait(token)
	runner.settle()
end

---Lets time pass until `condition` returns a true value, and returns that.
---@param condition fun(): any
---@param seconds number
---@return any value nil if the time ran out
function clock.await(condition, seconds)
	runner.settle()
	local step, deadline = math.max(0.001, seconds / 6000), timer.now() + seconds
	while true do
		local value = condition()
		if value then return value end
		if deadline - timer.now() < 0.0005 then return nil end
		clock.advance(math.min(step, deadline - timer.now()))
	end
end

---Waits until every message has been handled. With `--latency`, time passes until what has been sent, and the answers
---to it, have arrived. That is at most one round trip, since a room that ticks always has something in flight.
function clock.settle()
	clock.await(function() return not runner.has_in_flight() end, runner.longest_round_trip())
end

---Keeps the time that a request spends in flight from counting toward HANG_SECONDS.
function clock.allow_round_trip() asked = asked + runner.longest_round_trip() end

---Calls `handler` once HANG_SECONDS more have passed than the case has asked for.
---@param handler fun()
function clock.on_hang(handler)
	local began = timer.now()
	local function check()
		local left = began + clock.HANG_SECONDS + asked - timer.now()
		if left <= 0 then return handler() end
		timer.after(math.min(math.max(left, 1), 1e9), check)
	end
	check()
end

return clock
