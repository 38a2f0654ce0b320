-- More ways in which a request could be lost, and what its caller is told.
local skynet = require "skynet.manager"
local case = require "case"
local gone = require "gone"

case("the_caller_is_told_the_first_cause_through_a_chain", function()
	local a, b = skynet.newservice "peer", skynet.newservice "peer"
	local reason = case.fails(skynet.call, a, "lua", "relay", b, "fail", "the vault is empty")
	assert(reason:find "call failed: .*call failed: .*peer.lua:%d+: the vault is empty$", reason)
end)

case("a_forgotten_reply_names_the_handler_and_the_config_key", function()
	local reason = case.fails(skynet.call, skynet.newservice "peer", "lua", "note")
	assert(reason:find "peer.lua:%d+ ended without replying" and reason:find "late_replies", reason)
end)

case("a_redirect_to_a_service_that_has_ended_fails_the_caller", function()
	local dead = skynet.newservice "peer"
	skynet.kill(dead)
	for _, ignores in ipairs { false, true } do
		skynet.dispatch("lua", function(session, source)
			if ignores then skynet.ignoreret() end
			skynet.redirect(dead, source, "lua", session, "")
		end)
		case.fails(skynet.call, skynet.newservice "peer", "lua", "relay", skynet.self())
	end
end)

case("an_unanswered_client_packet_fails_no_call_that_has_its_number", function()
	local handled = false
	skynet.register_protocol { name = "client", id = 3, unpack = skynet.tostring }
	skynet.dispatch("client", function() handled = true end)
	skynet.dispatch("lua", function(session)
		skynet.fork(skynet.redirect, skynet.self(), skynet.self(), "client", session, "packet")
		case.eventually(function() return handled end)
		skynet.retpack "answered"
	end)
	case.equal(skynet.call(skynet.self(), "lua"), "answered")
end)

case("an_answer_that_cannot_be_packed_fails_the_caller", function()
	skynet.dispatch("lua", function() skynet.retpack(print) end)
	assert(case.fails(skynet.call, skynet.self(), "lua"):find "cannot pack a function")
end)

case("a_response_function_that_a_quiet_service_drops_fails_the_caller_in_time", function()
	assert(case.fails(skynet.call, skynet.newservice "careless", "lua", "drop_response"):find "dropped unused")
end)

case("the_payload_in_hand_may_be_passed_on_or_trashed_without_forward_type", function()
	local peer = skynet.newservice "peer"
	skynet.register_protocol { name = "raw", id = 70, unpack = function(...) return ... end }
	skynet.dispatch("raw", function(_, _, message, size)
		skynet.trash(message, size)
		skynet.ret(skynet.rawcall(peer, "lua", message, size))
	end)
	case.equal(skynet.unpack(skynet.rawcall(skynet.self(), "raw", skynet.pack("echo", "whole"))), "whole")
end)

case("a_name_reaches_its_next_owner", function()
	for round = 1, 2 do
		local peer = skynet.newservice "peer"
		skynet.name(".seat", peer)
		case.equal({ round, skynet.call(".seat", "lua", "api", "self") }, { round, peer })
		skynet.send(".seat", "lua", "exit")
		gone(peer)
	end
end)

case("an_address_may_be_a_string_of_digits_as_in_a_services_arguments", function()
	case.equal(skynet.call(tostring(skynet.newservice "peer"), "lua", "echo", 1), 1)
end)

case("a_unique_service_that_failed_to_start_can_be_tried_again", function()
	case.fails(skynet.uniqueservice, "starter", "start_error")
	case.equal(skynet.call(skynet.uniqueservice("starter", "plain"), "lua").arguments, { "plain" })
end)

case("pairs_shows_the_whole_module", function()
	local fields = {}
	for name, value in pairs(skynet) do fields[name] = type(value) end
	case.equal({ fields.uniqtask, fields.starttime, fields.PTYPE_SNAX, fields.cache }, {
		"function",
		"function",
		"number",
		"table",
	})
end)

case.run()
