-- A service that never calls skynet.start does not hold up whoever started it.
local skynet = require "skynet"
local case = require "case"
local outcome = require "outcome"

case("newservice_does_not_hang_on_a_file_without_start", function()
	assert(outcome(skynet.newservice, "unstarted") ~= "hung", "newservice hung")
end)

case.run()
