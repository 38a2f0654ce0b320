-- What goes into Redis comes out the same, or is refused.
local case = require "case"
local databases = require "databases"
local redis = require "skynet.db.redis"

local db
local expect = databases.fails_with

case("a_number_keeps_all_its_digits_and_its_kind", function()
	db = databases.redis()
	db:flushall()
	local numbers = { 2 ^ 52 + 1, 0.1 + 0.2, 1 / 3, 1700000000.123456, 2 ^ 63, -2 ^ 53, 5e-324, 1.7976931348623157e308 }
	table.move({ math.maxinteger, math.mininteger, 1e15, 0.1, 2.0 }, 1, 5, #numbers + 1, numbers)
	for _, number in ipairs(numbers) do
		db:set("n", number)
		for _, text in ipairs { db:get "n", db:echo { number }, db:pipeline { { "echo", number } } } do
			assert(tonumber(text) == number and math.type(tonumber(text)) == math.type(number), text)
		end
	end
	case.equal({ db:echo(0.1), db:echo(1e15), db:echo(100000.0) }, { "0.1", "1e+15", "100000.0" })
end)

case("scores_that_differ_in_their_last_digit_keep_their_order", function()
	db:zadd("ranks", 2 ^ 52 + 1, "a", 2 ^ 52, "b")
	case.equal(db:zrangebyscore("ranks", -math.huge, math.huge, "withscores"),
		{ "b", "4503599627370496", "a", "4503599627370497" })
end)

case("a_value_with_no_text_is_refused", function()
	local values = { ["a table"] = { 1 }, ["a function"] = print, ["a thread"] = coroutine.running(), NaN = 0 / 0 }
	for what, value in pairs(values) do
		expect("argument 2 of the Redis command SET is " .. what, db.set, db, "kept", value)
		expect("is " .. what, db.set, db, { "kept", value })
		expect("is " .. what, db.pipeline, db, { { "set", "kept", 1 }, { "set", "kept", value } })
	end
	expect("is a table", db.set, db, "kept", setmetatable({}, { __name = "Item" }))
	case.equal(db:exists "kept", false)
end)

case("no_argument_is_left_out", function()
	local gapped = { "kept", "a" }
	gapped[9] = "b"
	expect("has the key 9", db.rpush, db, gapped)
	expect("has the key gold", db.hset, db, { "kept", "name", "Ada", gold = 5 })
	expect("must hold all the arguments", db.rpush, db, { "kept", "a" }, "b")
	expect("argument 1 of the Redis command PING is nil", db.ping, db, nil, "b")
	expect("command 2 of the pipeline", db.pipeline, db, { { "set", "kept", 1 }, [3] = { "ping" } })
	case.equal(db:exists "kept", false)
end)

case("a_topic_that_is_a_float_is_the_same_after_a_drop", function()
	local watch, topic = redis.watch(databases.options()), 2 ^ 52 + 1
	watch:subscribe(nil, topic)
	case.eventually(function() return db:pubsub("numsub", topic)[2] == 1 end)
	db:client("kill", "type", "pubsub")
	databases.together(2, function(n)
		if n == 2 then return case.eventually(function() return db:publish(topic, "again") == 1 end) end
		while not pcall(watch.message, watch) do end
	end)
	expect("is a function", watch.subscribe, watch, print)
end)

case.run()
