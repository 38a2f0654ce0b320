-- One table of values: what each type of column gives back, and what it refuses, on both engines.
local case = require "case"
local db = require "skyloom.db"

local NAN, MAX, MIN = 0 / 0, math.maxinteger, math.mininteger
local STRINGS = { "", "receipt", "文 'x' \"y\" ?", "007", "42", "1e5", " 7 ", "\\x41", "true", ("1"):rep(30) .. ".5" }
local BINARY = { "\0", "a\0b", "\255\254", "\xC3" }

local function joined(first, second)
	return table.move(second, 1, #second, #first + 1, table.move(first, 1, #first, 1, {}))
end

-- `becomes` lists pairs: a value, and the same number or truth in the column's own type.
local columns = {
	flags = {
		type = "BOOLEAN",
		kept = { false, true },
		becomes = { { 0, false }, { 1, true } },
		refused = { 2, 0.5, "false", "", "\255" },
	},
	integers = {
		type = "BIGINT",
		kept = { 0, -1, MAX, MIN, (1 << 53) + 1 },
		becomes = { { 2.0, 2 }, { 2.0 ^ 62, 1 << 62 }, { "42", 42 } },
		refused = { 2.5, -0.5, 2.0 ^ 63, math.huge, NAN, false, true, "007", "2.5", "many", "", "\0" },
	},
	floats = {
		type = "DOUBLE PRECISION",
		kept = { 0.0, 2.0, 0.1 + 0.2, -1e300, 5e-324, 1.7976931348623157e308, math.huge, -math.huge },
		becomes = { { 7, 7.0 }, { "0.1", 0.1 } },
		refused = { NAN, MAX, (1 << 53) + 1, false, "many", "0.12345678901234567890123" },
	},
	decimals = {
		type = "NUMERIC",
		kept = { 0, MAX, MIN, 19.99, 0.1 + 0.2, 1e300, math.huge },
		becomes = { { "2.50", 2.5 }, { "9007199254740993", (1 << 53) + 1 } },
		refused = { NAN, true, "many", "" },
	},
	prices = {
		type = "NUMERIC(6, 2)",
		kept = { 9999.99, -0.01 },
		becomes = { { 0.1 + 0.2, 0.3 }, { 100.10 - 100, 0.1 } },
		refused = { 0.125, 0.30001, "0.125", 10000, math.huge },
	},
	texts = {
		type = "TEXT",
		kept = STRINGS,
		becomes = { { MAX, "9223372036854775807" }, { 0.1 + 0.2, "0.30000000000000004" }, { 2.0, "2.0" } },
		refused = joined(BINARY, { false, NAN }),
	},
	bytes = { type = "BYTEA", kept = joined(STRINGS, BINARY), refused = { 7, 2.5, false } },
}

local function show(value) return math.type(value) == "float" and ("%a"):format(value) or value end

local function expect(rows, ...)
	local got, wanted = {}, {}
	for index, row in ipairs(rows) do got[index] = show(row.v) end
	for index, value in ipairs { ... } do wanted[index] = show(value) end
	case.equal({ #rows, got }, { #wanted, wanted })
end

local values = {}

function values.create()
	for name, column in pairs(columns) do
		local declared = column.type == "BYTEA" and db.engine() == "sqlite" and "BLOB" or column.type
		db.execute(("CREATE TABLE %s (v %s UNIQUE)"):format(name, declared))
		db.execute(("CREATE TABLE %s_uses (v %s REFERENCES %s (v))"):format(name, declared, name))
		db.execute(("CREATE VIEW %s_view AS SELECT v AS renamed FROM %s"):format(name, name))
	end
end

function values.store()
	for name, column in pairs(columns) do
		local insert = ("INSERT INTO %s VALUES (?) RETURNING v"):format(name)
		for _, pair in ipairs(column.becomes or {}) do
			expect(db.query(insert, pair[1]), pair[2])
			db.execute("DELETE FROM " .. name)
		end
		for _, value in ipairs(column.kept) do expect(db.query(insert, value), value) end
		case.equal(db.query(insert, nil), { {} })
	end
end

function values.find()
	for name, column in pairs(columns) do
		local function named(sql) return (sql:gsub("@", name)) end
		for _, value in ipairs(column.kept) do
			expect(db.query(named "SELECT v FROM @ WHERE v = ?", value), value)
			expect(db.query(named "SELECT * FROM @ WHERE v IN (?, NULL)", value), value)
			expect(db.query(named "SELECT renamed AS v FROM @_view WHERE ? = renamed", value), value)
			case.equal(db.execute(named "INSERT INTO @ VALUES (?) ON CONFLICT DO NOTHING", value), 0)
			expect(db.query(named "UPDATE @ SET v = ? WHERE v = ? RETURNING *", value, value), value)
			db.execute(named "INSERT INTO @_uses (v) SELECT ?", value)
			expect(db.query(named "SELECT a.v FROM @ AS a JOIN @_uses AS b ON a.v = b.v"), value)
			case.equal(db.execute(named "DELETE FROM @_uses WHERE v = ?", value), 1)
		end
		case.equal(db.query(named "SELECT * FROM @ WHERE v IS NULL"), { {} })
	end
end

function values.refuse()
	for name, column in pairs(columns) do
		for _, value in ipairs(column.refused) do
			for _, sql in ipairs {
				"INSERT INTO @ VALUES (?)",
				'insert into "@" (V) values (NULL), (?)',
				"INSERT INTO @ AS t (v) SELECT ? AS x",
				"UPDATE @ SET v = ? WHERE v IS NULL",
				"INSERT INTO @ VALUES (NULL) ON CONFLICT (v) DO UPDATE SET v = ?",
			} do
				local ok, reason = pcall(db.execute, (sql:gsub("@", name)), value)
				assert(not ok and reason:find "the column v of type .* cannot hold", ("%s, %s: %s"):format(name, value, reason))
			end
		end
	end
end

return values
