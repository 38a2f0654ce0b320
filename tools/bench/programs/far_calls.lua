-- Calls from one node to a service on another, `size` at a time. On Skynet they go through `skynet.cluster`.
local skynet = require "skynet"
require "skynet.manager"
local report = require "report"

local SECONDS = 3

local is_on_nats = skynet.getenv "cluster" ~= nil
local cluster = require(is_on_nats and "skyloom.cluster" or "skynet.cluster")

local function serve()
	skynet.dispatch("lua", function(_, _, _, number) skynet.retpack(number) end)
	skynet.register ".echo"
	if not is_on_nats then
		cluster.register("echo", skynet.self())
		cluster.open "callee"
	end
	report.figure("ready", 1, "-")
end

local function drive()
	local name, calls = is_on_nats and ".echo" or "@echo", 0
	cluster.call("callee", name, "echo", 0)
	local start = skynet.hpc()
	report.parallel(tonumber(skynet.getenv "size") --[[@as integer]], function(number)
		while skynet.hpc() - start < SECONDS * 1e9 do
			assert(cluster.call("callee", name, "echo", number) == number)
			calls = calls + 1
		end
	end)
	local seconds = (skynet.hpc() - start) / 1e9
	report.figure("rate", calls / seconds, "ops/s")
	report.figure("latency", seconds / calls * skynet.getenv "size" * 1e6, "us")
	report.figure("calls", calls, "calls")
end

skynet.start(function()
	if not is_on_nats then cluster.reload { callee = "127.0.0.1:" .. skynet.getenv "callee_port" } end
	if skynet.getenv "node" == "callee" then serve() else drive() end
end)
