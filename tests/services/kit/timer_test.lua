-- On the real clock. tests/services/testing/sample has the cases that need exact times.
local skynet = require "skynet"
local case = require "case"
local timer = require "skyloom.timer"

case("no_beat_is_early_and_every_beat_is_accounted_for", function()
	local began, beats, early = timer.now(), 0, 0
	local ticker = timer.every(0.01, function(missed)
		beats = beats + 1 + missed
		if timer.now() < began + beats * 0.01 then early = early + 1 end
		if beats < 10 then skynet.sleep(2.5) end
	end)
	case.eventually(function() return beats >= 20 end)
	case.equal({ ticker:cancel(), ticker:cancel(), early }, { true, false, 0 })
end)

case("a_cancelled_timer_never_runs_and_holds_nothing", function()
	local waiting, ran = skynet.task(), false
	for _, seconds in ipairs { 0, 0.001, 600 } do timer.after(seconds, function() ran = true end):cancel() end
	case.equal(skynet.task(), waiting)
	local last = false
	local fired = timer.after(0.01, function() last = true end)
	case.eventually(function() return last end)
	case.equal({ ran, fired:cancel() }, { false, false })
end)

case("a_repeating_timer_outlives_an_error_and_can_cancel_itself", function()
	local waiting, runs, ticker = skynet.task(), 0, nil
	ticker = timer.every(0.001, function()
		runs = runs + 1
		if runs == 3 then ticker:cancel() end
		error "on purpose"
	end)
	case.eventually(function() return runs >= 3 end)
	case.equal({ runs, skynet.task() }, { 3, waiting })
end)

case("a_bad_timer_is_refused", function()
	assert(case.fails(timer.every, 0, print):find "from 0.001")
	assert(case.fails(timer.after, 1):find "takes a function second, not a nil")
end)

case.run()
