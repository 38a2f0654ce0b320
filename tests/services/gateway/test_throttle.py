CASE = """
local test = require "skyloom.test"
local throttle = require("skyloom.internal.gateway.throttle").new("guesses_per_name", "too many", "success")
local limits = require("skyloom.internal.gateway.limits").values
limits.guesses_per_name, limits.throttle_seconds = 1, 120

test.case("the wait", function()
	for key = 1, 200 do
		test.advance(0.137)
		throttle:run(key, tostring, key)
		local _, refusal = pcall(throttle.run, throttle, key, tostring, key)
		test.equal(refusal.message:match "in (%d+) s", "120")
	end
end)
"""


def test_the_wait_that_a_refusal_names_is_free_of_rounding_errors(skyloom):
    skyloom.write("config.lua", 'start = "main"')
    skyloom.write("main.lua", "")
    skyloom.write("wait_test.lua", CASE)
    run = skyloom.run("test", "wait_test.lua")
    assert run.exit_status() == 0, run.log()
