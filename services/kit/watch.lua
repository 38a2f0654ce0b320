local skynet = require "skynet"

---@param address integer
---@param on_end fun()
local function await(address, on_end)
	pcall(skynet.call, address, "debug", "LINK") -- never answered, so it fails when the service ends
	skynet.yield() -- if it had ended already, its last messages may still be in the mailbox
	return on_end()
end

---Runs `on_end` in a coroutine of its own once that Lua service has ended, after all the messages that it sent.
---@param address integer
---@param on_end fun()
return function(address, on_end)
	skynet.fork(await, address, on_end)
end
