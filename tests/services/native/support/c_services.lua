-- A C service's life, messages and commands. Skynet passes these cases too.
local skynet = require "skynet.manager"
local case = require "case"
local core = require "skynet.core"
local direct = require "direct"
local observer = require "observer"

local ask, take = observer.ask, observer.take

local function command(puppet, ...) return ask(puppet, "command", ...) end
local function hex(address) return (":%x"):format(address) end

case("init_has_run_when_the_launch_returns", function()
	local puppet = skynet.launch("puppet", ".early")
	case.equal(skynet.localname ".early", puppet)
end)

case("init_tells_no_arguments_from_empty_ones", function()
	case.equal(ask(skynet.launch "puppet", "arguments"), "NULL")
	case.equal(ask(skynet.launch("puppet", ""), "arguments") or "", "")
	case.equal(ask(skynet.launch("puppet", "two", "words"), "arguments"), "two words")
end)

case("the_launcher_starts_one", function()
	case.equal(ask(skynet.call(".launcher", "lua", "LAUNCH", "puppet", "a", 1), "arguments"), "a 1")
	case.equal(ask(skynet.call(".launcher", "lua", "LAUNCH", "puppet"), "arguments") or "", "")
end)

case("a_name_with_dots_has_the_functions_of_its_last_part", function()
	case.equal(ask(skynet.launch("game.puppet", "dotted"), "arguments"), "dotted")
end)

case("an_init_that_fails_gives_no_address_and_is_released", function()
	case.equal(skynet.launch("puppet", "refuse"), nil)
	case.equal(take(), "released refuse")
end)

case("it_is_released_when_killed_and_when_it_exits", function()
	skynet.kill(skynet.launch("puppet", "killed"))
	case.equal(take(), "released killed")
	command(skynet.launch("puppet", "exits"), "EXIT")
	case.equal(take(), "released exits")
	local victim = skynet.launch("puppet", ".victim")
	command(".early", "KILL", ".victim")
	case.equal({ take() }, { "released .victim", victim, 0 })
end)

case("a_reference_delays_the_release", function()
	local puppet = skynet.launch("puppet", "held")
	case.equal(direct.grab(puppet), true)
	skynet.kill(puppet)
	ask(".early", "arguments")
	case.equal(observer.count(), 0)
	direct.let_go()
	case.equal(take(), "released held")
	case.equal(direct.grab(puppet), false)
end)

case("a_callback_can_keep_a_message_and_give_it_away", function()
	for _, text in ipairs { "short", ("long"):rep(10000) } do
		skynet.send(".early", "text", text)
		for _ = 1, 100 do ask(".early", "arguments", ("x"):rep(#text % 50)) end
		ask(".early", "forward")
		case.equal(take(), text)
	end
end)

case("a_message_arrives_with_its_type_session_and_source", function()
	direct.send(99, ".early", 200, 8, "body")
	case.equal(take(), "message 200 8 99 body")
	direct.send(0, ".early", observer.CLIENT | observer.GIVES_BLOCK, 0, "given")
	case.equal(take(), ("message 3 0 %d given"):format(skynet.self()))
end)

case("a_timer_is_an_empty_response", function()
	local session = command(".early", "TIMEOUT", 1)
	case.equal(take(), ("message 1 %d 0 NULL"):format(session))
	for _, delay in ipairs { 0, 1 } do
		case.equal(direct.timeout(skynet.localname ".early", delay, 0), 0)
		case.equal(take(), "message 1 0 0 NULL")
	end
end)

case("its_own_thread_can_send_and_set_a_timer", function()
	ask(".early", "thread")
	case.equal(take(), "thread 0")
	case.equal(take(), "message 1 77 0 NULL")
end)

case("commands_give_and_find_names", function()
	local puppet = skynet.launch "puppet"
	case.equal(command(puppet, "REG"), hex(puppet))
	case.equal(command(puppet, "REG", ".first"), "first")
	case.equal(command(puppet, "REG", ".early"), "NULL")
	case.equal(command(puppet, "REG", "global"), "NULL")
	case.equal(command(puppet, "NAME", ".second", hex(skynet.self())), "second")
	case.equal(skynet.localname ".second", skynet.self())
	case.equal(command(puppet, "QUERY", ".first"), hex(puppet))
	case.equal(command(puppet, "QUERY", ".nobody"), "NULL")
end)

case("commands_read_and_add_settings", function()
	command(".early", "SETENV", "motto", "dig deep")
	case.equal(skynet.getenv "motto", "dig deep")
	case.equal(command(".early", "GETENV", "motto"), "dig deep")
	case.equal(command(".early", "GETENV", "unset"), "NULL")
	case.equal(tonumber(command(".early", "STARTTIME")), skynet.starttime())
	case.equal(command(".early", "DANCE"), "NULL")
end)

case("a_command_launches", function()
	local address = command(".early", "LAUNCH", "puppet", ".child")
	case.equal(address, (":%08X"):format(skynet.localname ".child"))
	case.equal(command(".early", "LAUNCH", "missing"), "NULL")
end)

case("a_command_gives_statistics", function()
	local puppet = skynet.launch "puppet"
	case.equal(command(puppet, "STAT", "mqlen"), "0")
	case.equal(command(puppet, "STAT", "message"), "2")
	case.equal(command(puppet, "STAT", "endless"), "0")
	for _, name in ipairs { "cpu", "time" } do assert(command(puppet, "STAT", name):find "^%d+%.%d%d%d%d%d%d$") end
end)

case("a_signal_comes_from_c_and_from_lua", function()
	command(".early", "SIGNAL", hex(skynet.localname ".child"), "0x10")
	case.equal(take(), "signal 16")
	core.command("SIGNAL", hex(skynet.localname ".child") .. " 1")
	case.equal(take(), "signal 1")
end)

case("commands_turn_the_message_log_on_and_off", function()
	local puppet = skynet.launch "puppet"
	command(".early", "LOGON", hex(puppet))
	ask(puppet, "arguments")
	command(".early", "LOGOFF", hex(puppet))
	ask(puppet, "arguments")
	local file <close> = assert(io.open(("%08x.log"):format(puppet)))
	assert(file:read "a":find "617267756d656e7473")
end)

case("a_command_sets_the_monitor", function()
	local early, victim = skynet.localname ".early", skynet.launch("puppet", "watched")
	case.equal(command(early, "MONITOR"), "NULL")
	command(early, "MONITOR", ".early")
	case.equal(command(early, "MONITOR"), hex(early))
	skynet.kill(victim)
	local texts = { (take()), (take()) }
	table.sort(texts)
	case.equal(texts, { ("message 3 0 %d NULL"):format(victim), "released watched" })
end)

case.run()
