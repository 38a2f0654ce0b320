local skynet = require "skynet"

local function count_grains()
	local sum = 0
	for grain = 1, 20000 do sum = sum + grain % 7 end
	return sum
end

local command = {}

-- Each message sends the next, so the mailbox stays as long as it was made.
function command.grind()
	count_grains()
	skynet.send(skynet.self(), "lua", "grind")
end

function command.spin()
	coroutine.wrap(function()
		while true do count_grains() end
	end)()
end

function command.hold()
	skynet.wait()
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name) command[name]() end)
end)
