-- Calls peers in every way that they can answer, while other coroutines start and kill them.
local skynet = require "skynet.manager"

local DRIVERS, CALLS, CROWD = 16, 150, 12

local function run()
	math.randomseed(1)
	local crowd, outcomes, left = {}, { [true] = 0, [false] = 0 }, DRIVERS
	for place = 1, CROWD do crowd[place] = skynet.newservice "peer" end

	local function drive()
		for _ = 1, CALLS do
			local place, other = math.random(CROWD), crowd[math.random(CROWD)]
			local victim = crowd[place]
			local requests = { { "echo", { 1 } }, { "nap", 0.1 }, { "relay", other, "nap", 0 }, { "hold" }, { "exit" } }
			local request = requests[math.random(#requests)]
			if request[1] == "hold" or math.random(10) == 1 then
				skynet.timeout(math.random(0, 2) / 10, function() skynet.kill(victim) end)
			end
			local ok = pcall(skynet.call, victim, "lua", table.unpack(request))
			outcomes[ok] = outcomes[ok] + 1
			if not ok and crowd[place] == victim then crowd[place] = skynet.newservice "peer" end
		end
		left = left - 1
		if left == 0 then skynet.wakeup(crowd) end
	end

	for _ = 1, DRIVERS do skynet.fork(drive) end
	skynet.wait(crowd)
	assert(outcomes[true] > 0 and outcomes[false] > 0 and outcomes[true] + outcomes[false] == DRIVERS * CALLS)
	return "all calls ended, some answered and some failed"
end

skynet.dispatch("lua", function() skynet.retpack(run()) end)
skynet.start(function() end)
