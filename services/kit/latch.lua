-- A one-time event that any number of coroutines can wait for.
local skynet = require "skynet"
local time = require "skyloom.internal.kit.time"

---@class skyloom.Latch
---@field is_open? boolean
---@field value any
---@field [integer] table the waiters' tokens
local Latch = {}
Latch.__index = Latch

function Latch:open(value)
	self.is_open, self.value = true, value
	for _, token in ipairs(self) do skynet.wakeup(token) end
end

Latch.__close = Latch.open

---@param seconds? number no timeout by default
---@return boolean is_open
function Latch:await(seconds)
	if not self.is_open then
		local token = {}
		self[#self + 1] = token
		if seconds then time.sleep(seconds, token) else skynet.wait(token) end
	end
	return self.is_open == true
end

---@return skyloom.Latch
return function()
	return setmetatable({}, Latch)
end
