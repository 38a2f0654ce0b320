-- Killing a service fails the requests that it had already taken.
local skynet = require "skynet"
local case = require "case"
local outcome = require "outcome"

local function kill_when_taken(address)
	skynet.fork(function()
		case.eventually(function() return skynet.call(address, "lua", "pending") == 1 end)
		skynet.kill(address)
	end)
end

case("kill_fails_a_request_whose_handler_is_suspended", function()
	local careless = skynet.newservice "careless"
	kill_when_taken(careless)
	case.equal(outcome(skynet.call, careless, "lua", "stall"), "raised")
end)

case("kill_fails_a_held_request_that_was_sent_by_name", function()
	local careless = skynet.newservice "careless"
	skynet.name(".careless", careless)
	kill_when_taken(careless)
	case.equal(outcome(skynet.call, ".careless", "lua", "hold"), "raised")
end)

case.run()
