-- config: {"thread": 2}
local skynet = require "skynet"
local case = require "case"

case("busy_workers_do_not_pass_a_waiting_service_back_and_forth", function()
	local STEPS, EVERY = 200, 10
	local runners, heard, late = { skynet.newservice "relay_runner", skynet.newservice "relay_runner" }, 0, 0
	skynet.dispatch("lua", function(_, _, sent_at)
		heard = heard + 1
		if skynet.getenv("step " .. sent_at + 5) then late = late + 1 end
	end)
	for step = 1, STEPS do
		skynet.send(runners[step % 2 + 1], "lua", step, STEPS, step % EVERY == 0 and skynet.self())
	end
	case.eventually(function() return heard == STEPS // EVERY end)
	case.equal(late, 0)
end)

case.run()
