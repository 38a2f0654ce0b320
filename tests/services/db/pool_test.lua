-- config: {"database": "postgresql", "database_timeout": 60}
local case = require "case"
local db = require "skyloom.db"
local requests = require "db_requests"

local new_unit, start = requests.new_unit, requests.start

local NONE = {}

local function outcome(ok, _, how) return ok or how end

case("units_on_different_keys_neither_wait_nor_conflict", function()
	local units = {}
	for index = 1, 4 do
		units[index] = new_unit "shared"
		case.equal({ units[index](NONE, "get", "new " .. index) }, { true })
	end
	for index, unit in ipairs(units) do assert(unit({ "set", "new " .. index, "" }, "find_player", 1)) end
	for _, unit in ipairs(units) do assert(unit(NONE, "commit")) end
end)

case("of_two_units_that_each_write_what_the_other_read_one_has_a_conflict", function()
	local first, second = new_unit "shared", new_unit "shared"
	assert(first(NONE, "get", "left"))
	assert(second(NONE, "get", "right"))
	local one = start(first, { "set", "right", "" }, "commit")
	local other = start(second, { "set", "left", "" }, "commit")
	local outcomes = { [outcome(table.unpack(one()))] = 1, [outcome(table.unpack(other()))] = 1 }
	case.equal(outcomes, { [true] = 1, conflict = 1 })
end)

case("every_connection_sees_a_changed_table", function()
	db.execute "CREATE TABLE growing AS SELECT CAST(1 AS BIGINT) AS a"
	local function on_each(...)
		local units, answers = {}, {}
		for index = 1, 4 do
			units[index] = new_unit "shared"
			answers[index] = select(2, assert(units[index](NONE, ...)))
		end
		for _, unit in ipairs(units) do unit(NONE, "roll_back") end
		return answers[4]
	end
	on_each("query", "SELECT * FROM growing")
	on_each("execute", "INSERT INTO growing VALUES (?)", 1.0)
	db.execute "ALTER TABLE growing ALTER a TYPE DOUBLE PRECISION, ADD b BIGINT DEFAULT 2"
	case.equal(on_each("query", "SELECT * FROM growing"), { { a = 1.0, b = 2 } })
	case.equal(on_each("execute", "INSERT INTO growing VALUES (?)", 1.5), 1)
end)

case.run()
