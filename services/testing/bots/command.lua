-- `skyloom bots`: spreads the bots over one service for each worker, shows their progress, and prints the report.
local skynet = require "skynet"
local json = require "skyloom.json"
local latch = require "skyloom.internal.kit.latch"
local node = require "skyloom.internal.kit.node"
local report = require "skyloom.internal.testing.bots.report"
local tally = require "skyloom.internal.testing.tally"
local time = require "skyloom.internal.kit.time"
local transport = require "skyloom.internal.testing.transport"

local MAX_BOTS, MAX_SECONDS = 1000000, 1000000
local POLL_SECONDS = 0.2

---@class skyloom.internal.BotPlan
---@field urls string[]
---@field count integer
---@field ramp number
---@field duration number
---@field timeout number

---@param arguments table<string, string>
---@return skyloom.internal.BotPlan
local function read_plan(arguments)
	local function seconds(name, default, least)
		local value = tonumber(arguments[name] or default)
		if value and value >= least and value <= MAX_SECONDS then return value end
		error(('--%s takes seconds from %s to %d, not "%s"'):format(name, least, MAX_SECONDS, arguments[name]), 0)
	end
	local count = math.tointeger(tonumber(arguments.count or 10))
	if not count or count < 1 or count > MAX_BOTS then
		error(('--count takes a whole number from 1 to %d, not "%s"'):format(MAX_BOTS, arguments.count), 0)
	end
	local urls = {}
	for url in ((arguments.url or "ws://127.0.0.1:8080") .. ","):gmatch "%s*(.-)%s*," do
		if not transport.parse(url) then
			error(('--url takes ws://, wss://, tcp:// or tls://, a host and a port, not "%s"'):format(url), 0)
		end
		urls[#urls + 1] = url
	end
	local ramp, duration, timeout = seconds("ramp", 0, 0), seconds("duration", 10, 0), seconds("timeout", 10, 0.001)
	return { urls = urls, count = count, ramp = ramp, duration = duration, timeout = timeout }
end

---@param groups integer[]
---@return skyloom.internal.Tally
local function sum_tallies(groups)
	local sum = tally.new()
	for _, group in ipairs(groups) do tally.add(sum, skynet.call(group, "lua", "tally")) end
	return sum
end

---Runs until the time is up, every script has ended, or the node is told to stop.
---@param plan skyloom.internal.BotPlan
---@param groups integer[]
---@param run { interrupted: boolean? }
---@return table summary
local function watch(plan, groups, run)
	local began, counts, elapsed = time.now(), tally.new(), 0.0
	local shown, shown_at = counts, 0.0
	local ramped, ramped_at = counts, 0.0
	for index, group in ipairs(groups) do skynet.call(group, "lua", "start", plan, index, #groups) end
	repeat
		local ramping = elapsed < plan.ramp
		local next_step = plan.ramp + (ramping and 0 or plan.duration)
		time.sleep(math.max(math.min(POLL_SECONDS, next_step - elapsed), 0.001), run)
		counts, elapsed = sum_tallies(groups), time.now() - began
		if ramping then ramped, ramped_at = counts, elapsed end
		if math.floor(elapsed) > math.floor(shown_at) then
			io.stderr:write(report.progress(shown, counts, elapsed - shown_at, elapsed), "\n")
			shown, shown_at = counts, elapsed
		end
	until elapsed >= plan.ramp + plan.duration or counts.bots.ended == plan.count or run.interrupted

	---@type table<string, number|table>
	local steady = { seconds = elapsed - ramped_at }
	for _, direction in ipairs { "sent", "received" } do
		local last, first = counts[direction], ramped[direction]
		steady[direction] = { messages = last.messages - first.messages, bytes = last.bytes - first.bytes }
	end
	local stops = skynet.request()
	for _, group in ipairs(groups) do stops:add { group, "lua", "stop", not run.interrupted } end
	for _ in stops:select() do end
	return report.summary(sum_tallies(groups), plan.count, elapsed, steady)
end

---@param arguments table<string, string>
---@return integer status
return function(arguments)
	local plan, groups = read_plan(arguments), {}
	for index = 1, math.min(plan.count, assert(math.tointeger(skynet.getenv "thread"))) do
		groups[index] = skynet.newservice "skyloom.bots"
		local failure = skynet.call(groups[index], "lua", "load", arguments.script)
		if failure then error(failure, 0) end
	end
	---@type file*?, string?
	local json_file, failure = io.stdout, nil
	if arguments.json and arguments.json ~= "-" then json_file, failure = io.open(arguments.json, "w") end
	if not json_file then error("cannot write the JSON to " .. failure, 0) end

	local run, reported <close> = {}, latch()
	node.on_shutdown("listeners", function()
		run.interrupted = true
		skynet.wakeup(run)
		reported:await()
	end)
	local summary = watch(plan, groups, run)
	if arguments.json ~= "-" then io.stdout:write(report.text(summary)) end
	if arguments.json then assert(assert(json_file:write(json.encode(summary), "\n")):flush()) end
	return summary.bots.failed > 0 and 1 or 0
end
