-- skynet.service: named services whose code is a function with no upvalues.
local case = require "case"
local inbox = require "inbox"
local service = require "skynet.service"
local skynet = require "skynet"

local function echo(...)
	local skynet = require "skynet" -- luacheck: ignore 431
	local arguments = { ... }
	skynet.start(function()
		skynet.dispatch("lua", function() skynet.retpack(arguments) end)
	end)
end

case("new_starts_one_service_for_a_name_and_keeps_the_arguments_types", function()
	local address = service.new("first", echo, 7, { "two words" })
	case.equal(service.new("first", echo, "ignored"), address)
	case.equal(skynet.call(address, "lua"), { 7, { "two words" } })
	case.fails(service.new, "closure", function() return tostring(address) end)
end)

case("query_waits_until_the_service_exists", function()
	local found, provider = inbox(), skynet.uniqueservice "service_provider"
	skynet.fork(function() found.put(service.query "second") end)
	skynet.yield()
	skynet.call(provider, "debug", "PING") -- handled after the query
	case.equal(found.count(), 0)
	local address = service.new("second", echo)
	case.equal(found.take(), address)
end)

case("close_ends_the_service_and_frees_its_name", function()
	local address = service.new("third", echo, 1)
	case.equal({ service.close "third", service.close "third" }, { true, false })
	case.fails(skynet.call, address, "lua")
	case.equal(skynet.call(service.new("third", echo, 2), "lua"), { 2 })
end)

case("a_failed_start_fails_new_and_those_who_wait", function()
	local found = inbox()
	skynet.fork(function() found.put(pcall(service.query, "broken")) end)
	skynet.yield()
	case.fails(service.new, "broken", function() error "no" end)
	case.equal((found.take()), false)
end)

case("a_failed_start_can_be_tried_again", function()
	case.equal(skynet.call(service.new("broken", echo, "mended"), "lua"), { "mended" })
end)

case.run()
