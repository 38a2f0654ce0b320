-- What `skynet.db.mysql` does on Skynet too.
local case = require "case"
local databases = require "databases"
local mysql = require "skynet.db.mysql"
local skynet = require "skynet"

local run = databases.run
local db

local function fresh_cats()
	run(db, "DROP TABLE IF EXISTS cats")
	run(db, "CREATE TABLE cats (id INT PRIMARY KEY AUTO_INCREMENT, name VARBINARY(300), lives INT)")
	return run(db, "INSERT INTO cats (name, lives) VALUES ('Tom', 9), ('Kit', NULL)")
end

local function all_bytes()
	local bytes = {}
	for byte = 0, 255 do bytes[byte + 1] = string.char(byte) end
	return table.concat(bytes)
end

case("connect_runs_on_connect_first", function()
	local given
	db = databases.mysql {
		max_packet_size = 1 << 20,
		on_connect = function(connection)
			given = connection
			connection:query "SET @mark = 7"
		end,
	}
	assert(given == db)
	case.equal(db:query "SELECT @mark AS mark", { { mark = 7 } })
	assert(db:server_ver():find(db:query("SELECT VERSION() AS v")[1].v, 1, true))
end)

case("the_old_name_gives_the_same_module", function()
	package.path = package.path .. ";" .. package.path:gsub("lualib/%?%.lua", "lualib/compat10/?.lua")
	assert(require "mysql" == mysql)
end)

case("a_write_tells_what_it_did", function()
	local result = fresh_cats()
	assert(result.message:find "Records: 2  Duplicates: 0  Warnings: 0")
	case.equal(db:query "INSERT INTO cats (name) VALUES ('Bo')",
		{ affected_rows = 1, insert_id = 3, server_status = 2, warning_count = 0 })
	case.equal(db:query("UPDATE cats SET lives = 9 WHERE id = 1").affected_rows, 1)
	case.equal(db:query("DROP TABLE IF EXISTS dogs").warning_count, 1)
	case.equal(db:query("BEGIN").server_status, 3)
	run(db, "ROLLBACK")
	case.equal(db:ping(), { affected_rows = 0, insert_id = 0, server_status = 2, warning_count = 0 })
end)

case("rows_have_names_or_are_compact", function()
	fresh_cats()
	case.equal(db:query "SELECT * FROM cats", { { id = 1, name = "Tom", lives = 9 }, { id = 2, name = "Kit" } })
	case.equal(db:query "SELECT * FROM cats WHERE id = 0", {})
	case.equal(db:query "SELECT 1 AS a, NULL AS a, 2 AS b, 3 AS b", { { b = 3 } })
	local compact = databases.mysql { compact_arrays = true }
	local statement = compact:prepare "SELECT lives, name FROM cats"
	case.equal(compact:query "SELECT lives, name FROM cats", { { 9, "Tom" }, { nil, "Kit" } })
	case.equal(compact:execute(statement), { { 9, "Tom" }, { nil, "Kit" } })
	compact:set_compact_arrays(false)
	case.equal(compact:query "SELECT 1 AS a", { { a = 1 } })
	compact:disconnect()
	case.equal(compact.query, nil)
end)

case("columns_come_as_numbers_or_strings", function()
	run(db, [[CREATE TEMPORARY TABLE kinds (t TINYINT, u TINYINT UNSIGNED, s SMALLINT, i INT UNSIGNED, b BIGINT, f FLOAT,
		d DOUBLE, w DOUBLE, at DATETIME, midnight DATETIME, bits BIT(8), e ENUM('x'), text TEXT, empty_text CHAR(2),
		m MEDIUMINT, money DECIMAL(9, 2), y YEAR, day DATE, span TIME)]])
	run(db, [[INSERT INTO kinds VALUES (-128, 255, -300, 4294967295, -9223372036854775808, 1.5, 0.1, 2,
		'2024-02-29 13:14:15', '2024-03-01', 65, 'x', '猫🐱', '', -8388608, 12.50, 2024, '2024-02-29', '-25:00:01')]])
	local row = { t = -128, u = 255, s = -300, i = 4294967295, b = math.mininteger, f = 1.5, d = 0.1, w = 2.0 }
	row.at, row.midnight, row.bits, row.e = "2024-02-29 13:14:15", "2024-03-01 00:00:00", "A", "x"
	row.text, row.empty_text = "猫🐱", ""
	case.equal(db:execute(db:prepare "SELECT t, u, s, i, b, f, d, w, at, midnight, bits, e, text, empty_text FROM kinds"),
		{ row })
	row.w, row.m, row.money = 2, -8388608, 12.5
	row.y, row.day, row.span = 2024, "2024-02-29", "-25:00:01"
	case.equal(db:query "SELECT * FROM kinds", { row })
end)

case("a_failure_is_a_table", function()
	case.equal(db:query "SELECT * FROM nowhere",
		{ badresult = true, err = "Table 'game.nowhere' doesn't exist", errno = 1146, sqlstate = "42S02" })
	case.equal(db:prepare "SELECT * FROM nowhere",
		{ badresult = true, err = "Table 'game.nowhere' doesn't exist", errno = 1146, sqlstate = "42S02" })
	case.equal(db:query("").errno, 1065)
	case.equal(db:execute(db:prepare "INSERT INTO cats (id) VALUES (?)", 1).errno, 1062)
end)

