-- `skynet.db.redis.cluster`, on two nodes that it joins first.
local case = require "case"
local cluster = require "skynet.db.redis.cluster"
local databases = require "databases"
local skynet = require "skynet"

local first, second, client
local heard = {}

case("it_finds_the_nodes_through_any_that_is_up", function()
	first, second = databases.redis(), databases.redis { port = skynet.getenv "other_port" }
	first:cluster("addslotsrange", 0, 8191)
	second:cluster("addslotsrange", 8192, 16383)
	first:cluster("meet", "127.0.0.1", skynet.getenv "other_port", skynet.getenv "other_bus")
	for _, node in ipairs { first, second } do
		case.eventually(function() return node:cluster("info"):find "cluster_state:ok" end)
	end
	local down, up = databases.options { port = skynet.getenv "port" }, databases.options()
	client = cluster.new({ down, up }, { auth = up.auth }, function(...) heard[#heard + 1] = { ... } end)
	case.equal(#client.nodes, 2)
	local lost = cluster.new(down)
	assert(case.fails(lost.get, lost, "key"):find "no node of the Redis cluster can be reached")
end)

case("a_key_has_the_slot_that_the_server_gives_it", function()
	for _, key in ipairs { "", "a", 42, 2 ^ 52 + 1, "{a}b", "b{a}{c}", "{}{a}", "{{a}}", "a{b", "}{a}", "猫" } do
		case.equal(client:keyslot(key), first:cluster("keyslot", key))
	end
end)

case("commands_go_straight_to_their_nodes", function()
	databases.together(100, function(n)
		client:set("key" .. n, n)
		case.equal(client:get("key" .. n), tostring(n))
	end)
	assert(first:dbsize() > 0 and second:dbsize() > 0)
	case.equal(client:eval("return redis.call('get', KEYS[1])", 1, "key7"), "7")
	case.equal({ client:exists "key1", client:call("exists", "none") }, { true, false })
	assert(not (first:info "errorstats" .. second:info "errorstats"):find "MOVED")
	assert(case.fails(client.info, client, "server"):find "has no key")
	assert(case.fails(client.set, client, "key1", {}):find "is a table")
	assert(case.fails(client.lpop, client, "key1"):find "WRONGTYPE")
end)

case("it_follows_a_slot_that_moves", function()
	local slot, from, to = client:keyslot "b", first:cluster "myid", second:cluster "myid"
	second:cluster("setslot", slot, "importing", from)
	first:cluster("setslot", slot, "migrating", to)
	databases.together(10, function() client:incr "b" end)
	case.equal({ client:exists "b", second:cluster("countkeysinslot", slot) }, { true, 1 })
	second:cluster("setslot", slot, "node", to)
	first:cluster("setslot", slot, "node", to)
	case.equal({ client:get "b", client:get "b" }, { "10", "10" })
	assert(first:info("errorstats"):find "MOVED:count=1\r")
end)

case("subscriptions_reach_the_callback", function()
	client:subscribe "news"
	case.eventually(function() return first:pubsub("numsub", "news")[2] + second:pubsub("numsub", "news")[2] == 1 end)
	client:publish("news", "hello")
	case.eventually(function() return heard[1] end)
	case.equal(heard, { { "hello", "news" } })
	client:unsubscribe "news"
	case.eventually(function() return client:publish("news", "unheard") == 0 end)
end)

case("closed_connections_are_opened_anew", function()
	client:close_all_connection()
	case.eventually(function() return first:info("clients"):find "connected_clients:1\r" end)
	case.equal(client:get "key1", "1")
end)

case.run()
