-- Waits until `players` bots are seated in rooms of `size`, and measures the next `seconds`.
local skynet = require "skynet"
local gateway = require "skyloom.gateway"
local report = require "report"
local rooms = require "skyloom.rooms"
local timer = require "skyloom.timer"

local players, seconds = tonumber(skynet.getenv "players"), tonumber(skynet.getenv "seconds") or 0

---@return skyloom.RoomInfo[]
local function await_players()
	while true do
		local open, seated = rooms.list { limit = players }, 0
		for _, room in ipairs(open) do
			seated = seated + room.count
		end
		if seated == players then return open end
		skynet.sleep(10)
	end
end

---@param open skyloom.RoomInfo[]
---@return table<string, number> totals, number[] lateness
local function collect(open)
	local totals, lateness = { cpu = os.clock(), time = timer.now(), frames = 0, bytes = 0, held_back = 0 }, {}
	for _, room in ipairs(open) do
		local stats, late = rooms.stats(room.id), rooms.call(room.id, "lateness")
		table.move(late, 1, #late, #lateness + 1, lateness)
		for _, name in ipairs { "frames", "bytes", "held_back" } do
			totals[name] = totals[name] + stats[name]
		end
	end
	return totals, lateness
end

local function measure()
	local open = await_players()
	skynet.sleep(50)
	local before = collect(open)
	skynet.sleep(seconds * 100)
	local after, lateness = collect(open)
	local function gain(name) return after[name] - before[name] end

	local broadcast, in_view = 0, 0
	for _, room in ipairs(open) do
		local survey = rooms.call(room.id, "survey")
		broadcast, in_view = broadcast + survey.bytes * room.count / players, in_view + survey.in_view / players
	end
	table.sort(lateness)
	report.figure("p99", lateness[math.ceil(#lateness * 0.99)] * 1e6, "us")
	report.figure("cpu", gain "cpu" / gain "time" * 100, "%core")
	report.figure("bytes", gain "bytes" / gain "frames" / broadcast * 100, "%whole")
	report.figure("held_back", gain "held_back" / (gain "held_back" + gain "frames") * 100, "%frames")
	report.figure("rate", gain "frames" / gain "time", "frames/s")
	report.figure("each", gain "bytes" / gain "time" / players / 1024, "KiB")
	report.figure("in_view", in_view, "entities")
end

skynet.start(function()
	gateway.open { agent = "field_agent", listen = "ws://127.0.0.1:" .. skynet.getenv "port" }
	skynet.fork(measure)
end)
