-- Two of these keep two workers busy in turn: step n ends only after step n + 1 has begun on the other.
local skynet = require "skynet"

skynet.start(function()
	skynet.dispatch("lua", function(_, _, step, last, bystander)
		if bystander then skynet.send(bystander, "lua", step) end
		skynet.setenv("step " .. step, "begun")
		repeat until step == last or skynet.getenv("step " .. step + 1)
		local done_at = skynet.hpc() + 1000000
		repeat until skynet.hpc() > done_at
	end)
end)
