local skynet = require "skynet"
local agent = require "skyloom.agent"
local metrics = require "skyloom.metrics"
local rooms = require "skyloom.rooms"

local digs = metrics.counter("clinic_digs_total", { help = "Holes dug.", labels = { ore = { "gold", 'a "b"\\' } } })
local depth = metrics.histogram("clinic_depth_meters", { help = "How deep.\nIn meters.", buckets = { 1, 2.5 } })
local lamps = metrics.gauge("clinic_lamps", { help = "Lamps lit." })

local command = {}

function command.dig(_, args)
	digs:add(1, { ore = args.ore })
	depth:observe(args.depth or 0)
	lamps:add(-0.5)
	return "dug"
end

function command.rename(player, args)
	player.state.name = args.name
end

function command.refuse()
	agent.refuse("no", "not today")
end

function command.fail(player)
	error("no luck for " .. player.state.name .. "\xff")
end

function command.nap()
	skynet.sleep(3)
end

function command.play(player)
	return rooms.join_any(player.id, "ward")
end

function command.flood()
	local mill = skynet.newservice "mill"
	for _ = 1, 5000 do skynet.send(mill, "lua", "grind") end
	return mill
end

function command.spin()
	local mill = skynet.newservice "mill"
	skynet.send(mill, "lua", "spin")
	return mill
end

function command.hang()
	local mill = skynet.newservice("mill", "<i>idle</i>")
	skynet.fork(skynet.call, mill, "lua", "hold")
	return skynet.self()
end

agent.start { state = { name = "nobody" }, commands = command }
