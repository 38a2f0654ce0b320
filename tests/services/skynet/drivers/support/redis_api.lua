-- What `skynet.db.redis` does on Skynet too.
local case = require "case"
local databases = require "databases"
local redis = require "skynet.db.redis"

local db

case("replies_are_lua_values", function()
	db = databases.redis()
	case.equal(db:flushall(), "OK")
	case.equal(db:set("a", "\0\r\n\255"), "OK")
	case.equal({ db:get "a", db:GET "a", (db:get "none") }, { "\0\r\n\255", "\0\r\n\255" })
	case.equal(db:incrby("n", math.mininteger), math.mininteger)
	case.equal(db:mget("none", "a"), { nil, "\0\r\n\255" })
	case.equal(db:lrange("none", 0, -1), {})
	case.equal(db:blpop("none", 0.01), nil)
	case.equal(db:eval("return {1, {'x', {}}, redis.status_reply 'fine'}", 0), { 1, { "x", {} }, "fine" })
end)

case("the_old_name_gives_the_same_module", function()
	package.path = package.path .. ";" .. package.path:gsub("lualib/%?%.lua", "lualib/compat10/?.lua")
	assert(require "redis" == redis)
end)

case("arguments_go_as_text_alone_or_in_a_list", function()
	db:rpush("list", 1, 2.0, 0.1, true, "", setmetatable({}, { __tostring = function() return "shown" end }))
	db:rpush { "list", "listed" }
	db:rpush(table.pack("list", "packed"))
	case.equal(db:lrange("list", 0, -1), { "1", "2.0", "0.1", "true", "", "shown", "listed", "packed" })
	local many = { "big" }
	for n = 1, 100000 do many[n + 1] = n end
	case.equal(db:rpush(many), 100000)
	case.equal(#db:lrange("big", 0, -1), 100000)
	local long = ("0123456789"):rep(300000)
	assert(db:echo(long) == long)
end)

case("exists_and_sismember_give_booleans", function()
	db:sadd("set", 1)
	case.equal({ db:exists "set", db:exists "none", db:exists { "none", "set" } }, { true, false, true })
	case.equal({ db:sismember("set", 1), db:sismember("set", 2), db:hexists("none", 1) }, { true, false, 0 })
end)

case("an_error_reply_raises", function()
	assert(case.fails(db.incr, db, "set"):find "WRONGTYPE")
	assert(case.fails(db.nonsense, db):find "unknown command")
	assert(case.fails(db.get, db, nil):find "wrong number of arguments")
	case.equal(db:ping(), "PONG")
end)

case("a_pipeline_gives_the_last_reply_or_all", function()
	case.equal(db:pipeline { { "set", "p", 1 }, { "incr", "set" }, { "incr", "p" } }, 2)
	assert(case.fails(db.pipeline, db, { { "incr", "p" }, { "incr", "set" } }):find "WRONGTYPE")
	local replies = { "kept" }
	assert(db:pipeline({ { "get", "p" }, { "get", "none" }, { "incr", "a" } }, replies) == replies)
	local refusal = { ok = false, out = "ERR value is not an integer or out of range" }
	case.equal(replies, { "kept", { ok = true, out = "3" }, { ok = true }, refusal })
	case.fails(db.pipeline, db, {})
end)

case("a_transaction_runs_unless_a_watched_key_changed", function()
	case.equal({ db:multi(), db:set("t", 1), db:incr "t", db:exec() }, { "OK", "QUEUED", "QUEUED", { "OK", 2 } })
	db:watch "t"
	databases.redis():set("t", 5)
	case.equal({ db:multi(), db:incr "t", db:exec() }, { "OK", "QUEUED" })
	case.equal({ db:multi(), db:incr "t", db:discard(), db:get "t" }, { "OK", "QUEUED", "OK", "5" })
	local succeeded, replies = pcall(db.pipeline, db, { { "multi" }, { "incr", "t" }, { "incr", "a" }, { "exec" } })
	case.equal({ succeeded, replies }, { false, { 6, "ERR value is not an integer or out of range" } })
end)

case("a_login_takes_a_user_and_a_database", function()
	db:acl("setuser", "alice", "on", ">wonder", "+@all", "~*")
	local alice = databases.redis { username = "alice", auth = "wonder", db = 3 }
	case.equal({ alice:acl "whoami", alice:exists "a" }, { "alice", false })
	alice:disconnect()
	case.equal(alice.get, nil)
	case.fails(databases.redis, { auth = "wrong" })
	case.fails(databases.redis, { db = 99 })
end)

case("coroutines_share_a_connection_and_keep_their_order", function()
	databases.together(500, function(n)
		case.equal(db:incr "count", n)
		case.fails(db.incr, db, "set")
		case.equal(db:pipeline { { "ping" }, { "echo", n } }, tostring(n))
	end)
end)

case("a_watch_gets_what_is_published", function()
	local watch = redis.watch(databases.options())
	watch:subscribe("news", "sport")
	watch:psubscribe "room.*"
	case.eventually(function() return db:pubsub "numpat" == 1 end)
	db:publish("sport", "goal")
	db:publish("room.1", "hello")
	case.equal({ watch:message() }, { "goal", "sport" })
	case.equal({ watch:message() }, { "hello", "room.1", "room.*" })
	watch:unsubscribe "sport"
	watch:punsubscribe "room.*"
	case.eventually(function() return db:pubsub "numpat" == 0 end)
	case.equal({ db:publish("sport", "unheard"), db:publish("news", "heard") }, { 0, 1 })
	case.equal({ watch:message() }, { "heard", "news" })
	watch:disconnect()
	case.eventually(function() return db:publish("news", "unheard") == 0 end)
end)

case("crc16_is_that_of_redis_cluster", function() case.equal(require "skynet.db.redis.crc16" "123456789", 0x31c3) end)

case.run()
