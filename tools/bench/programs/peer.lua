-- The service on the other end of every messaging workload.
local skynet = require "skynet"

local ages = { ada = 36, bo = 7 }
local received = 0
local command = {}

function command.get(key) return ages[key] end
function command.echo(...) return ... end
function command.count() return received end

function command.drive(target, times)
	for _ = 1, times do
		assert(skynet.call(target, "lua", "get", "ada") == 36)
	end
	return times
end

function command.flood(target, times)
	for i = 1, times do
		skynet.send(target, "lua", "note", i, "move")
		if i % 500 == 0 then skynet.call(target, "lua", "count") end
	end
	return times
end

function command.spin(steps)
	local x = 0
	for i = 1, steps do x = (x * 31 + i) % 1000003 end
	return x
end

function command.compute(milliseconds)
	local deadline = skynet.hpc() + milliseconds * 1e6
	while skynet.hpc() < deadline do command.spin(1000) end
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...)
		if name == "note" then
			received = received + 1
		else
			skynet.retpack(command[name](...))
		end
	end)
end)
