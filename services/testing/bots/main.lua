-- The service skyloom.bots: runs one group of the bots of `skyloom bots`.
local skynet = require "skynet"
local service = require "skyloom.service"
local start_bot = require "skyloom.internal.testing.bots.bot"
local tally = require "skyloom.internal.testing.tally"
local time = require "skyloom.internal.kit.time"

---What the bots of this service share.
---@class skyloom.internal.BotGroup
local group = { urls = {}, count = 0, timeout = 0.0, tally = tally.new(), stopped = false }
---@type fun(bot: skyloom.Bot)
local script
---@type fun()[]
local stops = {}

local command = {}

---@param path string
---@return string? failure
function command.load(path)
	package.path = (path:match "^.*/" or "./") .. "?.lua;" .. package.path
	local chunk, failure = loadfile(path)
	if not chunk then return failure end
	local ok, result = pcall(chunk)
	if not ok then return tostring(result) end
	if type(result) ~= "function" then return path .. " must return a function, which is called with each bot" end
	script = result
end

---Starts the bots numbered `first`, `first + step`, and so on, spread over the ramp.
---@param plan skyloom.internal.BotPlan
---@param first integer
---@param step integer
function command.start(plan, first, step)
	group.urls, group.count, group.timeout = plan.urls, plan.count, plan.timeout
	skynet.fork(function()
		local began = time.now()
		for number = first, plan.count, step do
			local delay = began + plan.ramp * (number - 1) / plan.count - time.now()
			if delay > 0 then time.sleep(delay) end
			if group.stopped then return end
			stops[#stops + 1] = start_bot(group, number, script)
			group.tally.bots.started = #stops
		end
	end)
end

function command.tally() return group.tally end

---@param await_replies boolean wait for outstanding replies first, so that a stall at the end is counted
function command.stop(await_replies)
	group.stopped = true
	while await_replies and group.tally.pending > 0 do time.sleep(0.01) end
	for _, stop in ipairs(stops) do stop() end
end

service.start { commands = command }
