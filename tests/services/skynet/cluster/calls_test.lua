-- skynet.cluster: a node that talks to itself over loopback.
local case = require "case"
local cluster = require "skynet.cluster"
local inbox = require "inbox"
local net = require "net"
local skynet = require "skynet"

local port, bank = tonumber(skynet.getenv "port"), nil
local address = net.HOST .. ":" .. port

case("open_listens_where_reload_says_and_register_names_a_service", function()
	bank = skynet.newservice "counterpart"
	cluster.register("bank", bank)
	cluster.reload { here = address }
	case.equal({ cluster.open "here" }, { net.HOST, port })
	case.equal(cluster.query("here", "bank"), bank)
	case.fails(cluster.query, "here", "nobody")
end)

case("call_reaches_an_address_a_registered_name_or_a_local_name", function()
	skynet.name(".vault", bank)
	for _, target in ipairs { bank, "@bank", ".vault" } do
		case.equal(table.pack(cluster.call("here", target, "echo", 1.5, nil, { "x" })), { 1.5, nil, { "x" }, n = 3 })
	end
end)

case("sends_arrive_in_order_before_a_later_call", function()
	for i = 1, 3 do cluster.send("here", bank, "note", i) end
	case.equal(cluster.call("here", bank, "notes"), { 1, 2, 3 })
end)

case("a_proxy_is_a_local_address_for_a_remote_service", function()
	local proxy = cluster.proxy("here", "@bank")
	skynet.send(proxy, "lua", "note", "by proxy")
	case.equal(skynet.call(proxy, "lua", "notes")[4], "by proxy")
	case.equal(cluster.proxy "here@bank", proxy)
end)

case("messages_may_be_far_larger_than_a_packet", function()
	local data = net.pattern(300000)
	assert(cluster.call("here", "@bank", "echo", data) == data, "the bytes differ")
end)

case("a_failing_or_missing_callee_fails_the_call_and_not_the_link", function()
	case.fails(cluster.call, "here", "@bank", "fail")
	case.fails(cluster.call, "here", "@nobody", "echo")
	case.fails(cluster.call, "here", 0xfffff, "echo")
	case.equal(cluster.call("here", "@bank", "echo", "alive"), "alive")
end)

case("a_refusal_is_raised_in_the_caller", function()
	local shop = require("skynet.service").new("shop", function()
		local service = require "skyloom.service"
		service.start { commands = { buy = service.refuse } }
	end)
	local refusal = { code = "sold_out", message = "none left" }
	case.equal({ pcall(cluster.call, "here", shop, "buy", "sold_out", "none left") }, { false, refusal })
	local proxy = cluster.proxy("here", shop)
	case.equal({ pcall(skynet.call, proxy, "lua", "buy", "sold_out", "none left") }, { false, refusal })
end)

case("a_call_to_an_unknown_node_waits_for_a_reload_unless_nowaiting_is_set", function()
	local result = inbox()
	skynet.fork(function() result.put(pcall(cluster.call, "later", "@bank", "echo", "found")) end)
	skynet.yield()
	local sender = cluster.get_sender "later"
	case.eventually(function() return skynet.call(sender, "debug", "STAT").task > 0 end)
	case.equal(result.count(), 0)
	cluster.reload { later = address }
	case.equal({ result.take() }, { true, "found" })
	cluster.reload { __nowaiting = true }
	case.fails(cluster.call, "never", "@bank", "echo")
	case.equal(cluster.call("here", "@bank", "echo", "reload only adds"), "reload only adds")
end)

case("unregister_and_a_second_name_take_effect_on_open_links", function()
	local other = skynet.newservice "counterpart"
	cluster.register("first", other)
	case.equal(cluster.call("here", "@first", "echo", 1), 1)
	case.fails(cluster.register, "first", bank)
	cluster.register("second", other)
	case.fails(cluster.call, "here", "@first", "echo")
	case.equal(cluster.query("here", "second"), other)
	cluster.unregister "second"
	cluster.unregister "never"
	case.fails(cluster.call, "here", "@second", "echo")
end)

case("the_first_messages_to_a_node_keep_their_order_and_their_values", function()
	local other, note, notes = skynet.newservice "counterpart", { 1 }, inbox()
	cluster.reload { fresh = address }
	cluster.send("fresh", other, "note", note)
	skynet.fork(function() cluster.call("fresh", other, "note", note) end)
	skynet.fork(function()
		note[1] = 3
		cluster.send("fresh", other, "note", note)
		notes.put(cluster.call("fresh", other, "notes"))
	end)
	note[1] = 2
	case.equal(notes.take(), { { 1 }, { 2 }, { 3 } })
end)

case("a_node_that_is_marked_down_fails_calls_until_it_has_an_address_again", function()
	cluster.reload { fresh = false }
	case.fails(cluster.call, "fresh", bank, "echo")
	cluster.reload { fresh = address }
	case.equal(cluster.call("fresh", bank, "echo", "back"), "back")
	case.fails(cluster.reload, { fresh = 5 })
end)

case("a_service_may_send_before_it_has_started_and_just_before_it_exits", function()
	local other = skynet.newservice "counterpart"
	cluster.reload { early = address, late = address }
	skynet.newservice("hasty_sender", other)
	case.eventually(function() return #skynet.call(other, "lua", "notes") == 2 end)
end)

case("names_can_change_while_links_come_and_go", function()
	for round = 1, 50 do
		require("skynet.socket").close(net.dial(port))
		cluster.register("round" .. round)
	end
	case.equal(cluster.query("here", "round50"), skynet.self())
end)

case("get_sender_gives_a_service_that_takes_packed_requests", function()
	case.equal(skynet.call(cluster.get_sender "here", "lua", "req", bank, skynet.pack("echo", 5)), 5)
end)

case("a_proxy_passes_failures_and_large_messages", function()
	local proxy, data = cluster.proxy("here", bank), net.pattern(100000)
	case.fails(skynet.call, proxy, "lua", "fail")
	assert(skynet.call(proxy, "lua", "echo", data) == data)
	case.equal(skynet.call(cluster.proxy "here.vault", "lua", "echo", 1), 1)
end)

case("a_message_of_many_megabytes_and_a_burst_of_sends_arrive", function()
	local data, other = net.pattern(40000000), skynet.newservice "counterpart"
	assert(cluster.call("here", bank, "echo", data) == data, "the bytes differ")
	for i = 1, 20000 do cluster.send("here", other, "note", i) end
	case.equal(#cluster.call("here", other, "notes"), 20000)
end)

case("a_trace_goes_on_at_the_other_node", function()
	skynet.dispatch("lua", function() skynet.retpack(skynet.tracetag()) end)
	local tags = inbox()
	skynet.fork(function()
		skynet.trace()
		tags.put(skynet.tracetag(), cluster.call("here", skynet.self()))
	end)
	local here, there = tags.take()
	case.equal(there:sub(-#here), here)
end)

case("a_failure_brings_its_cause_back", function()
	assert(case.fails(cluster.call, "here", bank, "fail"):find 'node "here".*refused')
	assert(case.fails(cluster.call, "here", "@nobody"):find "nobody")
	assert(case.fails(cluster.call, "here", ("x"):rep(256)):find "255")
end)

case("open_waits_for_a_reload_that_was_forked_before_it", function()
	local own_port = tonumber(skynet.getenv "port3")
	skynet.fork(cluster.reload, { own = net.HOST .. ":" .. own_port })
	case.equal({ cluster.open "own" }, { net.HOST, own_port })
	assert(case.fails(cluster.open, "nowhere"):find '"nowhere" has no address')
end)

case.run()
