-- `skyloom bots`: shares the bots among a service for each worker, shows their progress, and reports.
local skynet = require "skynet"
local json = require "skyloom.json"
local link = require "skyloom.internal.testing.bots.link"
local node = require "skyloom.internal.kit.node"
local report = require "skyloom.internal.testing.bots.report"
local tally = require "skyloom.internal.testing.bots.tally"

local MOST_BOTS, MOST_SECONDS = 1000000, 1000000
-- The seconds between two looks at whether every script has ended.
local LOOK_INTERVAL = 0.2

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
		if value and value >= least and value <= MOST_SECONDS then return value end
		error(('--%s takes seconds from %s to %d, not "%s"'):format(name, least, MOST_SECONDS, arguments[name]), 0)
	end
	local count = math.tointeger(tonumber(arguments.count or 10))
	if not count or count < 1 or count > MOST_BOTS then
		error(('--count takes a whole number from 1 to %d, not "%s"'):format(MOST_BOTS, arguments.count), 0)
	end
	local urls = {}
	for url in ((arguments.url or "ws://127.0.0.1:8080") .. ","):gmatch "%s*(.-)%s*," do
		if not link.parse(url) then
			error(('--url takes ws://, wss://, tcp:// or tls://, a host and a port, not "%s"'):format(url), 0)
		end
		urls[#urls + 1] = url
	end
	local ramp, duration, timeout = seconds("ramp", 0, 0), seconds("duration", 10, 0), seconds("timeout", 10, 0.001)
	return { urls = urls, count = count, ramp = ramp, duration = duration, timeout = timeout }
end

---@param crews integer[]
---@return skyloom.internal.Tally
local function gather(crews)
	local sum = tally.new()
	for _, crew in ipairs(crews) do tally.add(sum, skynet.call(crew, "lua", "tally")) end
	return sum
end

---Runs until the time is up, every script has ended, or the node is told to stop.
---@param plan skyloom.internal.BotPlan
---@param crews integer[]
---@param run { interrupted: boolean? }
---@return table summary
local function watch(plan, crews, run)
	local began, counts, elapsed = skynet.hpc(), tally.new(), 0.0
	local shown, shown_at = counts, 0.0
	local ramped, ramped_at = counts, 0.0
	for index, crew in ipairs(crews) do skynet.call(crew, "lua", "start", plan, index, #crews) end
	repeat
		local ramping = elapsed < plan.ramp
		local next_step = plan.ramp + (ramping and 0 or plan.duration)
		skynet.sleep(math.max(math.min(LOOK_INTERVAL, next_step - elapsed), 0.001) * 100, run)
		counts, elapsed = gather(crews), (skynet.hpc() - began) / 1e9
		if ramping then ramped, ramped_at = counts, elapsed end
		if math.floor(elapsed) > math.floor(shown_at) then
			io.stderr:write(report.progress(shown, counts, elapsed - shown_at, elapsed), "\n")
			shown, shown_at = counts, elapsed
		end
	until elapsed >= plan.ramp + plan.duration or counts.bots.ended == plan.count or run.interrupted

	---@type table<string, number|table>
	local steady = { seconds = elapsed - ramped_at }
	for _, way in ipairs { "sent", "received" } do
		local last, first = counts[way], ramped[way]
		steady[way] = { messages = last.messages - first.messages, bytes = last.bytes - first.bytes }
	end
	local stops = skynet.request()
	for _, crew in ipairs(crews) do stops:add { crew, "lua", "stop", not run.interrupted } end
	for _ in stops:select() do end
	return report.summary(gather(crews), plan.count, elapsed, steady)
end

---@param arguments table<string, string>
---@return integer status
return function(arguments)
	local plan, crews = read_plan(arguments), {}
	for index = 1, math.min(plan.count, assert(math.tointeger(skynet.getenv "thread"))) do
		crews[index] = skynet.newservice "skyloom.bots"
		local complaint = skynet.call(crews[index], "lua", "load", arguments.script)
		if complaint then error(complaint, 0) end
	end
	---@type file*?, string?
	local json_file, complaint = io.stdout, nil
	if arguments.json and arguments.json ~= "-" then json_file, complaint = io.open(arguments.json, "w") end
	if not json_file then error("cannot write the JSON to " .. complaint, 0) end

	local run = {}
	node.on_shutdown("listeners", function()
		run.interrupted = true
		skynet.wakeup(run)
		while not run.reported do skynet.sleep(1) end
	end)
	local reported, outcome = pcall(function()
		local summary = watch(plan, crews, run)
		if arguments.json ~= "-" then io.stdout:write(report.text(summary)) end
		if arguments.json then assert(assert(json_file:write(json.encode(summary), "\n")):flush()) end
		return summary.bots.failed > 0 and 1 or 0
	end)
	run.reported = true
	if not reported then error(outcome, 0) end
	return outcome
end
