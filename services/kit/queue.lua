-- A first-in, first-out queue. A push that runs out of memory leaves it as it was.

---@class skyloom.Queue
---@field private first integer
---@field private last integer
---@field [integer] any
local Queue = {}
Queue.__index = Queue

---@return skyloom.Queue
function Queue.new() return setmetatable({ first = 1, last = 0 }, Queue) end

function Queue:__len() return self.last - self.first + 1 end

---@param value any not nil
function Queue:push(value)
	self[self.last + 1] = value
	self.last = self.last + 1
end

---@param value any not nil
function Queue:push_front(value)
	self[self.first - 1] = value
	self.first = self.first - 1
end

---@return any value nil if the queue is empty
function Queue:peek() return self[self.first] end

---@return any value nil if the queue is empty
function Queue:pop()
	local value = self[self.first]
	if value ~= nil then self[self.first], self.first = nil, self.first + 1 end
	return value
end

return Queue
