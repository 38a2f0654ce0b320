local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local json = require "skyloom.json"
local storage = require "skyloom.internal.storage"
local values = require "skyloom.internal.values"

local function fails_with(text, ...)
	local reason = case.fails(...)
	assert(reason:find(text, 1, true), reason)
end

-- Starts them all in one turn, so that they reach the database together.
local function together(jobs)
	local results, left = {}, #jobs
	for index, job in ipairs(jobs) do
		skynet.fork(function()
			results[index] = pcall(job)
			left = left - 1
		end)
	end
	case.eventually(function() return left == 0 end)
	return results
end

case("values_come_back_the_same", function()
	local samples = {
		false, 0, 1.0, -0.5, math.huge, math.maxinteger, math.mininteger, "", "\0\255", ("long"):rep(100000),
		{}, { 1, 2, { 3 } }, { 1, nil, 3 }, { [1000000] = 1, [-1] = 2, [1.5] = 3, [true] = 4, ["1"] = 5, 6 },
	}
	for _, value in ipairs(samples) do
		db.set("key\0\255", value)
		case.equal(db.get "key\0\255", value)
	end
	db.set("key\0\255", nil)
	case.equal(db.get "key\0\255", nil)
end)

case("the_array_mark_survives_and_does_not_spread", function()
	db.set("lists", { json.array { 1 }, { 1 } })
	local lists = db.get "lists"
	lists[1][1], lists[2][1] = nil, nil
	case.equal(json.encode(lists), "[[],{}]")
end)

case("a_value_that_cannot_be_stored_is_named_and_the_old_one_stays", function()
	db.set("kept", 1)
	local cycle = { inner = {} }
	cycle.inner["way back"] = cycle
	fails_with('value.inner["way back"] is a table that contains itself', db.set, "kept", cycle)
	fails_with("value[2].run is a thread", db.set, "kept", { 1, { run = coroutine.running() } })
	fails_with("value has a table as a key", db.set, "kept", { [{}] = 1 })
	local doubling = { ("x"):rep(1000) }
	for _ = 1, 60 do
		doubling = { doubling, doubling }
	end
	fails_with("past the limit of 16 MiB", db.set, "kept", doubling)
	fails_with("db.get takes a string", db.get, 1)
	case.equal(db.get "kept", 1)
end)

case("sql_parameters_and_columns_keep_their_types", function()
	db.execute "CREATE TABLE cells (id INTEGER PRIMARY KEY, cell)"
	for id, cell in ipairs { math.mininteger, 2.0, "", "文'; DROP TABLE cells; --", "\0\255" } do
		case.equal(db.execute("INSERT INTO cells VALUES (?, ?)", id, cell), 1)
		case.equal(db.query("SELECT * FROM cells WHERE cell = ?", cell), { { id = id, cell = cell } })
	end
	case.equal(db.query("SELECT ? AS yes, ? AS missing", true, nil), { { yes = 1 } })
	case.equal(db.query("SELECT typeof(?) AS a, typeof(?) AS b", "文", "\255"), { { a = "text", b = "blob" } })
	case.equal(db.execute "UPDATE cells SET cell = NULL", 5)
	case.equal(db.execute "CREATE INDEX by_cell ON cells (cell); -- a comment", 0)
	case.equal(json.encode(db.query "SELECT * FROM cells WHERE id > 9"), "[]")
	case.equal(db.query "INSERT INTO cells (cell) VALUES (1) RETURNING id", { { id = 6 } })
end)

case("bad_sql_says_why", function()
	fails_with("no such table: nowhere", db.query, "SELECT * FROM nowhere")
	fails_with("takes 2 parameters, not 1", db.query, "SELECT ?, ?", 1)
	fails_with("parameter 2 is not nil", db.query, "SELECT ?, ?", 1, {})
	fails_with("more than one statement", db.execute, "CREATE TABLE a (x); INSERT INTO a VALUES (1)")
	fails_with("no statement", db.execute, " -- nothing")
	for _, sql in ipairs { "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT mine", "RELEASE step" } do
		fails_with("cannot begin or end a transaction", db.execute, sql)
	end
	local endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT zeroblob(1000000) FROM n"
	fails_with("more than 64 MiB", db.query, endless)
end)

case("more_statements_than_are_cached_all_run", function()
	for number = 1, 600 do
		case.equal(db.query("SELECT " .. number % 300 .. " AS n"), { { n = number % 300 } })
	end
end)

case("operations_take_effect_in_the_order_started", function()
	local jobs = {}
	for number = 1, 500 do
		table.insert(jobs, function() db.set("count", number) end)
		table.insert(jobs, function() case.equal(db.get "count", number) end)
	end
	for _, ok in ipairs(together(jobs)) do
		assert(ok)
	end
end)

case("a_failure_takes_nothing_else_in_its_commit_with_it", function()
	db.execute "CREATE TABLE owners (id INTEGER PRIMARY KEY)"
	db.execute "CREATE TABLE pets (owner REFERENCES owners DEFERRABLE INITIALLY DEFERRED)"
	local failures = {
		"INSERT OR FAIL INTO owners VALUES (100), (1)", -- would leave its first row
		"INSERT OR ROLLBACK INTO owners VALUES (1)", -- ends the transaction
		"INSERT INTO pets VALUES (100)", -- fails at the commit
	}
	for _, failure in ipairs(failures) do
		db.execute "DELETE FROM owners"
		local jobs = {}
		for index, sql in ipairs { "INSERT INTO owners VALUES (1)", failure, "INSERT INTO owners VALUES (2)" } do
			jobs[index] = function() db.execute(sql) end
		end
		case.equal(together(jobs), { true, false, true })
		case.equal(db.query "SELECT id FROM owners", { { id = 1 }, { id = 2 } })
	end
end)

case("a_save_that_is_sent_again_posts_its_letters_once", function()
	local _, player = storage.try("add_guest", "digest")
	local _, epoch = storage.try("load_player", player)
	local state, posts = values.encode("state", {}), { player, "gift", values.encode("letter", 1) }
	for _ = 1, 2 do
		case.equal({ storage.try("save_player", player, epoch, 1, state, posts, {}) }, { true, true })
	end
	case.equal(db.query "SELECT count(*) AS letters FROM skyloom_mail", { { letters = 1 } })
end)

case("a_player_keeps_only_its_latest_tokens", function()
	local _, player = storage.try("add_guest", "first")
	for number = 1, 40 do
		assert(storage.try("add_token", "token " .. number, player))
	end
	case.equal(db.query("SELECT count(*) AS n FROM skyloom_tokens WHERE player = ?", player), { { n = 32 } })
	case.equal({ storage.try("use_token", "token 40", 86400000) }, { true, player })
end)

case("the_service_has_a_name_and_refuses_what_it_does_not_know", function()
	fails_with('no operation "GET"', skynet.call, "skyloom.db", "lua", "GET")
end)

case.run()
