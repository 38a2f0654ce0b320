-- Samples the last 15 minutes, so that the charts show what happened before anyone looked.
local skynet = require "skynet"
local json = require "skyloom.json"
local stats = require "skyloom.internal.operations.admin.stats"
local timer = require "skyloom.timer"

local PERIOD, MAX_POINTS = 2, 450

-- `RUN` identifies this start of the node.
local history = { RUN = math.floor(skynet.time() * 1000) }

---@type table[]
local points = {}

---@class skyloom.admin.Tally
---@field calls integer
---@field failed number
---@field refused number
---@field [integer] integer by bucket

---@param families table<string, skyloom.internal.Family>
---@return table<string, skyloom.admin.Tally> by_command, skyloom.admin.Tally all
local function tally(families)
	local by_command, all = {}, { calls = 0, failed = 0, refused = 0 }
	for labels, buckets in pairs(families.skyloom_command_duration_seconds.series) do
		local function count(name) return (families[name].series[labels] or { value = 0 }).value end
		local one = { calls = 0, failed = count "skyloom_command_failures_total" }
		one.refused = count "skyloom_command_refusals_total"
		for index, more in ipairs(buckets) do one[index], one.calls = more, one.calls + more end
		for key, value in pairs(one) do all[key] = (all[key] or 0) + value end
		by_command[labels:match '"(.*)"'] = one
	end
	return by_command, all
end

---Like Prometheus, it assumes that values are spread evenly within a bucket.
---@param counts skyloom.admin.Tally
---@param bounds number[]
---@param fraction number
---@return number? seconds
local function quantile(counts, bounds, fraction)
	if counts.calls == 0 then return nil end
	local left = counts.calls * fraction
	for index, bound in ipairs(bounds) do
		local lower = bounds[index - 1] or 0
		if left <= counts[index] then return lower + (bound - lower) * left / counts[index] end
		left = left - counts[index]
	end
	return bounds[#bounds]
end

---@return table[] commands the totals of each since the node started
local function tally_commands()
	local families, list = stats.recorded(), json.array()
	local bounds = families.skyloom_command_duration_seconds.bounds or {}
	for name, counts in pairs((tally(families))) do
		local row = { name = name, calls = counts.calls, failed = counts.failed, refused = counts.refused }
		row.p50, row.p99 = quantile(counts, bounds, 0.5), quantile(counts, bounds, 0.99)
		if counts.calls > 0 then list[#list + 1] = row end
	end
	table.sort(list, function(one, other) return one.name < other.name end)
	return list
end

---A point's `at` is on the scale of `uptime`, which does not move when the system's clock is set.
---@param run? integer the run that `after` refers to
---@param after integer the number of the last point that the caller has
---@return { run: integer, now: number, uptime: number, points: table[], commands: table[] }
function history.since(run, after)
	local list = json.array()
	for _, point in ipairs(points) do
		if run ~= history.RUN or point.number > after then list[#list + 1] = point end
	end
	return { run = history.RUN, now = skynet.time(), uptime = timer.now(), points = list, commands = tally_commands() }
end

function history.start()
	local last = { at = timer.now(), cpu = os.clock(), counts = {} }
	timer.every(PERIOD, function()
		local families, process, now = stats.recorded(), stats.process(), timer.now()
		local bounds, seconds = families.skyloom_command_duration_seconds.bounds or {}, math.max(now - last.at, 0.001)
		local _, counts = tally(families)
		local delta = {}
		for key, value in pairs(counts) do delta[key] = value - (last.counts[key] or 0) end
		points[#points + 1] = {
			run = history.RUN,
			number = points[1] and points[#points].number + 1 or 1,
			at = now,
			seconds = seconds,
			players = families.skyloom_players.series[""].value,
			requests = delta.calls / seconds,
			failures = delta.failed / seconds,
			p50 = quantile(delta, bounds, 0.5),
			p99 = quantile(delta, bounds, 0.99),
			cpu = (process.cpu - last.cpu) / seconds,
			memory = process.memory,
		}
		if #points > MAX_POINTS then table.remove(points, 1) end
		last = { at = now, cpu = process.cpu, counts = counts }
	end)
end

return history
