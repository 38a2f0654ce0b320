-- Spaces out one player's inputs, one to a tick. After a late input it holds that many more, and so absorbs the next
-- such delay. It gives up what has gone unused for a while, by running two in a tick.
local Queue = require "skyloom.internal.kit.queue"

-- In seconds: the most that it holds for long, the most that it holds at all, and how long a reserve may go unused.
local MOST_HELD, CAPACITY, PATIENCE = 0.3, 1, 5
-- The inputs that it keeps in reserve even then.
local SPARE = 1
-- Inputs for each tick that a client may have run, since its clock may be a little fast.
local ALLOWANCE = 1.01

---@class skyloom.internal.JitterBuffer
---@field inputs skyloom.Queue
---@field private rate integer
---@field private capacity integer
---@field private tick integer the last that was counted
---@field private credit number how many inputs it may still run, so that no client can outrun the room
---@field private least_reserve number since `review_at` was set
---@field private review_at integer a tick
---@field private surplus number how many inputs it is to give up
local JitterBuffer = { MOST_HELD = MOST_HELD }
JitterBuffer.__index = JitterBuffer

---@param rate integer ticks a second
---@param tick integer
---@return skyloom.internal.JitterBuffer
function JitterBuffer.new(rate, tick)
	local capacity = rate * CAPACITY + SPARE + 1
	local self = { inputs = Queue.new(), rate = rate, capacity = capacity, tick = tick, credit = 1, surplus = 0 }
	self.least_reserve, self.review_at = math.huge, tick + PATIENCE * rate
	return setmetatable(self, JitterBuffer)
end

---A full buffer drops its oldest input.
---@param input any
function JitterBuffer:push(input)
	if #self.inputs == self.capacity then self.inputs:pop() end
	self.inputs:push(input)
end

---@param tick integer
---@return integer count how many of `inputs` are to run in that tick
function JitterBuffer:take_turn(tick)
	local reserve = #self.inputs - 1
	self.credit, self.tick = math.min(self.credit + (tick - self.tick) * ALLOWANCE, self.capacity), tick
	if reserve < self.least_reserve then self.least_reserve = reserve end
	if tick >= self.review_at then
		self.surplus = self.least_reserve - SPARE
		self.least_reserve, self.review_at = math.huge, tick + PATIENCE * self.rate
	end
	if reserve < 0 then return 0 end
	local has_too_many = reserve > SPARE and (self.surplus > 0 or reserve > MOST_HELD * self.rate)
	local count = has_too_many and self.credit >= 2 and 2 or 1
	self.credit, self.surplus = self.credit - count, self.surplus - (count - 1)
	return count
end

return JitterBuffer
