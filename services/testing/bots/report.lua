-- What `skyloom bots` prints.
local sorted_keys = require "skyloom.internal.kit.sorted_keys"
local tally = require "skyloom.internal.testing.tally"

local MAX_FAILURES = 10

local report = {}

---@param bytes number
---@return string
local function size(bytes)
	if bytes < 1024 then return ("%.0f B"):format(bytes) end
	return bytes < 1 << 20 and ("%.1f KiB"):format(bytes / 1024) or ("%.1f MiB"):format(bytes / (1 << 20))
end

---@param counts skyloom.internal.Tally
---@return skyloom.internal.CommandTally
local function all_commands(counts)
	local all = tally.command(tally.new(), "")
	for _, command in pairs(counts.commands) do tally.add(all, command) end
	return all
end

---@param before skyloom.internal.Tally
---@param now skyloom.internal.Tally
---@param interval number the seconds between them
---@param elapsed number
---@return string
function report.progress(before, now, interval, elapsed)
	local earlier, all = all_commands(before), all_commands(now)
	for bucket, count in pairs(earlier.latencies) do
		all.latencies[bucket] = all.latencies[bucket] > count and all.latencies[bucket] - count or nil
	end
	local p99 = tally.percentile(all.latencies, 0.99)
	return ("%4.0f s  %d playing, %d failed  %.0f requests/s, p99 %s, %d errors  %s/s in"):format(
		elapsed, now.bots.started - now.bots.ended, now.bots.failed, (now.sent.messages - before.sent.messages) / interval,
		p99 and ("%.2f ms"):format(p99) or "-", tally.sum(all.errors),
		size((now.received.bytes - before.received.bytes) / interval))
end

---The final figures, in the shape of the JSON.
---@param counts skyloom.internal.Tally
---@param count integer the bots that were asked for
---@param seconds number
---@param steady table the traffic between the ramp's end and the run's
---@return table
function report.summary(counts, count, seconds, steady)
	local commands = {}
	for name, command in pairs(counts.commands) do
		commands[name] = { calls = command.calls, sent = command.sent, errors = command.errors }
		for label, fraction in pairs { p50 = 0.5, p90 = 0.9, p99 = 0.99, max = 1 } do
			commands[name][label] = tally.percentile(command.latencies, fraction)
		end
	end
	local bots = counts.bots
	return {
		bots = { count = count, started = bots.started, failed = bots.failed, disconnects = bots.disconnects },
		seconds = seconds,
		commands = commands,
		pushes = counts.pushes,
		received = counts.received,
		sent = counts.sent,
		steady = steady,
		failures = counts.failures,
	}
end

---Adds a table. Its first and last columns hold text, and those between them hold numbers.
---@param lines string[]
---@param rows any[][]
local function add_table(lines, rows)
	if #rows == 1 then return end
	local widths = {}
	for _, row in ipairs(rows) do
		for column, cell in ipairs(row) do
			row[column] = tostring(cell)
			widths[column] = math.max(widths[column] or 0, utf8.len(row[column]) or 0)
		end
	end
	for _, row in ipairs(rows) do
		for column = 1, #row - 1 do
			local padding = (" "):rep(widths[column] - (utf8.len(row[column]) or 0))
			row[column] = column == 1 and row[column] .. padding or padding .. row[column]
		end
		lines[#lines + 1] = table.concat(row, "  "):gsub(" +$", "")
	end
	lines[#lines + 1] = ""
end

---@param summary table
---@return string
function report.text(summary)
	local lines = {}
	local commands = { { "command", "calls", "sent", "p50 ms", "p90 ms", "p99 ms", "max ms", "errors" } }
	for _, name in ipairs(sorted_keys(summary.commands)) do
		local command, errors = summary.commands[name], {}
		local row = { name, command.calls, command.sent }
		for _, label in ipairs { "p50", "p90", "p99", "max" } do
			row[#row + 1] = command[label] and ("%.2f"):format(command[label]) or "-"
		end
		for index, code in ipairs(sorted_keys(command.errors)) do errors[index] = code .. " " .. command.errors[code] end
		row[#row + 1] = errors[1] and table.concat(errors, ", ") or "-"
		commands[#commands + 1] = row
	end
	add_table(lines, commands)

	local pushes = { { "push", "count", "size", "" } }
	for _, name in ipairs(sorted_keys(summary.pushes)) do
		pushes[#pushes + 1] = { name, summary.pushes[name].count, size(summary.pushes[name].bytes), "" }
	end
	add_table(lines, pushes)

	local bots = summary.bots
	lines[#lines + 1] = ("%d of %d bots ran for %.1f s: %d failed, %d disconnects, %s sent, %s received"):format(
		bots.started, bots.count, summary.seconds, bots.failed, bots.disconnects, size(summary.sent.bytes),
		size(summary.received.bytes))
	local failures, counts = sorted_keys(summary.failures), summary.failures
	table.sort(failures, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
	for index = 1, math.min(#failures, MAX_FAILURES) do
		lines[#lines + 1] = ("%d failed: %s"):format(counts[failures[index]], failures[index])
	end
	if #failures > MAX_FAILURES then
		lines[#lines + 1] = ("and %d other causes, which --json lists"):format(#failures - MAX_FAILURES)
	end
	return table.concat(lines, "\n") .. "\n"
end

return report
