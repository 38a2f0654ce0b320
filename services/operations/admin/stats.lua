-- What the node knows about itself. None of it needs a reply from one of the game's services.
local skynet = require "skynet"
local node_state = require "skyloom.internal.api.node_state"
local admin_port = require "skyloom.internal.operations.admin.admin_port"
local series = require "skyloom.internal.kit.series"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local prometheus = require "skyloom.internal.operations.admin.prometheus"
require "skyloom.internal.kit.gauges"

local LOGGER_TIMEOUT = 2
-- Alerts treat a change in this as a restart, so it must not move when the system's clock is set.
local STARTED_AT = skynet.starttime()

local stats = {}

---@return "starting"|"ready"|"stuck"|"draining"
function stats.state()
	if node_state.is_stopping() or node_state.is_draining() then return "draining" end
	if not node_state.is_started() then return "starting" end
	return admin_port.stuck_reason() and "stuck" or "ready"
end

---@return table<string, skyloom.internal.Family> the metrics that services have recorded
function stats.recorded()
	return (skynet.unpack(series.read()))
end

---@return { cpu: number, memory: integer } used CPU seconds and resident bytes
function stats.process()
	local file <close> = io.open "/proc/self/status"
	local kibibytes = file and file:read("a"):match "VmRSS:%s*(%d+)"
	return { cpu = os.clock(), memory = (math.tointeger(kibibytes) or 0) * 1024 }
end

---@param only? integer an address, to list only the warnings and errors of that service
---@return { lines: table<string, integer>, lost: integer, entries: table<string, any>[] }? log
---nil if the game has its own logger
function stats.log(only)
	if not node_state.log_format() then return nil end
	local ok, lines, lost, entries = pcall(service.within, LOGGER_TIMEOUT, service.call, ".logger", "recent", only or 0)
	return ok and { lines = lines, lost = lost, entries = entries } or nil
end

---@return table<string, table<string, number>> by kind. The counters do not fall when a service ends.
local function sum_services()
	local running, sums = services.list(), {}
	for kind, work in pairs(services.work_by_kind()) do
		sums[kind] = { count = 0, mailbox = 0, memory = 0, cpu = work.cpu, messages = work.messages }
	end
	for _, each in pairs(running) do
		local sum = sums[each.label:gsub("^snlua ", ""):match "^%S*"] or sums["(other)"]
		sum.count, sum.mailbox, sum.memory = sum.count + 1, math.max(sum.mailbox, each.mailbox), sum.memory + each.memory
	end
	return sums
end

local BY_KIND = {
	count = { "skyloom_services", "Services that are running." },
	mailbox = { "skyloom_service_mailbox_messages", "The longest mailbox among the services of a kind." },
	memory = { "skyloom_service_memory_bytes", "Lua memory of the services of a kind." },
	cpu = { "skyloom_service_cpu_seconds_total", "Time that workers have spent in the services of a kind." },
	messages = { "skyloom_service_messages_total", "Messages that the services of a kind have handled." },
}

---@return table<string, skyloom.internal.Family>
function stats.all()
	local log, process, families = stats.log(), stats.process(), stats.recorded()
	local function add(name, help, value, labels)
		families[name] = families[name] or { type = name:find "_total$" and "counter" or "gauge", help = help, series = {} }
		families[name].series[labels or ""] = { value = value }
	end
	add("process_cpu_seconds_total", "CPU time of the process.", process.cpu)
	add("process_resident_memory_bytes", "Resident memory of the process.", process.memory)
	add("process_start_time_seconds", "When the node started, since 1970.", STARTED_AT)
	add("skyloom_ready", "1 unless the node is starting, stuck or draining.", stats.state() == "ready" and 1 or 0)
	for kind, sums in pairs(sum_services()) do
		for field, metric in pairs(BY_KIND) do add(metric[1], metric[2], sums[field], prometheus.label("service", kind)) end
	end
	for level, count in pairs(log and log.lines or {}) do
		add("skyloom_log_lines_total", "Lines logged, folded ones included.", count, prometheus.label("level", level))
	end
	if log then add("skyloom_log_lost_lines_total", "Lines that the log's output did not take.", log.lost) end
	return families
end

return stats
