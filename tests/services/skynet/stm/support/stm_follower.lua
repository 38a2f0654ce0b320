-- Polls an stm object until it holds the last number, and checks each value on the way.
local skynet = require "skynet"
local stm = require "skynet.stm"

skynet.start(function()
	skynet.dispatch("lua", function(_, _, handle, last)
		local reader, latest = stm.newcopy(handle), -1
		while latest < last do
			local is_new, number, padding = reader(skynet.unpack)
			if is_new then
				assert(number > latest and padding == ("x"):rep(number % 500), number)
				latest = number
			end
			skynet.yield()
		end
		skynet.retpack(latest)
	end)
end)
