local skynet = require "skynet"
local service = require "skyloom.service"
local test = require "skyloom.test"
local timer = require "skyloom.timer"

test.case("the date follows the clock in every service", function()
	test.equal({ service.call(".tools", "date") }, { "2025-01-01 12:00:00", 1735732800, 1735732800 })
	test.advance(3661.5)
	test.equal({ service.call(".tools", "date") }, { "2025-01-01 13:01:01", 1735736461, 1735736461 })
end)

test.case("setting the date fires no timer", function()
	local fired = false
	timer.after(5, function() fired = true end)
	test.advance(1.25)
	test.set_time(2000000000)
	test.settle()
	test.equal({ os.time(), os.date("!*t").year, fired, timer.now() }, { 2000000000, 2033, false, 1.25 })
end)

test.case("a repeating timer does not drift, though its period is no whole millisecond and it waits", function()
	local runs = 0
	timer.every(1 / 60, function(missed)
		runs = runs + 1
		test.equal(missed, 0)
		test.near(timer.now(), runs / 60 + 0.0005, 0.00051)
		skynet.sleep(0.7)
	end)
	test.advance(100)
	test.equal(runs, 6000)
end)

test.case("beats that pass during a run become one late run", function()
	local runs = {}
	timer.every(1, function(missed)
		runs[#runs + 1] = { timer.now(), missed }
		if #runs == 1 then skynet.sleep(350) end
	end)
	test.advance(6)
	test.equal(runs, { { 1, 0 }, { 4.5, 2 }, { 5, 0 }, { 6, 0 } })
end)

test.case("a deadline passes at its time", function()
	test.raises(function() service.within(2.5, service.call, ".tools", "hang") end, "deadline")
	test.equal(timer.now(), 2.5)
end)

test.case("restarts are forgotten once they have left the window", function()
	local function time_down()
		local began = timer.now()
		test.raises(function() service.call(".tools", "crash") end, "exited")
		test.eventually(function() return skynet.localname ".tools" end)
		return math.floor(timer.now() - began + 0.5)
	end
	test.equal({ time_down(), time_down() }, { 1, 2 })
	test.advance(61)
	test.equal({ time_down(), time_down() }, { 1, 2 })
	test.expect_error "GIVING UP"
	test.raises(time_down, "did not hold")
end)

test.case("being supervised does not make a service collect its garbage each second", function()
	for _ = 1, 5 do
		service.call(".tools", "collections")
		test.advance(2)
	end
	test.truthy(service.call(".tools", "collections") < 5)
end)
