-- The debug_console service. It greets with one line; a command is a line, and its answer ends with the line
-- "<CMD OK>" or "<CMD Error>". A table is shown as one "key<TAB>value" line for each key.
-- config: {"logpath": "."}
local case = require "case"
local net = require "net"
local skynet = require "skynet"
local socket = require "skynet.socket"

local link, target, address

local function run(line, ending)
	socket.write(link, line .. "\n")
	local lines = {}
	repeat
		lines[#lines + 1] = assert(socket.readline(link))
	until lines[#lines]:find "^<CMD .*>$"
	case.equal(table.remove(lines), ending or "<CMD OK>")
	return "\n" .. table.concat(lines, "\n") .. "\n"
end

local function expect(text, pattern)
	return text:match(pattern) or error(("%q is not in %q"):format(pattern, text), 2)
end

case("help_lists_the_commands_and_an_unknown_one_is_an_error", function()
	local port = tonumber(skynet.getenv "port")
	skynet.newservice("debug_console", net.HOST, port)
	link = net.dial(port)
	assert(socket.readline(link))
	target = skynet.newservice("counterpart", "east", 2)
	address = skynet.address(target)
	local help = run "help"
	for name in ("list stat mem gc info inject call start kill clearcache"):gmatch "%S+" do
		expect(help, "\n" .. name .. "\t")
	end
	run("dance", "<CMD Error>")
end)

case("list_stat_mem_and_gc_have_a_line_for_each_service", function()
	expect(run "list", "\n" .. address .. "\tsnlua counterpart east 2\n")
	local stat = expect(run "stat", "\n" .. address .. "\t[^\n]*")
	for _, field in ipairs { "cpu", "message", "mqlen", "task" } do expect(stat, "\t" .. field .. ":%d") end
	expect(run "mem", "\n" .. address .. "\t[%d.]+ Kb %(snlua counterpart")
	expect(run "gc\r", "\n" .. address .. "\t[%d.]+ Kb")
end)

case("info_shows_the_info_func_for_an_address_bare_hex_or_a_local_name", function()
	skynet.name(".target", target)
	for _, name in ipairs { address, ("%x"):format(target), ".target" } do
		case.equal(run("info " .. name .. " hello"), "\nnotes\t0\nword\thello\n")
	end
end)

case("call_evaluates_its_arguments_and_shows_the_results", function()
	expect(run("call " .. address .. ' "echo", 20 + 22, "two words"'), "\n1\t42\n2\ttwo words\n")
	run("call " .. address .. ' "fail"', "<CMD Error>")
end)

-- _P.<protocol> holds, by name, the tables among the upvalues of that protocol's dispatch function.
case("inject_runs_a_file_in_the_service_and_can_patch_its_handlers", function()
	local patch = 'function _P.lua.commands.fail() return "mended" end print(SERVICE_NAME, ...)'
	assert(io.open("patch.lua", "w")):write(patch):close()
	expect(run("inject " .. address .. " patch.lua now"), "\ncounterpart\tnow\n")
	case.equal(skynet.call(target, "lua", "fail"), "mended")
end)

case("start_launches_a_service_and_kill_removes_it", function()
	run "clearcache"
	local started = expect(run "start counterpart", "\n(:%x+)\tcounterpart")
	local handle = tonumber(started:sub(2), 16)
	case.equal(skynet.call(handle, "lua", "echo", "up"), "up")
	run("kill " .. started)
	case.fails(skynet.call, handle, "lua", "echo")
	case.equal(run("list"):find(started), nil)
end)

case("task_killtask_ping_and_dbgcmd_reach_the_service", function()
	local own, token = skynet.address(skynet.self()), {}
	local sleeper = skynet.fork(skynet.wait, token)
	skynet.yield()
	local thread = tostring(sleeper):match "0x%x+"
	expect(run("task " .. own), thread)
	expect(run("uniqtask " .. own), "sessions:")
	run(("killtask %s %s"):format(own, thread))
	case.equal(skynet.wakeup(token), nil)
	expect(run("ping " .. address), "^\n%d+\n$")
	expect(run("dbgcmd " .. address .. " STAT"), "\nmqlen\t0\n")
end)

case("the_nodes_keys_sockets_memory_and_unique_services_are_shown", function()
	run "setenv motto onward"
	case.equal(run "getenv motto", "\nmotto\tonward\n")
	expect(run "netstat", "type:LISTEN")
	expect(run "cmem", "\ntotal\t%d")
	expect(run "jmem", "\nstats.resident\t")
	local unique = skynet.uniqueservice "counterpart"
	expect(run "service", "\ncounterpart\t" .. skynet.address(unique))
	run("exit " .. skynet.address(unique))
	case.fails(skynet.call, unique, "lua", "echo")
end)

case("trace_turns_tracing_on_and_off", function()
	local own = skynet.address(skynet.self())
	skynet.dispatch("lua", function() skynet.retpack(type(skynet.tracetag()) == "string") end)
	for _, step in ipairs { { "on", true }, { "lua off", false }, { "lua on", true }, { "off", false } } do
		run(("trace %s %s"):format(own, step[1]))
		case.equal(skynet.call(skynet.self(), "lua"), step[2])
	end
end)

case("log_logoff_and_logon_switch_the_message_log", function()
	local logged = expect(run "log counterpart", "\n(:%x+)\t")
	local function is_logged(word)
		skynet.call(logged, "lua", "echo", word)
		skynet.call(logged, "lua", "echo")
		local file <close> = assert(io.open(logged:sub(2) .. ".log"))
		return file:read("a"):find(require("skynet.crypt").hexencode(word)) ~= nil
	end
	case.equal(is_logged "first", true)
	run("logoff " .. logged)
	case.equal(is_logged "second", false)
	run("logon " .. logged)
	case.equal(is_logged "third", true)
end)

case("signal_interrupts_an_endless_handler", function()
	local looper = require("skynet.service").new("looper", function()
		require("skynet").dispatch("lua", function()
			-- ThreadSanitizer holds a signal back until its thread calls the C library.
			while true do os.time() end
		end)
	end)
	local ended = false
	skynet.fork(function() ended = not pcall(skynet.call, looper, "lua") end)
	case.eventually(function() return run("signal " .. skynet.address(looper)) and ended end)
end)

case("a_bad_argument_gets_an_error_that_names_it", function()
	for line, cause in pairs {
		["info"] = "address",
		["kill fffff"] = "no service fffff",
		["start absent"] = "absent",
		["stat soon"] = "soon",
		["inject 1 absent.lua"] = "absent.lua",
		["call 1"] = "values",
		["debug 1"] = "inject",
		["snax x"] = "snax",
		["dumpheap"] = "jemalloc",
	} do
		expect(run(line, "<CMD Error>"), cause)
	end
end)

local function exchange(text)
	local id = net.dial(tonumber(skynet.getenv "port"))
	socket.write(id, text)
	return socket.readall(id)
end

case("a_get_or_a_post_runs_one_command", function()
	expect(exchange "GET /getenv/motto HTTP/1.1\r\nHost: [::1]:8000\r\nUser-Agent: curl\r\n\r\n", "onward\n<CMD OK>\n$")
	expect(exchange "POST / HTTP/1.0\r\nContent-Length: 12\r\n\r\ngetenv motto", "onward\n<CMD OK>\n$")
end)

case("nothing_that_a_browser_sends_is_run", function()
	for _, text in ipairs {
		"GET /setenv/owned/1 HTTP/1.1\r\nHost: localhost\r\nUser-Agent: Mozilla/5.0\r\n\r\n",
		"GET /setenv/owned/1 HTTP/1.1\r\nHost: localhost\r\nSec-Fetch-Site: cross-site\r\n\r\n",
		"GET /setenv/owned/1 HTTP/1.1\r\nHost: localhost\r\nReferer: http://page.test/\r\n\r\n",
		"GET /setenv/owned/1 HTTP/1.1\r\nHost: rebound.test:8000\r\n\r\n",
		"POST / HTTP/1.1\r\nOrigin: null\r\nContent-Length: 16\r\n\r\n\nsetenv owned 1\n",
		"PUT / HTTP/1.1\r\nContent-Length: 16\r\n\r\n\nsetenv owned 1\n",
		"\22\3\1\2\0\nsetenv owned 1\n",
	} do
		expect(exchange(text), "<CMD Error>\n$")
	end
	case.equal(skynet.getenv "owned", nil)
end)

case("an_endless_line_is_refused", function() expect(exchange(("x"):rep((1 << 20) + 1)), "at most") end)

case.run()
