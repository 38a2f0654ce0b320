-- skynet.profile, skynet.memory, skynet.inject, skynet.injectcode and skynet.require.
local case = require "case"
local injectcode = require "skynet.injectcode"
local memory = require "skynet.memory"
local profile = require "skynet.profile"
local skynet = require "skynet"

local function work(seconds)
	local ends = os.clock() + seconds
	repeat
	until os.clock() > ends
end

case("profile_counts_the_work_on_both_sides_of_a_wait_and_not_the_wait", function()
	local began, waited = skynet.hpc(), nil
	profile.start()
	work(0.01)
	local token = {}
	skynet.fork(function()
		local since = skynet.hpc()
		skynet.sleep(5)
		waited = skynet.hpc() - since
		skynet.wakeup(token)
	end)
	skynet.wait(token)
	work(0.01)
	local seconds = profile.stop()
	assert(seconds > 0.005 and seconds <= (skynet.hpc() - began - waited) / 1e9, seconds)
end)

case("profile_times_a_given_coroutine_and_needs_start_and_stop_by_turns", function()
	local co = coroutine.create(work)
	profile.start(co)
	case.fails(profile.start, co)
	coroutine.resume(co, 0.01)
	assert(profile.stop(co) > 0.002)
	case.fails(profile.stop, co)
end)

case("memory_shows_what_a_service_holds", function()
	local held = ("x"):rep(8 << 20)
	skynet.yield()
	assert(memory.current() > #held and memory.total() > #held)
	case.eventually(function() return memory.info()[skynet.self()] > #held end)
	assert(memory.jestat()["stats.resident"] > #held)
	case.equal(memory.profactive(), false)
end)

case("inject_gives_the_printed_lines", function()
	local inject = require "skynet.inject"
	case.equal({ inject(skynet, "print(...) print 'end'", nil, table.pack(1, 2)) }, { true, { "1\t2", "end" } })
	case.equal((inject(skynet, "error 'no'", "patch.lua", table.pack())), false)
end)

case("injectcode_reads_and_writes_the_variables_of_a_suspended_function", function()
	local outer = 1
	local co = coroutine.create(function(...)
		local gold = 10
		coroutine.yield()
		return gold, outer, ...
	end)
	coroutine.resume(co, "argument")
	local code = "gold, outer = gold + bonus, outer + 1 return gold, ..."
	case.equal({ injectcode(code, co, 1, { bonus = 5 }) }, { true, 15, "argument" })
	case.equal({ coroutine.resume(co) }, { true, 15, 2, "argument" })
end)

case("injectcode_sees_its_caller_and_reports_errors", function()
	local gold = 3
	case.equal({ injectcode "gold = gold * 2 return gold" }, { true, 6 })
	case.equal(gold, 6)
	case.equal({ (injectcode "gold gold"), (injectcode "error()") }, { false, false })
end)

case("skynet_require_is_the_global_require", function() case.equal(require("skynet.require").require "case", case) end)

case.run()
