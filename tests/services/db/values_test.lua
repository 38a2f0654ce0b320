-- config: {"database_timeout": 60}
local case = require "case"
local db = require "skyloom.db"
local values = require "sql_values"

local SQLITE = db.engine() == "sqlite"

local function fails_with(text, ...)
	local reason = case.fails(...)
	assert(reason:find(text, 1, true), reason)
end

local function value_of(sql, ...) return select(2, next(db.query(sql, ...)[1])) end

case("each_value_comes_back_the_same_and_is_found_by_itself", function()
	values.create()
	values.store()
	values.find()
end)

case("a_value_that_its_column_would_change_is_refused", values.refuse)

case("returning_keeps_each_columns_type_whichever_comes_first", function()
	for _, columns in ipairs { "f DOUBLE PRECISION, n BIGINT, b BOOLEAN", "n BIGINT, b BOOLEAN, f DOUBLE PRECISION" } do
		local row = { f = 2.0, n = math.maxinteger, b = false }
		db.execute(("CREATE TABLE mixed (%s)"):format(columns))
		case.equal(db.query("INSERT INTO mixed (f, n, b) VALUES (1 + 1, ?, ?) RETURNING*", row.n, row.b), { row })
		case.equal(db.query "UPDATE mixed SET b = b RETURNING mixed.n, f, b AS b", { row })
		row.again = row.n
		case.equal(db.query "DELETE FROM mixed RETURNING *, n AS again", { row })
		db.execute "DROP TABLE mixed"
	end
end)

case("a_condition_gives_a_boolean_and_a_count_does_not", function()
	db.execute "CREATE TABLE members (gold BIGINT, banned BOOLEAN DEFAULT FALSE)"
	db.execute "CREATE VIEW standing (is_rich, coins) AS SELECT gold > 5, gold FROM members"
	db.execute "CREATE VIEW tally AS SELECT count(*) FILTER (WHERE is_rich) AS is_rich FROM standing"
	case.equal(db.query "INSERT INTO members (gold) VALUES (0) RETURNING banned, gold > 5 AS rich, gold", {
		{ banned = false, rich = false, gold = 0 },
	})
	for _, sql in ipairs {
		"SELECT FALSE",
		"SELECT gold > 5 FROM members",
		"SELECT NOT (gold BETWEEN 0 AND 1) x FROM members",
		"SELECT gold IS NULL AS gold FROM members",
		"SELECT EXISTS (SELECT 1 FROM members WHERE banned)",
		"SELECT coalesce(m.banned, TRUE) AS banned FROM members m",
		"SELECT CASE WHEN gold = 0 THEN banned ELSE TRUE END FROM members",
		"SELECT (SELECT gold IN (1, 2) FROM members)",
		"SELECT CAST(0 AS BOOLEAN)",
		"SELECT is_rich FROM standing",
		"WITH t AS (SELECT gold <> 0 AS has FROM members) SELECT * FROM t",
		"SELECT banned FROM members UNION SELECT FALSE",
		"SELECT gold > 5 AS rich FROM members UNION ALL SELECT NULL AS rich WHERE FALSE",
	} do
		case.equal({ sql, value_of(sql) }, { sql, false })
	end
	for _, sql in ipairs {
		"SELECT count(*) AS banned FROM members WHERE banned",
		"SELECT CASE WHEN banned THEN 1 ELSE 0 END FROM members",
		"SELECT CAST(gold > 5 AS INTEGER) FROM members",
		"SELECT coalesce(gold, 1) << 1 FROM members",
		"SELECT (SELECT count(*) FROM members WHERE gold > 5)",
		"SELECT coins FROM standing",
		"SELECT is_rich FROM tally",
		"WITH a AS (SELECT gold > 5 AS won FROM members), b AS (SELECT count(*) AS won FROM a WHERE won) SELECT * FROM b",
	} do
		case.equal({ sql, value_of(sql) }, { sql, 0 })
	end
	case.equal({ value_of("SELECT ? AS v", false), value_of("SELECT ? AS v", 0) }, { false, 0 })
end)

