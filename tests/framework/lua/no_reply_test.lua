-- A request that will never be answered fails its caller.
-- One that was handed on by ignoreret, redirect or a response function still in reach may yet be answered.
local skynet = require "skynet"
local case = require "case"
local outcome = require "outcome"

case("a_handler_that_ends_without_answering_fails_the_caller", function()
	local careless = skynet.newservice "careless"
	case.equal(outcome(skynet.call, careless, "lua", "forget"), "raised")
	case.equal(outcome(skynet.call, careless, "lua", "forget_later"), "raised")
	case.equal(skynet.call(careless, "lua", "echo", "alive"), "alive")
end)

case("a_response_function_that_is_collected_fails_the_caller", function()
	local careless = skynet.newservice "careless"
	case.equal(outcome(function()
		skynet.fork(skynet.send, careless, "lua", "collect")
		skynet.call(careless, "lua", "drop_response")
	end), "raised")
	case.equal(skynet.call(careless, "lua", "echo", "alive"), "alive")
end)

case("a_service_without_a_handler_fails_the_caller", function()
	local deaf = skynet.newservice "deaf"
	case.equal(outcome(skynet.call, deaf, "lua", "anyone"), "raised")
	case.equal(outcome(skynet.call, deaf, "debug", "PING"), "returned")
end)

case("a_request_that_cannot_be_unpacked_fails_the_caller", function()
	local careless = skynet.newservice "careless"
	case.equal(outcome(skynet.rawcall, careless, "lua", skynet.packstring("echo", "cut short"):sub(1, -3)), "raised")
	case.equal(skynet.call(careless, "lua", "echo", "alive"), "alive")
end)

case.run()
