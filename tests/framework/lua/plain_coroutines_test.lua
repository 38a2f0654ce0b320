-- Lua's own coroutine functions, mixed with the dispatcher's by mistake, work or fail clearly.
local skynet = require "skynet"
local case = require "case"
local outcome = require "outcome"

case("a_bare_yield_in_a_handler_fails_the_caller", function()
	local careless = skynet.newservice "careless"
	case.equal(outcome(skynet.call, careless, "lua", "bare_yield"), "raised")
	case.equal(skynet.call(careless, "lua", "echo", "alive"), "alive")
end)

case("a_call_inside_a_plain_coroutine_gives_its_answer_or_raises", function()
	local careless = skynet.newservice "careless"
	local how, answer = outcome(coroutine.wrap(function() return skynet.call(careless, "lua", "echo", "answer") end))
	if how ~= "raised" then case.equal({ how, answer }, { "returned", "answer" }) end
end)

case.run()
