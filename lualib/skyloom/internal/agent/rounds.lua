-- Visits every loaded player once a round, a few at a time, so that no turn of the agent is long.
local skynet = require "skynet"
local node = require "skyloom.internal.node"

-- A round takes four seconds, which leaves one of the promised five for the commit.
local STEPS, STEP_MS = 40, 100

local rounds = {}

---@type table<skyloom.Seat, fun(seat: skyloom.Seat)>[]
local steps = {}
for step = 1, STEPS do
	steps[step] = {}
end
local count, last_step, running = 0, 0, false

local function go_round()
	local step, next_at = 0, node.clock()
	while count > 0 do
		next_at = next_at + STEP_MS
		skynet.sleep(math.max(next_at - node.clock(), 0) / 10)
		step = step % STEPS + 1
		for seat, visit in pairs(steps[step]) do
			if seat.record then visit(seat) end
			if not seat.record then
				steps[step][seat], seat.in_rounds, count = nil, nil, count - 1
			end
		end
	end
	running = false
end

---The seat is visited for as long as it is loaded.
---@param seat skyloom.Seat
---@param visit fun(seat: skyloom.Seat) must neither yield nor raise
function rounds.add(seat, visit)
	if seat.in_rounds then return end
	last_step = last_step % STEPS + 1
	steps[last_step][seat], seat.in_rounds, count = visit, true, count + 1
	if not running then
		running = true
		skynet.fork(go_round)
	end
end

return rounds
