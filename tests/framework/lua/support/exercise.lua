-- Goes through the native API on command, for tests that make its allocations fail.
local skynet = require "skynet.manager"
local natives = require "natives"

local command = {}

function command.echo(...) return ... end

function command.held()
	local respond = skynet.response()
	respond(true, { "held" })
	skynet.sleep(1)
end

function command.everything()
	local self = skynet.self()
	local value = { 1, 2.5, ("long"):rep(400), { deep = { true } }, name = "x" }
	assert(skynet.call(self, "lua", "echo", value)[4].deep[1])
	assert(skynet.unpack(skynet.rawcall(self, "lua", skynet.packstring("echo", value))).name == "x")
	assert(skynet.call(self, "lua", "held")[1] == "held")
	assert(skynet.unpack(skynet.packstring(setmetatable({}, { __pairs = function() return pairs(value) end })))[1] == 1)
	local token = {}
	skynet.fork(skynet.wakeup, token)
	skynet.timeout(1, function() skynet.error("a timer", value) end)
	skynet.sleep(100, token)
	skynet.yield()
	assert(coroutine.wrap(function() return skynet.call(self, "debug", "STAT") end)().task)
	assert(not pcall(skynet.call, ".nobody", "lua") and not pcall(natives.rep, "x", -1))
	assert(#natives.rep("abc", 100) == 300 and natives.make_list() and natives.ask_later())
	assert(require("slow_module").ready and skynet.getenv "thread")
	skynet.kill(skynet.newservice("peer", 1, "two"))
	return "done"
end

function command.throw() natives.rep("x", -1) end

function command.overflow() natives.rep("x", 1 << 40) end

function command.throw_after_promise()
	assert(not pcall(natives.ask_later, true))
	skynet.sleep(1)
	return skynet.task() .. " waiting"
end

function command.sleep_a_day()
	local before = skynet.time()
	skynet.sleep(24 * 3600 * 100)
	return ("slept %.1f s"):format(skynet.time() - before)
end

skynet.start(function()
	skynet.memlimit(1 << 30)
	natives.install()
	skynet.dispatch("lua", function(_, _, name, ...)
		if name == "held" then return command.held() end
		skynet.retpack(command[name](...))
	end)
end)
