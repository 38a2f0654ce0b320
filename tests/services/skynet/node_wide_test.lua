-- skynet.datacenter and skynet.multicast on a single node.
local case = require "case"
local datacenter = require "skynet.datacenter"
local inbox = require "inbox"
local multicast = require "skynet.multicast"
local skynet = require "skynet"

case("datacenter_keeps_a_tree_and_wait_returns_once_a_leaf_is_set", function()
	local found = inbox()
	skynet.fork(function() found.put(datacenter.wait("zones", "east")) end)
	skynet.yield()
	case.equal({ datacenter.get "zones", found.count() }, { nil, 0 })
	case.equal(datacenter.set("zones", "east", 1), nil)
	case.equal(found.take(), 1)
	case.equal(datacenter.set("zones", "east", 2), 1)
	case.equal(datacenter.get "zones", { east = 2 })
	case.equal(datacenter.get("zones", "west", "deeper"), nil)
end)

case("a_publication_reaches_each_current_subscriber_with_its_source", function()
	local channel = multicast.new()
	local stayer = skynet.newservice("subscriber", channel.channel)
	local leaver = skynet.newservice("subscriber", channel.channel)
	local first, second = { channel.channel, skynet.self(), "boss", { 9 } }, { channel.channel, skynet.self(), "loot" }
	channel:publish("boss", { 9 })
	case.eventually(function() return #skynet.call(leaver, "lua") == 1 end)
	skynet.call(leaver, "lua", "leave")
	channel:publish "loot"
	case.eventually(function() return #skynet.call(stayer, "lua") == 2 end)
	case.equal({ skynet.call(stayer, "lua"), skynet.call(leaver, "lua") }, { { first, second }, { first } })
end)

case("setting_a_key_with_no_value_removes_it", function()
	datacenter.set("banner", "sale")
	case.equal({ datacenter.set "banner", datacenter.get "banner" }, { "sale" })
end)

case("the_datacenter_answers_under_its_name_and_keeps_false", function()
	skynet.call("DATACENTER", "lua", "UPDATE", "open", false)
	case.equal({ datacenter.get "open", datacenter.wait "open", datacenter.set("open", nil) }, { false, false, false })
	case.equal(datacenter.get "open", nil)
end)

case("setting_a_branch_answers_those_who_wait_above_and_below_it", function()
	local above, below = inbox(), inbox()
	skynet.fork(function() above.put(datacenter.wait "realms") end)
	skynet.fork(function() below.put(datacenter.wait("realms", "north", "port")) end)
	skynet.yield()
	datacenter.set("realms", "north", { port = 7 })
	case.equal({ above.take(), below.take() }, { { north = { port = 7 } }, 7 })
end)

case("a_channel_may_have_its_own_pack_and_is_silent_once_deleted", function()
	local heard = inbox()
	local channel = multicast.new {
		pack = function(text) return skynet.pack(text:upper()) end,
		unpack = function(message, size) return skynet.unpack(message, size) .. "!" end,
		dispatch = function(_, _, text) heard.put(text) end,
	}
	local twin = multicast.new { channel = channel.channel }
	channel:subscribe()
	channel:subscribe()
	channel:publish "boss"
	case.equal(heard.take(), "BOSS!")
	twin:delete()
	channel:publish "late"
	case.equal(heard.count(), 0)
	case.fails(twin.publish, twin, "deleted")
end)

case("a_subscriber_that_has_ended_does_not_disturb_the_publisher", function()
	local channel = multicast.new()
	local gone = skynet.newservice("subscriber", channel.channel)
	local stayer = skynet.newservice("subscriber", channel.channel)
	skynet.kill(gone)
	for i = 1, 3 do channel:publish(i) end
	case.equal(#skynet.call(stayer, "lua"), 3)
end)

case("harbor_queryname_waits_for_a_global_name", function()
	local harbor, found = require "skynet.harbor", inbox()
	skynet.fork(function() found.put(harbor.queryname "LOBBY") end)
	skynet.yield()
	harbor.globalname "LOBBY"
	case.equal(found.take(), skynet.self())
	case.equal(harbor.queryname ".nobody", nil)
	harbor.link(2)
end)

case.run()
