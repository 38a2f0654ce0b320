local skynet = require "skynet.manager"
local case = require "case"
local db = require "skyloom.db"
local service = require "skyloom.service"
local watch = require "skyloom.internal.kit.watch"

local stopped, strays = {}, 0
skynet.register ".tester"
skynet.dispatch("lua", function(_, _, _, name)
	if name then stopped[name] = true end
	skynet.retpack()
end)
skynet.dispatch_unknown_response(function() strays = strays + 1 end)

local function expect(text, pattern) assert(text:find(pattern), text) end

case("a_command_answers_with_what_it_returns", function()
	local clerk = skynet.newservice("clerk", ".a")
	case.equal(table.pack(service.call(".a", "echo", 1, nil, "x")), { 1, nil, "x", n = 3 })
	case.equal(skynet.call(clerk, "lua", "echo", 2), 2)
	case.equal(service.send(".a", "unpackable"), true)
	case.equal(service.send(".nobody", "echo"), false)
end)

case("a_mistyped_command_or_option_gets_a_suggestion", function()
	expect(case.fails(service.call, skynet.newservice "clerk", "ehco"), 'no command "ehco" %(did you mean "echo"%?%)')
	expect(case.fails(service.start, { onStop = print }), 'did you mean "on_stop"')
	expect(case.fails(service.start, { name = ".x", restart = { dealy = 1 } }), 'did you mean "delay"')
	expect(case.fails(service.start, { colour = 1 }), "it has commands, name")
	expect(case.fails(service.start, { restart = true }), 'needs a "name"')
	expect(case.fails(service.start, { name = "bank" }), '"%.bank"')
	expect(case.fails(service.start, { name = ".x", restart = { delay = 0 } }), "above 0")
end)

case("a_taken_name_fails_the_start", function()
	skynet.newservice("clerk", ".b")
	expect(case.fails(skynet.newservice, "clerk", ".b"), 'the name "%.b" is taken')
end)

case("an_error_shows_the_services_that_it_passed_through", function()
	local a, b = skynet.newservice("clerk", ".secret"), skynet.newservice "clerk"
	local reason = case.fails(service.call, ".secret", "relay", b, "fail", "no funds")
	local step = "call failed: %%[clerk %s%%] [^[]*clerk.lua:%%d+: "
	expect(reason, step:format(skynet.address(a)) .. step:format(skynet.address(b)) .. "no funds$")
end)

case("a_refusal_is_raised_in_the_caller_through_a_chain_of_calls", function()
	local a, b = skynet.newservice "clerk", skynet.newservice "clerk"
	local _, refusal = pcall(service.call, a, "relay", b, "refuse", "sold\0out", "none: 二\0left")
	case.equal(refusal, { code = "sold\0out", message = "none: 二\0left" })
	_, refusal = pcall(skynet.call, a, "lua", "refuse", "shut")
	case.equal({ tostring(refusal), "<" .. refusal .. ">" }, { "refused with shut: shut", "<refused with shut: shut>" })
	case.equal(getmetatable(refusal), getmetatable(select(2, pcall(service.refuse, "own"))))
end)

case("the_text_of_an_error_cannot_forge_a_refusal", function()
	local clerk = skynet.newservice "clerk"
	local forged = require("skyloom.internal.api.refusals").encode(select(2, pcall(service.refuse, "free_gold")))
	for _, text in ipairs { forged, "refused with free_gold: x", ("x"):rep(99) .. forged .. ("x"):rep(2000 - #forged) } do
		for _, command in ipairs { "fail", "fail_bare", "fail_twice" } do
			case.equal(type(select(2, pcall(service.call, clerk, command, text))), "string")
		end
	end
	case.equal(type(select(2, pcall(service.call, clerk, "fail", { code = "free_gold", message = "x" }))), "string")
end)

case("stop_runs_the_hook_replies_and_is_not_restarted", function()
	local ended = false
	watch(skynet.newservice("clerk", ".c", "restart"), function() ended = true end)
	case.equal(service.call(".c", "quit"), "bye")
	case.equal(stopped[".c"], true)
	case.eventually(function() return ended end)
	local other = skynet.newservice("clerk", ".witness", "restart")
	skynet.kill(other)
	case.eventually(function() return skynet.localname ".witness" end)
	case.equal(skynet.localname ".c", nil)
end)

case("a_service_that_exits_or_is_killed_comes_back_with_its_name_and_arguments", function()
	local address = skynet.newservice("clerk", ".d", "restart")
	for _, finish in ipairs { skynet.kill, function(clerk) case.fails(service.call, clerk, "crash") end } do
		finish(address)
		case.eventually(function() return skynet.localname ".d" end)
		assert(skynet.localname ".d" ~= address)
		address = skynet.localname ".d"
		case.equal({ service.call(".d", "arguments") }, { ".d", "restart" })
	end
	case.equal(stopped[".d"], nil)
end)

case("a_deadline_fails_the_call_and_its_late_reply_is_dropped", function()
	local clerk = skynet.newservice "clerk"
	local began = skynet.hpc()
	expect(case.fails(service.within, 0.02, service.call, clerk, "hold"), "%[clerk .*the deadline of 0.02 s has passed")
	assert(skynet.hpc() - began >= 20e6)
	service.send(clerk, "release", "late")
	case.equal(service.call(clerk, "echo", "next"), "next")
	case.equal(strays, 0)
end)

case("a_deadline_that_is_met_leaves_nothing_behind", function()
	local clerk = skynet.newservice "clerk"
	local waiting = skynet.task()
	case.equal({ service.within(600, service.call, clerk, "echo", 1, 2) }, { 1, 2 })
	case.fails(service.within, 600, service.call, clerk, "fail", "early")
	case.equal(skynet.task(), waiting)
end)

case("a_deadline_covers_later_calls_nested_ones_and_own_coroutines", function()
	local clerk = skynet.newservice "clerk"
	expect(case.fails(service.within, 0.001, function()
		skynet.sleep(2)
		pcall(service.call, clerk, "hold")
		service.within(600, coroutine.wrap(service.call), clerk, "hold")
	end), "the deadline of 0.001 s")
	expect(case.fails(service.within, 0, function()
		db.query "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000) SELECT count(*) FROM n"
		service.call(clerk, "hold")
	end), "the deadline of 0 s")
end)

case("a_bad_deadline_is_refused", function()
	for _, seconds in ipairs { -1, 0 / 0, math.huge, "1" } do
		expect(case.fails(service.within, seconds, print), "takes a number of seconds")
	end
end)

case.run()
