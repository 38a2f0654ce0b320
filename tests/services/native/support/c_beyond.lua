-- Where Skynet would hang, leak or abort.
local skynet = require "skynet.manager"
local case = require "case"
local direct = require "direct"
local net = require "net"
local observer = require "observer"
local socket = require "skynet.socket"

case("a_call_to_a_service_without_a_callback_fails", function()
	assert(case.fails(observer.ask, skynet.launch("puppet", "deaf"), "arguments"):find "has no callback")
end)

case("the_launcher_says_why_an_init_has_failed", function()
	local reason = case.fails(skynet.call, ".launcher", "lua", "LAUNCH", "puppet", "refuse")
	assert(reason:find "its init function returned 7", reason)
	case.equal(observer.take(), "released refuse")
end)

case("a_services_sockets_close_when_it_ends", function()
	local puppet = skynet.launch "puppet"
	local client, server = net.unstarted_pair()
	observer.ask(puppet, "start", server)
	observer.event()
	skynet.kill(puppet)
	case.equal(socket.read(client), false)
	case.equal(observer.take(), "released NULL")
end)

case("a_setting_keeps_its_first_value", function()
	direct.set("colour", "green")
	direct.set("colour", "red")
	case.equal(direct.get "colour", "green")
end)

case("a_lua_service_keeps_its_callback", function()
	direct.take_callback()
	direct.send_to_self "still here"
	case.equal(observer.take(), "still here")
end)

case("bad_arguments_are_refused", function()
	case.equal(direct.send(0, ".observer", observer.TEXT, 0, nil, 10), -1)
	case.equal(observer.ask(skynet.launch "puppet", "listen", 70000, net.HOST), "-1")
	case.equal(direct.timeout(0xffff, 1, 1), -1)
	case.equal(direct.command("QUERY", nil), nil)
end)

case("what_needs_skynets_own_vm_or_allocator_says_so", function()
	assert(case.fails(direct.share_string, "text"):find "lua_sharestring works only in Skynet's own Lua")
	case.equal(direct.ask_jemalloc(), 0)
end)

case("the_memory_figures_are_those_of_lua_heaps", function()
	local by_address, own, total, services = direct.figures()
	case.equal(by_address[skynet.self()], own)
	assert(own > 10000 and total > own and services > 4)
end)

case("a_missing_function_is_named", function()
	case.equal(skynet.launch "greedy", nil)
	assert(case.fails(require, "greedy"):find "undefined symbol: skynet_mq_create")
	case.equal(skynet.launch "direct", nil)
end)

case("a_module_writes_to_the_log", function()
	direct.log_line(("long"):rep(500))
	direct.show_memory "heap of"
	case.equal(direct.command("SIGNAL", skynet.address(skynet.self()) .. " 1"), nil)
	case.equal(direct.command("DANCE", ""), nil)
end)

case.run()