case("sql_cannot_compute_a_fraction_into_an_integer_column", function()
	db.execute "CREATE TABLE purses (gold BIGINT, rate DOUBLE PRECISION)"
	db.execute "INSERT INTO purses VALUES (5, 0.5)"
	fails_with("2.5", db.execute, "INSERT INTO purses VALUES (2.5, 1)")
	fails_with("7.5", db.execute, "UPDATE purses SET gold = gold + ?", 2.5)
	fails_with("2.5", db.execute, "UPDATE purses SET rate = 1, gold = gold * rate")
	fails_with("2.5", db.execute, "UPDATE purses SET (rate, gold) = (1, gold / 2.0)")
	fails_with("2.5", db.execute, "INSERT INTO purses SELECT gold * 0.5 half, rate FROM purses")
	db.execute("UPDATE purses SET gold = CASE WHEN rate < ? THEN gold * ? ELSE 0 END WHERE gold > ?", 0.75, 2.0, 4.5)
	db.execute "UPDATE purses SET gold = round(gold * 1.26)"
	case.equal(db.query "SELECT * FROM purses", { { gold = 13, rate = 0.5 } })
end)

case("a_long_decimal_keeps_its_digits_or_is_refused", function()
	db.execute "CREATE TABLE balances (amount NUMERIC)"
	for _, digits in ipairs { "12345678901234567890.123456789", "-0.1234567890123456789", "9223372036854775809" } do
		local sql = "INSERT INTO balances VALUES (%s)"
		for _, insert in ipairs { { sql:format "?", digits }, { sql:format(digits) } } do
			if SQLITE then
				fails_with("SQLite would round it", db.execute, table.unpack(insert))
			else
				db.execute(table.unpack(insert))
				case.equal(db.query("SELECT amount, sum(amount) FROM balances WHERE amount = ? GROUP BY 1", digits), {
					{ amount = digits, sum = digits },
				})
				db.execute "DELETE FROM balances"
			end
		end
	end
end)

case("an_average_is_a_float_and_sums_of_prices_stay_exact", function()
	db.execute "CREATE TABLE tills (sales BIGINT, total NUMERIC(10, 2))"
	db.execute "CREATE VIEW means AS SELECT avg(sales) AS mean FROM tills"
	db.execute "INSERT INTO tills VALUES (1, 0.1), (0, 0.1), (0, 0.1)"
	db.execute("UPDATE tills SET total = total + ?", 0.2)
	case.equal({ value_of "SELECT avg(sales) FROM tills", value_of "SELECT mean FROM means" }, { 1 / 3, 1 / 3 })
	assert(value_of "SELECT total FROM tills" == 0.3)
	for half, rounded in pairs { ["0.25 / 2"] = 0.13, ["0.15 * 1.5"] = 0.23, ["0 - 1.005"] = -1.01 } do
		case.equal(value_of(("UPDATE tills SET total = %s RETURNING total"):format(half)), rounded)
	end
end)

case("a_misspelt_name_in_double_quotes_is_an_error", function()
	db.execute 'CREATE TABLE "my pets" ("Name" TEXT, "a""b`c" BIGINT)'
	db.execute [[INSERT INTO "my pets" VALUES ('rex', 1)]]
	case.equal(db.query 'SELECT "Name", "a""b`c" FROM "my pets"', { { Name = "rex", ['a"b`c'] = 1 } })
	for _, sql in ipairs {
		'SELECT "nmae" FROM "my pets"',
		[[DELETE FROM "my pets" WHERE "nmae" <> 'rex']],
		'CREATE UNIQUE INDEX typo ON "my pets" ("nmae")',
		[[CREATE TABLE typo (name TEXT CHECK ("nmae" <> ''))]],
		[[ALTER TABLE "my pets" ADD age BIGINT CHECK ("nmae" <> '')]],
	} do
		fails_with("nmae", db.execute, sql)
	end
	fails_with("nmae", function()
		db.execute 'CREATE VIEW typos AS SELECT "nmae" FROM "my pets"'
		db.query "SELECT * FROM typos"
	end)
end)

