-- What clients have counted. A tally holds only tables and numbers, so the tallies of services can be added up.

-- Latencies are counted in buckets that are 1% apart.
local BUCKET_RATIO = 1.01
local BUCKETS_PER_LOG = 1 / math.log(BUCKET_RATIO)

---@alias skyloom.internal.Traffic { messages: integer, bytes: integer }

---@class skyloom.internal.CommandTally
---@field calls integer
---@field sent integer those that asked for no reply
---@field errors table<string, integer> by code
---@field latencies table<integer, integer> by bucket

---@class skyloom.internal.Tally
---@field bots { started: integer, ended: integer, failed: integer, disconnects: integer }
---@field commands table<string, skyloom.internal.CommandTally>
---@field pushes table<string, { count: integer, bytes: integer }>
---@field received skyloom.internal.Traffic
---@field sent skyloom.internal.Traffic
---@field pending integer the calls and connection attempts that wait for the server
---@field failures table<string, integer> by text

local tally = {}

---@return skyloom.internal.Tally
function tally.new()
	return {
		bots = { started = 0, ended = 0, failed = 0, disconnects = 0 },
		commands = {},
		pushes = {},
		received = { messages = 0, bytes = 0 },
		sent = { messages = 0, bytes = 0 },
		pending = 0,
		failures = {},
	}
end

---@param self skyloom.internal.Tally
---@param name string
---@return skyloom.internal.CommandTally
function tally.command(self, name)
	local command = self.commands[name] or { calls = 0, sent = 0, errors = {}, latencies = {} }
	self.commands[name] = command
	return command
end

---@param self skyloom.internal.Tally
---@param name string
---@param seconds? number nil if no reply came
---@param code? string the error, if there was one
function tally.count_call(self, name, seconds, code)
	local command = tally.command(self, name)
	command.calls = command.calls + 1
	if code then command.errors[code] = (command.errors[code] or 0) + 1 end
	if not seconds then return end
	local bucket = seconds > 1e-9 and math.ceil(math.log(seconds * 1e9) * BUCKETS_PER_LOG) or 0
	command.latencies[bucket] = (command.latencies[bucket] or 0) + 1
end

---@generic T: table
---@param into T
---@param more table
---@return T into
function tally.add(into, more)
	for key, value in pairs(more) do
		into[key] = type(value) == "table" and tally.add(into[key] or {}, value) or (into[key] or 0) + value
	end
	return into
end

---@param counts table<any, integer>
---@return integer
function tally.sum(counts)
	local sum = 0
	for _, count in pairs(counts) do sum = sum + count end
	return sum
end

---@param latencies table<integer, integer>
---@param fraction number from 0 to 1
---@return number? milliseconds within which that fraction of the replies came
function tally.percentile(latencies, fraction)
	local buckets = {}
	for bucket in pairs(latencies) do buckets[#buckets + 1] = bucket end
	table.sort(buckets)
	local left = fraction * tally.sum(latencies)
	for _, bucket in ipairs(buckets) do
		left = left - latencies[bucket]
		if left <= 0 then return math.ceil(BUCKET_RATIO ^ bucket / 1e3) / 1e3 end
	end
end

return tally
