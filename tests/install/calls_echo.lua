local skynet = require "skynet.manager"
local case = require "case"

local echo

case("values_come_back_as_they_went", function()
	echo = skynet.launch "echo"
	local sent = { 1, 2.5, "a\0b", { true, false, deep = { [-1] = math.mininteger } } }
	case.equal(table.pack(skynet.call(echo, "lua", "echo", sent, nil, 7)), table.pack(sent, nil, 7))
end)

case("a_timer_can_send", function()
	local heard
	skynet.dispatch("lua", function(_, _, ...) heard = { ... } end)
	skynet.send(echo, "lua", "later", skynet.self())
	case.eventually(function() return heard end)
	case.equal(heard, { "dig", echo })
end)

case("a_bad_request_fails_only_its_caller", function()
	case.equal(pcall(skynet.call, echo, "lua", "later", "nobody"), false)
	case.equal(pcall(skynet.call, echo, "lua"), false)
	case.equal(pcall(skynet.call, echo, "debug", "PING"), false)
	case.equal(skynet.call(echo, "lua", "echo", 1), 1)
	skynet.kill(echo)
end)

case("a_service_that_cannot_be_made_is_not_there", function()
	case.equal(skynet.launch "missing", nil)
	case.equal(skynet.launch "damaged", nil)
	case.equal(pcall(skynet.call, skynet.launch("echo", "badly"), "lua", "echo"), false)
end)

case.run()
