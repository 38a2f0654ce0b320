-- A FIFO of events: `put(...)` adds one, `take()` waits up to 30 s for the next, `count()` says how many wait.
local skynet = require "skynet"

return function()
	local inbox, events, taker = {}, {}, nil

	function inbox.put(...)
		events[#events + 1] = table.pack(...)
		if taker then
			skynet.wakeup(taker)
			taker = nil
		end
	end

	function inbox.take()
		if #events == 0 then
			taker = coroutine.running()
			skynet.sleep(3000)
			taker = nil
		end
		local event = table.remove(events, 1) or error("no event came", 2)
		return table.unpack(event, 1, event.n)
	end

	function inbox.count() return #events end

	return inbox
end
