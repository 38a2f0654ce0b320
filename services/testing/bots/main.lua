-- The service skyloom.bots: runs one share of the bots of `skyloom bots`.
local skynet = require "skynet"
local start_bot = require "skyloom.internal.testing.bots.bot"
local tally = require "skyloom.internal.testing.bots.tally"

---@type skyloom.internal.Crew
local crew = { urls = {}, count = 0, timeout = 0, tally = tally.new(), stopped = false, busy = 0 }
---@type fun(bot: skyloom.Bot)
local script
---@type fun()[]
local stops = {}

local command = {}

---@param path string
---@return string? complaint
function command.load(path)
	package.path = (path:match "^.*/" or "./") .. "?.lua;" .. package.path
	local chunk, complaint = loadfile(path)
	if not chunk then return complaint end
	local ran, result = pcall(chunk)
	if not ran then return tostring(result) end
	if type(result) ~= "function" then return path .. " must return a function, which is called with each bot" end
	script = result
end

---@param plan skyloom.internal.BotPlan
---@param first integer
---@param step integer
local function ramp_up(plan, first, step)
	local began = skynet.hpc()
	for number = first, plan.count, step do
		local early = plan.ramp * (number - 1) / plan.count - (skynet.hpc() - began) / 1e9
		if early > 0 then skynet.sleep(early * 100) end
		if crew.stopped then return end
		stops[#stops + 1] = start_bot(crew, number, script)
		crew.tally.bots.started = #stops
	end
end

---Starts the bots numbered `first`, `first + step`, and so on.
---@param plan skyloom.internal.BotPlan
---@param first integer
---@param step integer
function command.start(plan, first, step)
	crew.urls, crew.count, crew.timeout = plan.urls, plan.count, plan.timeout
	skynet.fork(ramp_up, plan, first, step)
end

function command.tally() return crew.tally end

---Lets no bot do more. With `patient`, it waits for the answers that are due, so that a stall is not left out.
---@param patient boolean
function command.stop(patient)
	crew.stopped = true
	while patient and crew.busy > 0 do skynet.sleep(1) end
	for _, stop in ipairs(stops) do stop() end
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(command[name](...)) end)
end)
