-- `skynet.db.redis` on bad input, and when its connection drops.
local case = require "case"
local databases = require "databases"
local redis = require "skynet.db.redis"
local skynet = require "skynet"
local socketchannel = require "skynet.socketchannel"

local admin
local expect = databases.fails_with

local function drop(db)
	admin:client("kill", "type", "normal")
	case.eventually(function() return not db[1].__sock.is_open end)
end

case("a_failed_connect_names_its_cause", function()
	admin = databases.redis()
	admin:flushall()
	expect("WRONGPASS", databases.redis, { auth = "wrong" })
	expect("DB index is out of range", databases.redis, { db = 99 })
	expect('"host"', redis.connect)
	expect("refused", databases.redis, { port = skynet.getenv "port" })
end)

case("misuse_raises_and_the_connection_goes_on", function()
	local id = admin:client "id"
	expect("argument 2 of the Redis command SET is nil", admin.set, admin, "key", nil)
	expect("command 1 of the pipeline is no table", admin.pipeline, admin, { "get", "key" })
	expect("starts with its name", admin.pipeline, admin, { { "multi" }, {} })
	expect("cannot have 2000000 arguments", admin.del, admin, { n = 2000000 })
	expect("WRONGTYPE", admin.sismember, admin, admin:set("text", 1) and "text", 1)
	case.equal(admin:client "id", id)
end)

case("the_next_command_logs_in_again_as_it_last_did", function()
	admin:acl("setuser", "bob", "on", ">builder", "+@all", "~*")
	local db = databases.redis { db = 2 }
	local function login() return { db:client("info"):match " db=(%d+).* user=(%a+)" } end
	drop(db)
	databases.together(20, function() case.equal(login(), { "2", "default" }) end)
	db:auth("bob", "builder")
	db:select(4)
	case.fails(db.select, db, 99)
	drop(db)
	case.equal(login(), { "4", "bob" })
	db:pipeline { { "select", 5 } }
	drop(db)
	case.equal(login(), { "5", "bob" })
end)

case("a_write_whose_reply_is_lost_raises_and_is_not_repeated", function()
	local db = databases.redis()
	skynet.fork(function()
		case.eventually(function() return admin:exists "sold" end)
		drop(db)
	end)
	assert(select(2, pcall(db.pipeline, db, { { "incr", "sold" }, { "blpop", "never", 0 } })) == socketchannel.error)
	case.equal(db:get "sold", "1")
end)

case("the_rest_of_a_transaction_does_not_run_on_a_new_connection", function()
	local db = databases.redis()
	for _, begin in ipairs { { { "multi" } }, { { "watch", "gold" } }, { { "multi" }, { "unwatch" } } } do
		db:pipeline(begin)
		drop(db)
		db:ping()
		expect("lost during a transaction", db.incr, db, "gold")
		case.equal(db:get "gold", nil)
	end
	db:watch "gold"
	drop(db)
	expect("lost during a transaction", db.pipeline, db, { { "multi" }, { "incr", "gold" }, { "exec" } })
	case.equal({ db:multi(), db:incr "gold", db:exec() }, { "OK", "QUEUED", { 1 } })
	drop(db)
	case.equal(db:incr "gold", 2)
end)

case("a_watch_tells_of_a_drop_and_subscribes_again", function()
	local watch = redis.watch(databases.options())
	watch:subscribe("kept", "left")
	watch:unsubscribe "left"
	watch:psubscribe "room.*"
	case.eventually(function() return admin:pubsub "numpat" == 1 end)
	skynet.fork(admin.client, admin, "kill", "type", "pubsub")
	assert(select(2, pcall(watch.message, watch)) == socketchannel.error)
	databases.together(2, function(n)
		if n == 1 then return case.equal({ watch:message() }, { "again", "kept" }) end
		case.eventually(function() return admin:pubsub "numpat" == 1 and admin:pubsub("numsub", "kept")[2] == 1 end)
		case.equal({ admin:publish("left", "unheard"), admin:publish("kept", "again") }, { 0, 1 })
	end)
	skynet.fork(watch.disconnect, watch)
	case.fails(watch.message, watch)
end)

case("a_connection_closes_with_its_service", function()
	local holder = skynet.newservice("holder", "redis")
	local id = skynet.call(holder, "lua")
	case.eventually(function() return admin:client("list", "id", id):find "cmd=blpop" end)
	skynet.kill(holder)
	case.eventually(function() return admin:client("list", "id", id) == "" end)
end)

case.run()
