-- Starting a service: arguments, the order of its steps, and failures.
local skynet = require "skynet"
local case = require "case"

local function report(...)
	return skynet.call(skynet.newservice("starter", ...), "lua")
end

case("arguments_arrive_as_strings_split_on_spaces", function()
	case.equal(report(12, 1.5, "two  words", "", "end").arguments, { "12", "1.5", "two", "words", "end" })
	case.equal(skynet.call(skynet.newservice "starter in name", "lua").arguments, { "in", "name" })
	case.equal(report().arguments, {})
end)

case("the_file_runs_then_each_init_then_start_and_only_then_newservice_returns", function()
	case.equal(report("slow").steps, { "loaded", "init 1", "init 2", "start" })
end)

case("a_service_knows_its_name_and_folder", function()
	local found = report "plain"
	case.equal({ found.name, found.path }, { "starter", skynet.getenv "support" .. "/" })
	case.equal(SERVICE_NAME, "start_test")
end)

case("a_service_answers_while_its_start_is_suspended", function()
	local early
	skynet.dispatch("lua", function(_, _, child)
		early = { address = child, steps = skynet.call(child, "lua").steps }
		skynet.ret()
	end)
	local child = skynet.newservice("starter", "call_parent", skynet.self())
	case.equal(early, { address = child, steps = { "loaded", "init 1", "init 2" } })
end)

case("newservice_raises_when_the_service_cannot_start", function()
	case.fails(skynet.newservice, "no_such_service")
	for _, mode in ipairs { "load_error", "load_sleep", "init_error", "start_error" } do
		case.equal({ mode, (pcall(skynet.newservice, "starter", mode)) }, { mode, false })
	end
	case.equal(report("plain").arguments, { "plain" })
end)

case("newservice_returns_nil_when_start_exits", function()
	case.equal({ pcall(skynet.newservice, "starter", "exit") }, { true })
end)

case("a_module_required_late_may_suspend_and_has_run_its_init", function()
	local other
	skynet.fork(function() other = require "slow_module" end)
	local module = require "slow_module"
	case.equal(module, { ready = true, loads = 1 })
	case.eventually(function() return other == module end)
end)

case.run()