case("several_statements_give_a_list_of_results", function()
	local done = { affected_rows = 0, insert_id = 0, server_status = 10, warning_count = 0 }
	case.equal(db:query "SELECT 1 AS a; DO 1; SELECT 2 AS b",
		{ multiresultset = true, { { a = 1 } }, done, { { b = 2 } } })
	local result = db:query "SELECT 1 AS a; SELECT * FROM nowhere; SELECT 2"
	result.err = nil
	case.equal(result, { multiresultset = true, badresult = true, errno = 1146, sqlstate = "42S02", { { a = 1 } } })
end)

case("a_statement_describes_itself_and_takes_each_kind_of_value", function()
	fresh_cats()
	local select_cat = db:prepare "SELECT name, lives FROM cats WHERE id = ? LIMIT ?"
	case.equal({ select_cat.param_count, select_cat.field_count, select_cat.warning_count }, { 2, 2, 0 })
	case.equal(select_cat.fields[2], { name = "lives", type = 3, is_signed = true })
	case.equal({ #select_cat.params, select_cat.params[1].name }, { 2, "?" })
	local insert = db:prepare "INSERT INTO cats (name, lives) VALUES (?, ?)"
	for _, each in ipairs {
		{ all_bytes(), -5, { name = all_bytes(), lives = -5 } },
		{ nil, true, { lives = 1 } },
		{ 0.25, false, { name = "0.25", lives = 0 } },
		{ math.maxinteger, nil, { name = "9223372036854775807" } },
		{ "", 3.0, { name = "", lives = 3 } },
	} do
		local result = db:execute(insert, each[1], each[2])
		case.equal(result.affected_rows, 1)
		case.equal(db:execute(select_cat, result.insert_id, 1.0), { each[3] })
	end
	case.fails(db.execute, db, insert, "too few")
	case.fails(db.execute, db, insert, {}, 1)
	case.equal(db:stmt_reset(insert).affected_rows, 0)
	case.equal(db:execute(skynet.unpack(skynet.packstring(select_cat)), 1, 1), { { name = "Tom", lives = 9 } })
	db:stmt_close(insert)
	case.equal(db:execute(insert, "late", 1).errno, 1243)
end)

case("a_statement_follows_its_table", function()
	fresh_cats()
	local statement = db:prepare "SELECT * FROM cats WHERE id = 2"
	for _ = 1, 2 do case.equal(db:execute(statement), { { id = 2, name = "Kit" } }) end
	run(db, "ALTER TABLE cats ADD age INT DEFAULT 4, CHANGE name title TEXT")
	for _ = 1, 2 do case.equal(db:execute(statement), { { id = 2, title = "Kit", age = 4 } }) end
end)

case("a_procedure_gives_a_list_of_results", function()
	run(db, "DROP PROCEDURE IF EXISTS twice")
	run(db, "CREATE PROCEDURE twice(n INT) BEGIN SELECT n; SELECT n * 2 AS doubled, 'x' AS x; END")
	local statement = db:prepare "CALL twice(?)"
	for n = 1, 3 do
		local queried, executed = db:query(("CALL twice(%d)"):format(n)), db:execute(statement, n)
		assert(queried.multiresultset and executed.mulitresultset)
		for _, result in ipairs { queried, executed } do
			case.equal({ #result, result[1], result[2] }, { 3, { { n = n } }, { { doubled = n * 2, x = "x" } } })
		end
	end
end)

case("a_quoted_string_comes_back_the_same", function()
	case.equal(mysql.quote_sql_str(12), "'12'")
	case.equal(db:query(("SELECT _binary%s AS s"):format(mysql.quote_sql_str(all_bytes()))), { { s = all_bytes() } })
end)

case("the_charset_is_the_servers_unless_one_is_given", function()
	local sql = "SELECT @@character_set_client AS a, @@character_set_results AS b, @@collation_connection AS c"
	local plain = databases.mysql { charset = false, database = false }
	case.equal(plain:query(sql), db:query((sql:gsub("@@", "@@global."))))
	case.equal(plain:query "SELECT DATABASE() AS name", { {} })
	case.equal(databases.mysql({ charset = "gbk" }):query(sql), { { a = "gbk", b = "gbk", c = "gbk_chinese_ci" } })
	assert(databases.mysql({ charset = "utf8" }):query(sql)[1].a:find "^utf8m?b?3?$")
end)

case("coroutines_share_a_connection_and_keep_their_order", function()
	local statement = db:prepare "SELECT CAST(? AS SIGNED) AS n, REPEAT('x', ?) AS text"
	run(db, "SET @count = 0")
	databases.together(300, function(n)
		case.equal(db:query "SELECT @count := @count + 1 AS n", { { n = n } })
		if n % 3 == 0 then case.equal(db:query("SELECT * FROM nowhere").errno, 1146) end
		if n % 5 == 0 then db:stmt_close(db:prepare "SELECT 1") end
		case.equal(db:execute(statement, n, n * 20), { { n = n, text = ("x"):rep(n * 20) } })
	end)
end)

case("a_wrong_password_raises", function() case.fails(databases.mysql, { password = "wrong" }) end)

case.run()
