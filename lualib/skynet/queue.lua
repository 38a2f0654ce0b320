-- Critical sections that span waits.
--!reload run *

---@class skynet
local skynet = require "skynet"

local running, status, traceback = coroutine.running, coroutine.status, debug.traceback

---@class skyloom.internal.Section
---@field owner? thread
---@field depth integer how often the owner has entered
---@field first integer
---@field last integer the waiters have the keys from `first` to this one
---@field [integer] { thread: thread }
local Section = {}

-- Leaving is a `__close`, so that a coroutine which is killed leaves too.
function Section:__close()
	self.depth = self.depth - 1
	if self.depth > 0 then return end
	self.owner = nil
	while not self.owner and self.first <= self.last do
		local waiter = self[self.first]
		self[self.first], self.first = nil, self.first + 1
		if skynet.wakeup(waiter) then self.owner = waiter.thread end
	end
end

---@param succeeded boolean
local function unwrap(succeeded, ...)
	if not succeeded then error(..., 0) end
	return ...
end

---Returns a function that runs `body(...)` after all earlier callers have finished. Calls may be nested.
---@return fun(body: function, ...): ...
function skynet.queue()
	local section = setmetatable({ depth = 0, first = 1, last = 0 }, Section)
	return function(body, ...)
		local thread, owner = running(), section.owner
		if owner and status(owner) == "normal" then
			thread = owner -- the owner resumed this coroutine, so waiting would deadlock
		elseif owner and owner ~= thread then
			local waiter = { thread = thread }
			section.last = section.last + 1
			section[section.last] = waiter
			skynet.wait(waiter)
		end
		section.owner, section.depth = thread, section.depth + 1
		local _ <close> = section
		return unwrap(xpcall(body, traceback, ...))
	end
end

return skynet.queue
