-- A game's own metrics, for the admin port's /metrics. They belong to the node: every service that declares a name
-- adds to the same metric. Nothing here waits.
local skynet = require "skynet"
local check_options = require "skyloom.internal.kit.options"
local series = require "skyloom.internal.kit.series"

local MAX_SERIES, MAX_BUCKETS = 2000, 50
local OTHER = "other"
local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n" }
local DEFAULT_BUCKETS = { 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10 }

local metrics = {}

---@alias skyloom.Labels table<string, string|integer>

---@class skyloom.MetricOptions
---@field help string what it measures
---@field labels? table<string, (string|integer)[]> the values of each label. Any other value counts as "other"

---@class skyloom.HistogramOptions: skyloom.MetricOptions
---@field buckets? number[] upper bounds, rising; by default, seconds from 0.001 to 10

---@class skyloom.Metric
---@field package name string
---@field package labels { name: string, texts: table<any, string> }[] `texts` has each value as Prometheus reads it
---@field package series table<string, lightuserdata>

---@param metric skyloom.Metric
---@param given? skyloom.Labels
---@return lightuserdata
local function series_of(metric, given)
	local key = ""
	for index, label in ipairs(metric.labels) do
		local text = label.texts[given and given[label.name]] or label.texts[OTHER]
		key = index == 1 and text or key .. "," .. text
	end
	local found = metric.series[key] or series.find(metric.name, key)
	metric.series[key] = found
	return found
end

---@param amount any
---@return number
local function finite(amount)
	if type(amount) ~= "number" or amount - amount ~= 0 then
		error(("a metric takes a finite number, not %s"):format(amount), 3)
	end
	return amount
end

---@class skyloom.Counter: skyloom.Metric
local Counter = {}
Counter.__index = Counter

---@param amount? number 1 by default
---@param labels? skyloom.Labels
function Counter:add(amount, labels)
	if finite(amount or 1) < 0 then error("a counter cannot go down (use a gauge)", 2) end
	series.add(series_of(self, labels), amount or 1)
end

---@class skyloom.Gauge: skyloom.Metric
local Gauge = {}
Gauge.__index = Gauge

---@param amount number
---@param labels? skyloom.Labels
function Gauge:add(amount, labels)
	series.add(series_of(self, labels), finite(amount))
end

---@param value number
---@param labels? skyloom.Labels
function Gauge:set(value, labels)
	series.set(series_of(self, labels), finite(value))
end

---@class skyloom.Histogram: skyloom.Metric
local Histogram = {}
Histogram.__index = Histogram

---@param value number
---@param labels? skyloom.Labels
function Histogram:observe(value, labels)
	series.observe(series_of(self, labels), finite(value))
end

---@param word any
---@return any
local function is_name(word)
	return type(word) == "string" and word:find "^%l[%l%d_]*$"
end

---@param kind string
---@param name any
---@return string? problem
local function check_name(kind, name)
	if not is_name(name) then return ('a name is in lower case, as in "game_digs_total", not "%s"'):format(name) end
	if name:find "^skyloom_" or name:find "^process_" then return ('the start of "%s" is Skyloom\'s'):format(name) end
	if (kind == "counter") ~= (name:find "_total$" ~= nil) then
		return ('a counter\'s name, and no other, ends in "_total", but this is "%s"'):format(name)
	end
	local ending = name:match "_(%l+)$"
	if ending == "sum" or ending == "count" or ending == "bucket" then
		return ('Prometheus keeps the ending of "%s" for the parts of a histogram'):format(name)
	end
end

---@param declared table<string, (string|integer)[]>
---@return table[]? labels, string? problem
local function read_labels(declared)
	local labels, combinations = {}, 1
	for name, values in pairs(declared) do
		if not is_name(name) or name == "le" or name == "quantile" or type(values) ~= "table" then
			return nil, '"labels" lists the values of each label, as in { ore = { "gold", "iron" } }'
		end
		local texts = { [OTHER] = ('%s="%s"'):format(name, OTHER) }
		for _, value in ipairs(values) do
			if math.type(value) ~= "integer" and not (type(value) == "string" and utf8.len(value)) then
				return nil, ('the values of the label "%s" must be text or integers'):format(name)
			end
			texts[value] = ('%s="%s"'):format(name, (tostring(value):gsub('[\\"\n]', ESCAPES)))
		end
		labels[#labels + 1], combinations = { name = name, texts = texts }, combinations * (#values + 1)
		if combinations > MAX_SERIES then return nil, ("the labels make over %d series"):format(MAX_SERIES) end
	end
	table.sort(labels, function(one, other) return one.name < other.name end)
	return labels
end

---@param buckets any[]
---@return number[]? bounds
local function read_buckets(buckets)
	local bounds = {}
	for index, bound in ipairs(buckets) do
		if type(bound) ~= "number" or not (bound > (bounds[index - 1] or -math.huge) and bound < math.huge) then
			return nil
		end
		bounds[index] = bound + 0.0
	end
	return #bounds > 0 and #bounds <= MAX_BUCKETS and bounds or nil
end

---@param kind string
---@param name string
---@param options skyloom.HistogramOptions|skyloom.MetricOptions
---@return any metric
local function declare(kind, name, options)
	local labels, problem = read_labels(options.labels or {})
	local bounds = kind ~= "histogram" and {} or read_buckets(options.buckets or DEFAULT_BUCKETS)
	problem = check_name(kind, name) or problem
	if not bounds then problem = ('"buckets" lists 1 to %d numbers, rising'):format(MAX_BUCKETS) end
	if not (options.help and options.help:find "%S" and utf8.len(options.help)) then
		problem = problem or '"help" must say what it measures'
	end
	if problem or not labels or not bounds then error(("metrics.%s: %s"):format(kind, problem), 3) end

	local names = {}
	for index, label in ipairs(labels) do names[index] = label.name end
	series.declare(name, kind, options.help, table.concat(names, ","), skynet.packstring(table.unpack(bounds)))
	local metric = { name = name, labels = labels, series = {} }
	if #labels == 0 then series_of(metric) end
	return metric
end

---A metric that only goes up.
---@param name string it ends in "_total"
---@param options skyloom.MetricOptions
---@return skyloom.Counter
function metrics.counter(name, options)
	check_options("metrics.counter", options, { help = "string", labels = "table" })
	return setmetatable(declare("counter", name, options), Counter)
end

---A metric that goes up and down.
---@param name string
---@param options skyloom.MetricOptions
---@return skyloom.Gauge
function metrics.gauge(name, options)
	check_options("metrics.gauge", options, { help = "string", labels = "table" })
	return setmetatable(declare("gauge", name, options), Gauge)
end

---Counts values by the bucket that they fall in.
---@param name string
---@param options skyloom.HistogramOptions
---@return skyloom.Histogram
function metrics.histogram(name, options)
	check_options("metrics.histogram", options, { help = "string", labels = "table", buckets = "table" })
	return setmetatable(declare("histogram", name, options), Histogram)
end

return metrics
