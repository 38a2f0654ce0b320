-- With `late_replies`, a request that its handler leaves unanswered may still be answered by hand.
-- config: {"late_replies": true}
local skynet = require "skynet.manager"
local case = require "case"
local background = require "background"

case("a_handler_may_end_and_leave_the_answer_to_a_timer", function()
	skynet.dispatch("lua", function(session, source)
		skynet.timeout(2, function() skynet.redirect(source, 0, "response", session, skynet.pack "late") end)
	end)
	case.equal(skynet.call(skynet.newservice "peer", "lua", "relay", skynet.self()), "late")
end)

case("a_dropped_response_function_fails_its_caller_only_when_the_service_ends", function()
	local careless = skynet.newservice "careless"
	local job = background(skynet.call, careless, "lua", "drop_response")
	skynet.yield()
	skynet.send(careless, "lua", "collect")
	skynet.call(careless, "lua", "echo")
	case.equal(job.done, false)
	skynet.kill(careless)
	case.equal((job.join()), false)
end)

case.run()
