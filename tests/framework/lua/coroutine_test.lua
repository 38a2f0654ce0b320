-- skynet.coroutine: a game's own coroutines, inside which it may still call and sleep.
local case = require "case"
local coroutines = require "skynet.coroutine"
local skynet = require "skynet"

skynet.dispatch("lua", function(_, _, number) skynet.retpack(number * 2) end)

case("a_generator_may_call_and_sleep_between_yields", function()
	local doubled = {}
	for value in coroutines.wrap(function()
		for i = 1, 3 do
			skynet.sleep(1)
			coroutines.yield(skynet.call(skynet.self(), "lua", i))
		end
	end) do
		doubled[#doubled + 1] = value
	end
	case.equal(doubled, { 2, 4, 6 })
end)

case("resume_passes_values_both_ways_and_reports_errors", function()
	local co = coroutines.create(function(a) error(coroutines.yield(a + 1, "more"), 0) end)
	case.equal({ coroutines.resume(co, 1) }, { true, 2, "more" })
	case.equal(coroutines.status(co), "suspended")
	case.equal({ coroutines.resume(co, "broken") }, { false, "broken" })
	case.equal(coroutines.status(co), "dead")
end)

case("one_that_waits_in_the_runtime_is_blocked_and_cannot_be_resumed", function()
	local token, result = {}, nil
	local co = coroutines.create(function()
		skynet.wait(token)
		return "woken"
	end)
	skynet.fork(function() result = { coroutines.resume(co) } end)
	skynet.yield()
	case.equal({ coroutines.status(co), (coroutines.resume(co)) }, { "blocked", false })
	skynet.wakeup(token)
	case.eventually(function() return result end)
	case.equal(result, { true, "woken" })
end)

case("thread_gives_the_coroutine_of_the_service_that_runs_it", function()
	local own = coroutine.running()
	case.equal({ coroutines.thread() }, { own, true })
	local nested = coroutines.wrap(function() return coroutines.wrap(coroutines.thread)() end)
	case.equal({ nested() }, { own, false })
end)

case("close_ends_a_suspended_coroutine", function()
	local co = coroutines.create(coroutines.yield)
	coroutines.resume(co)
	case.equal({ coroutines.close(co), coroutines.status(co) }, { true, "dead" })
end)

case.run()