case("bytes_that_sql_wrote_are_found_by_their_value", function()
	db.execute "CREATE TABLE receipts (id BYTEA PRIMARY KEY)"
	local literal = SQLITE and "x'c3a9'" or [['\xc3a9']]
	db.execute("INSERT INTO receipts VALUES (" .. literal .. "), ('plain'), (CAST(? AS BYTEA))", "007")
	for _, id in ipairs { "é", "plain", "007" } do
		case.equal(db.query("SELECT id, length(id) AS size FROM receipts WHERE id = ?", id), { { id = id, size = #id } })
		case.equal(value_of("SELECT id FROM receipts WHERE CAST(? AS BYTEA) = id", id), id)
		case.equal(db.execute("INSERT INTO receipts VALUES (?) ON CONFLICT DO NOTHING", id), 0)
	end
	case.equal(value_of("SELECT id FROM receipts WHERE id IN (" .. literal .. ")"), "é")
	db.set("ours", 1)
	case.equal(value_of("SELECT key FROM skyloom_values WHERE key = ?", "ours"), "ours")
end)

case("functions_count_the_bytes_of_bytes_that_are_text", function()
	db.execute 'CREATE TABLE uuids ("id" BYTEA CHECK (length("id") = 4))'
	fails_with("constraint", db.execute, "INSERT INTO uuids VALUES (?)", "éééé")
	db.execute("INSERT INTO uuids VALUES (?)", "éab")
	case.equal(db.query "SELECT substr(id, 1, 1) AS a, substr(uuids.id, 3) AS b FROM uuids", { { a = "\xc3", b = "ab" } })
	for size = 1, 4 do
		case.equal(value_of(("SELECT id FROM uuids WHERE substr(id, 1, %d) = ?"):format(size), ("éab"):sub(1, size)), "éab")
	end
	case.equal(value_of("SELECT id FROM uuids WHERE substr(id, 3) = " .. (SQLITE and "x'6162'" or [['\x6162']])), "éab")
	local position = SQLITE and "instr(id, ?)" or "position(? IN id)"
	case.equal(value_of(("SELECT %s FROM uuids"):format(position), "b"), 4)
end)

case("a_changed_or_restored_column_is_judged_by_its_present_type", function()
	local function remake(declared)
		db.execute "DROP TABLE IF EXISTS moving"
		db.execute(("CREATE TABLE moving (v %s)"):format(declared))
	end
	local insert = "INSERT INTO moving VALUES (?)"
	remake "BIGINT"
	fails_with("cannot hold 2.5", db.execute, insert, 2.5)
	fails_with("undone", db.transaction, function()
		remake "DOUBLE PRECISION"
		db.execute(insert, 2.5)
		error "undone"
	end)
	fails_with("cannot hold 2.5", db.execute, insert, 2.5)
end)

if SQLITE then
	case("strftime_fills_columns_for_times_and_integers", function()
		db.execute "CREATE TABLE visits (at TIMESTAMP, month INTEGER)"
		db.execute "INSERT INTO visits VALUES (strftime('%s', '1970-01-02'), strftime('%m', '2020-07-01'))"
		case.equal(db.query "SELECT * FROM visits", { { at = 86400, month = 7 } })
	end)

	case("sqlites_own_kinds_of_column_keep_values_too", function()
		db.execute "CREATE TABLE tight (id BLOB PRIMARY KEY, more ANY) STRICT"
		db.execute("INSERT INTO tight VALUES (?, ?)", "key", "007")
		case.equal(db.query("SELECT * FROM tight WHERE id = ?", "key"), { { id = "key", more = "007" } })
		db.execute "CREATE VIEW tight_keys AS SELECT id AS name FROM tight"
		case.equal(value_of("SELECT * FROM tight_keys WHERE name IN (?)", "key"), "key")
		db.execute "CREATE TABLE checked (id BLOB CHECK (typeof(id) = 'blob'))"
		db.execute("INSERT INTO checked VALUES (?)", "key")
		case.equal(value_of("SELECT * FROM checked WHERE id = ? AND id = CAST(? AS BLOB)", "key", "key"), "key")
		db.execute "CREATE TABLE loose (id BLOB DEFAULT (randomblob(4)), anything, code UUID)"
		fails_with("a boolean needs a BOOLEAN", db.execute, "INSERT INTO loose (anything) VALUES (?)", false)
		fails_with("would make it a number", db.execute, "INSERT INTO loose (code) VALUES (?1)", "007")
		db.execute "WITH n(x) AS (SELECT 1 UNION SELECT x + 1 FROM n LIMIT 200) INSERT INTO loose (anything) SELECT x FROM n"
		for _, row in ipairs(db.query "SELECT * FROM loose") do
			case.equal(value_of("SELECT id FROM loose WHERE id = ?", row.id), row.id)
		end
	end)
end

case.run()
