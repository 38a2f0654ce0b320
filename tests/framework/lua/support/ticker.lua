-- Loops of one hundredth a round, each of which works for a part of that.
local skynet = require "skynet"
local work = require "work"

local loops = {}

function loops.sleeps(rounds)
	for _ = 1, rounds do
		skynet.sleep(1)
		work.spend_microseconds(3300)
	end
end

function loops.timeouts(rounds)
	local function tick()
		work.spend_microseconds(3300)
		rounds = rounds - 1
		if rounds > 0 then skynet.timeout(1, tick) else skynet.wakeup(loops) end
	end
	skynet.timeout(1, tick)
	skynet.wait(loops)
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name)
		-- The first rounds may slip, until the work fits in the hundredth in which it is due.
		loops[name](3)
		local began = skynet.now()
		loops[name](1000)
		skynet.retpack(("1000 %s took %d hundredths"):format(name, skynet.now() - began))
	end)
end)
