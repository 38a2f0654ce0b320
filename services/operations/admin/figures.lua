-- What the node knows about itself. None of it needs an answer from a service of the game's.
local skynet = require "skynet"
local node_state = require "skyloom.internal.api.node_state"
local port = require "skyloom.internal.operations.admin.admin_port"
local series = require "skyloom.internal.kit.series"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local prometheus = require "skyloom.internal.operations.admin.prometheus"
require "skyloom.internal.kit.gauges"

local LOGGER_SECONDS = 2
-- Alerts take a change of it for a restart, so it must not follow a step of the clock.
local STARTED_AT = skynet.starttime()

local figures = {}

---@return "starting"|"ready"|"stuck"|"draining"
function figures.state()
	if node_state.is_stopping() or node_state.is_draining() then return "draining" end
	if not node_state.is_started() then return "starting" end
	return port.obstruction() and "stuck" or "ready"
end

---@return table<string, skyloom.internal.Family> those that services have entered
function figures.entered()
	return (skynet.unpack(series.read()))
end

---@return { cpu: number, memory: integer } used in seconds and resident bytes
function figures.process()
	local file <close> = io.open "/proc/self/status"
	local kibibytes = file and file:read("a"):match "VmRSS:%s*(%d+)"
	return { cpu = os.clock(), memory = (math.tointeger(kibibytes) or 0) * 1024 }
end

---@param only? integer the address of a service, for its own warnings and errors alone
---@return { lines: table<string, integer>, lost: integer, troubles: table<string, any>[] }? log
---nil if the game has its own logger
function figures.log(only)
	if not node_state.log_format() then return nil end
	local ok, lines, lost, troubles = pcall(service.within, LOGGER_SECONDS, service.call, ".logger", "recent", only or 0)
	return ok and { lines = lines, lost = lost, troubles = troubles } or nil
end

---@return table<string, table<string, number>> by kind. The counters do not fall when a service ends.
local function sum_services()
	local present, sums = services.list(), {}
	for kind, work in pairs(services.work_by_kind()) do
		sums[kind] = { count = 0, mailbox = 0, memory = 0, cpu = work.cpu, messages = work.messages }
	end
	for _, now in pairs(present) do
		local sum = sums[now.label:gsub("^snlua ", ""):match "^%S*"] or sums["(other)"]
		sum.count, sum.mailbox, sum.memory = sum.count + 1, math.max(sum.mailbox, now.mailbox), sum.memory + now.memory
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
function figures.all()
	local log, process, families = figures.log(), figures.process(), figures.entered()
	local function add(name, help, value, labels)
		families[name] = families[name] or { type = name:find "_total$" and "counter" or "gauge", help = help, series = {} }
		families[name].series[labels or ""] = { value = value }
	end
	add("process_cpu_seconds_total", "CPU time of the process.", process.cpu)
	add("process_resident_memory_bytes", "Resident memory of the process.", process.memory)
	add("process_start_time_seconds", "When the node started, since 1970.", STARTED_AT)
	add("skyloom_ready", "1 unless the node is starting, stuck or draining.", figures.state() == "ready" and 1 or 0)
	for kind, sums in pairs(sum_services()) do
		for field, metric in pairs(BY_KIND) do add(metric[1], metric[2], sums[field], prometheus.label("service", kind)) end
	end
	for level, count in pairs(log and log.lines or {}) do
		add("skyloom_log_lines_total", "Lines logged, folded ones included.", count, prometheus.label("level", level))
	end
	if log then add("skyloom_log_lost_lines_total", "Lines that the log's output did not take.", log.lost) end
	return families
end

return figures
