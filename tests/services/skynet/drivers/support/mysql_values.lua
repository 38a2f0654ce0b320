-- What goes into MySQL comes out the same, or is refused.
local case = require "case"
local databases = require "databases"
local quote = require("skynet.db.mysql").quote_sql_str

local run = databases.run
local PLAIN_BACKSLASHES = "sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,STRICT_ALL_TABLES'"
local TEXTS = {
	"", "'", "\\", "\\\\", "\\'", "a'' \"b\"", "\\' OR 1 = 1 -- ", "' OR 1 = 1 -- ", "\0\b\n\r\t\26%_", "C:\\new\\",
	'{"say": "\\"猫\\"\\n"}', [[_binary CONCAT_WS(LEFT('\\',1),'a','b')]], ("\\x'"):rep(20000),
}

local function expect_round_trips(db, before)
	run(db, "CREATE TEMPORARY TABLE notes (note MEDIUMTEXT CHARACTER SET utf8mb4, KEY (note(9)))")
	for _, text in ipairs(TEXTS) do
		run(db, (before or "") .. ("INSERT INTO notes VALUES (%s)"):format(quote(text)))
		case.equal(run(db, "SELECT note FROM notes WHERE note = " .. quote(text) .. " AND note <> ''"),
			{ text ~= "" and { note = text } or nil })
		case.equal(run(db, ("SELECT%s AS a, _binary%s AS b"):format(quote(text), quote(text))), { { a = text, b = text } })
		case.equal(db:execute(db:prepare("SELECT _binary " .. quote(text) .. " AS a")), { { a = text } })
	end
end

case("a_quoted_string_is_the_same_in_the_default_mode", function()
	expect_round_trips(databases.mysql())
	expect_round_trips(databases.mysql { charset = "latin1" })
	case.equal({ quote "it's", quote(12), quote(2 ^ 52 + 1) }, { "'it''s'", "'12'", "'4503599627370497.0'" })
end)

case("and_when_the_server_has_no_backslash_escapes", function()
	local admin = databases.mysql()
	run(admin, "SET GLOBAL " .. PLAIN_BACKSLASHES)
	local db = databases.mysql()
	run(admin, "SET GLOBAL sql_mode = DEFAULT")
	expect_round_trips(db)
	case.equal(db:query [[SELECT 'C:\new' AS a]], { { a = [[C:\new]] } })
end)

case("and_when_on_connect_turns_them_off", function()
	expect_round_trips(databases.mysql { on_connect = function(db) run(db, "SET " .. PLAIN_BACKSLASHES) end })
end)

case("and_when_the_same_query_turns_them_off", function()
	expect_round_trips(databases.mysql(), "SET " .. PLAIN_BACKSLASHES .. ";")
end)

case("and_when_an_empty_string_is_null", function()
	local db = databases.mysql()
	if not db:server_ver():find "MariaDB" then return end -- MySQL has no such mode
	run(db, "SET sql_mode = 'EMPTY_STRING_IS_NULL'")
	for _, text in ipairs { "\\", "\\a", "a\\", "a\\\\'\\" } do
		case.equal(run(db, ("SELECT %s AS a, _binary%s AS b"):format(quote(text), quote(text))), { { a = text, b = text } })
	end
end)

case("no_character_set_lets_a_byte_swallow_a_quote_or_a_backslash", function()
	for _, charset in ipairs { "gbk", "big5", "sjis", "cp932", "utf8mb4" } do
		for _, mode in ipairs { "sql_mode = DEFAULT", PLAIN_BACKSLASHES } do
			local db = databases.mysql { charset = charset }
			run(db, "SET " .. mode .. "; CREATE TEMPORARY TABLE bytes (b BLOB)")
			for _, tail in ipairs { "' OR 1 = 1 -- ", "\\' OR 1 = 1 -- ", "\\", "" } do
				for _, lead in ipairs { "\x81", "\x95", "\xa5", "\xbf", "\xe0", "\xff" } do
					run(db, "DELETE FROM bytes; INSERT INTO bytes VALUES (" .. quote(lead .. tail) .. ")")
					case.equal(db:query "SELECT b FROM bytes", { { b = lead .. tail } })
				end
			end
		end
	end
	local sjis = databases.mysql { charset = "sjis" }
	case.equal(sjis:query("SELECT HEX(CONVERT(" .. quote "\x95\x5c" .. " USING utf8mb4)) AS a"), { { a = "E8A1A8" } })
end)

case("a_quoted_string_compares_by_its_columns_collation", function()
	local db = databases.mysql()
	run(db, "CREATE TEMPORARY TABLE names (name VARCHAR(9) COLLATE utf8mb4_unicode_ci, data JSON)")
	run(db, ("INSERT INTO names VALUES (%s, %s)"):format(quote "É\\A", quote '"a\\nb"'))
	case.equal(run(db, "SELECT JSON_UNQUOTE(data) AS a FROM names WHERE name = " .. quote "é\\a"), { { a = "a\nb" } })
end)

case("a_number_that_lua_would_round_comes_as_its_digits", function()
	local db = databases.mysql()
	for _, each in ipairs {
		{ "DECIMAL(9, 2)", "12.50", 12.5 },
		{ "DECIMAL(9, 2) ZEROFILL", "0.1", 0.1 },
		{ "DECIMAL(9, 2)", "0", 0.0 },
		{ "DECIMAL(40, 20)", "-100.1", -100.1 },
		{ "DECIMAL(30)", "9223372036854775807", math.maxinteger },
		{ "DECIMAL(30)", "-9223372036854775809" },
		{ "DECIMAL(20, 2)", "123456789012345678.91" },
		{ "DECIMAL(20, 2)", "9007199254740993.00" },
		{ "DECIMAL(65, 30)", "0.100000000000000000000000000001" },
		{ "BIGINT UNSIGNED", "9223372036854775807", math.maxinteger },
		{ "BIGINT UNSIGNED", "9223372036854775808" },
		{ "BIGINT UNSIGNED", "18446744073709551615" },
		{ "DOUBLE", 0.1 + 0.2 },
	} do
		local kind, given, rows = each[1], each[2], { { n = each[3] or each[2] } }
		run(db, ("DROP TEMPORARY TABLE IF EXISTS numbers; CREATE TEMPORARY TABLE numbers (n %s)"):format(kind))
		db:execute(db:prepare "INSERT INTO numbers VALUES (?)", given)
		local queried = db:query "SELECT n FROM numbers"
		case.equal({ queried, queried[1].n == rows[1].n }, { rows, true })
		case.equal(db:execute(db:prepare "SELECT n FROM numbers WHERE n = ?", queried[1].n), rows)
	end
	run(db, "CREATE TEMPORARY TABLE ids (id BIGINT UNSIGNED PRIMARY KEY AUTO_INCREMENT)")
	case.equal(db:query("INSERT INTO ids VALUES (9223372036854775809)").insert_id, "9223372036854775809")
end)

case("a_float_that_is_no_number_is_refused", function()
	local db = databases.mysql()
	for _, value in ipairs { 0 / 0, math.huge, -math.huge } do
		assert(case.fails(db.execute, db, db:prepare "SELECT ?", value):find "MySQL cannot hold")
	end
end)

case.run()
