-- A Lua service's C module. Skynet passes these cases too.
local skynet = require "skynet.manager"
local case = require "case"
local direct = require "direct"
local driver = require "skynet.socketdriver"
local inbox = require "inbox"
local observer = require "observer"

local TEXT, take = observer.TEXT, observer.take

case("it_finds_its_service", function()
	case.equal({ direct.handle(), direct.current() }, { skynet.self(), skynet.self() })
	case.equal({ direct.query ".observer", direct.find "observer" }, { skynet.self(), skynet.self() })
	case.equal({ direct.query ":2a", direct.query ".nobody" }, { 42, 0 })
	case.equal({ direct.is_remote(skynet.self()) }, { false, 0 })
	case.equal({ direct.is_remote(0x05000001) }, { true, 5 })
end)

case("it_shares_the_services_sessions", function()
	local first = skynet.genid()
	case.equal(direct.session(), first + 1)
	case.equal(direct.send(0, ":0", TEXT | observer.WANTS_SESSION, 0), first + 2)
	case.equal(direct.send(0, ".observer", TEXT | observer.WANTS_SESSION, 0, "asks"), first + 3)
	case.equal({ take() }, { "asks", skynet.self(), first + 3 })
end)

case("a_send_that_fails_says_so", function()
	for _, tag in ipairs { 0, observer.GIVES_BLOCK } do
		for _, nobody in ipairs { ".nobody", ":ffff", ":0" } do case.equal(direct.send(0, nobody, tag, 0, "lost"), -1) end
		case.equal(direct.send(0, ".observer", tag, 0, "huge", 1 << 60), -2)
	end
end)

case("it_pushes_into_a_mailbox", function()
	case.equal(direct.push(skynet.self(), TEXT, "pushed"), 0)
	case.equal({ take() }, { "pushed", 5, 6 })
	case.equal(direct.push(0xffff, TEXT, "lost"), -1)
	direct.push(skynet.launch "puppet", 200, "typed")
	case.equal(take(), "message 200 6 5 typed")
	direct.send_to_self "own"
	case.equal({ take() }, { "own", 5, 0 })
end)

case("it_reads_the_clocks_and_settings_that_lua_does", function()
	local before, now, after = skynet.now(), direct.now(), skynet.now()
	assert(before <= now and now <= after)
	case.equal(direct.start_time(), skynet.starttime())
	local spent = direct.thread_time()
	repeat until direct.thread_time() > spent
	direct.set("colour", "green")
	case.equal({ skynet.getenv "colour", direct.get "colour", direct.get "unset" }, { "green", "green" })
end)

case("it_has_the_allocator", function() case.equal({ direct.grow_and_free() }, { "abc", true }) end)

case("it_can_call_a_c_services_function", function() case.equal(require "borrower", 42) end)

case("it_reads_the_socket_messages_of_its_service", function()
	local events = inbox()
	skynet.register_protocol {
		name = "socket",
		id = skynet.PTYPE_SOCKET,
		unpack = direct.read_event,
		dispatch = function(_, _, ...) events.put(...) end,
	}
	local port = tonumber(skynet.getenv "port")
	local listener = driver.listen("127.0.0.1", port)
	case.equal({ events.take() }, { 2, listener, port, "127.0.0.1" })
	driver.start(listener)
	local client = driver.connect("127.0.0.1", port)
	repeat
		local kind, id, number, text = events.take()
		if kind == 2 and id == client then driver.send(client, "bytes") end
		if kind == 4 then driver.start(number) end
		if kind == 1 then case.equal({ number, text }, { 5, "bytes" }) end
	until kind == 1
end)

case.run()
