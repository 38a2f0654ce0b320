-- Where `skynet.db.mysql` does better than on Skynet.
local case = require "case"
local databases = require "databases"
local skynet = require "skynet"

local run = databases.run
local expect = databases.fails_with

case("a_failed_connect_names_its_cause", function()
	expect("Access denied for user 'game'", databases.mysql, { password = "wrong" })
	expect("Unknown database 'nowhere'", databases.mysql, { database = "nowhere" })
	expect('no charset "utf-9"', databases.mysql, { charset = "utf-9" })
	expect('"host"', databases.mysql, { host = false })
	expect("no way", databases.mysql, { on_connect = function() error "no way" end })
	local unused = skynet.getenv "port"
	expect("cannot connect to MySQL at 127.0.0.1:" .. unused, databases.mysql, { port = unused })
end)

case("a_host_may_be_a_name", function() case.equal(databases.mysql({ host = "localhost" }):ping().badresult, nil) end)

case("the_answer_to_a_killed_coroutine_goes_to_no_other", function()
	local db = databases.mysql()
	local asker = skynet.fork(db.query, db, "SELECT 1 AS a, SLEEP(0.2)")
	skynet.yield()
	skynet.killthread(asker)
	case.equal(db:query "SELECT 2 AS a", { { a = 2 } })
end)

case("misuse_raises_and_the_connection_goes_on", function()
	local db = databases.mysql()
	local statement = db:prepare "SELECT ? AS a"
	expect("takes 1 parameters, and was given 2", db.execute, db, statement, 1, 2)
	expect("parameter 1 of the statement is a function", db.execute, db, statement, print)
	expect("doesn't exist", db.execute, db, db:prepare "SELECT * FROM nowhere")
	expect("no prepared statement", db.execute, db, "SELECT 1")
	expect("not a nil", db.query, db)
	case.equal(db:execute(statement, "fine"), { { a = "fine" } })
end)

case("a_statement_reads_every_type_of_column", function()
	local db = databases.mysql()
	run(db, [[CREATE TEMPORARY TABLE kinds (m MEDIUMINT, money DECIMAL(9, 2), y YEAR, day DATE, span TIME,
		exact DATETIME(6), last INT)]])
	run(db, "INSERT INTO kinds VALUES (-7, 12.50, 2024, '2024-02-29', '-25:00:01', '2024-02-29 01:02:03.000456', 1)")
	case.equal(db:execute(db:prepare "SELECT * FROM kinds"), db:query "SELECT * FROM kinds")
end)

case("a_row_may_begin_with_an_empty_string_or_have_any_length", function()
	local db = databases.mysql()
	local statement = db:prepare "SELECT '' AS a, REPEAT('x', ?) AS b"
	for size = 120, 135 do case.equal(db:execute(statement, size), { { a = "", b = ("x"):rep(size) } }) end
end)

case("a_failure_among_the_rows_is_a_failure", function()
	local db = databases.mysql()
	run(db, "CREATE TEMPORARY TABLE numbers (n BIGINT PRIMARY KEY); INSERT INTO numbers VALUES (0), (1), (2), (3)")
	local statement = db:prepare "SELECT n * ? AS product FROM numbers"
	databases.together(8, function(n)
		case.equal(db:query("SELECT n * 4611686018427387904 FROM numbers").errno, 1690)
		local result = db:execute(statement, n % 2 == 0 and 1 << 62 or 1)
		case.equal(result.errno or #result, n % 2 == 0 and 1690 or 4)
	end)
end)

case("requests_and_rows_may_be_longer_than_a_packet", function()
	local db = databases.mysql()
	local frame = "SELECT LENGTH('') AS n"
	for _, size in ipairs { 0xfffffe, 0xffffff } do
		case.equal(db:query(("SELECT LENGTH('%s') AS n"):format(("x"):rep(size - #frame))), { { n = size - #frame } })
	end
	local text = ("0123456789abcdefg"):rep(1 << 20)
	assert(db:execute(db:prepare "SELECT ? AS text", text)[1].text == text)
end)

case("a_statement_that_is_closed_still_answers_what_was_asked", function()
	local db = databases.mysql()
	local statement = db:prepare "SELECT ? AS n"
	databases.together(10, function(n)
		if n == 10 then return db:stmt_close(statement) end
		case.equal(db:execute(statement, n), { { n = n } })
	end)
	case.equal(db:query("SHOW SESSION STATUS LIKE 'Com_stmt_close'")[1].Value, "1")
end)

case("a_server_cannot_read_our_files", function()
	local db = databases.mysql()
	run(db, "CREATE TEMPORARY TABLE loot (line TEXT)")
	assert(db:query("LOAD DATA LOCAL INFILE 'node0.config' INTO TABLE loot").badresult)
	case.equal(db:query "SELECT * FROM loot", {})
end)

case.run()
