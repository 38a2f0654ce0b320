-- config: {"database_timeout": 60}
local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local requests = require "db_requests"

local call, new_unit, start, together = requests.call, requests.new_unit, requests.start, requests.together

local SQLITE = db.engine() == "sqlite"
local NONE = {}

local function stored(key) return (select(2, assert(call("get", key)))) end
local function outcome(ok, _, how) return ok or how or "failed" end

case("units_that_read_and_write_one_key_queue_up", function()
	together(50, function(index)
		for _ = 1, 10 do
			local unit = new_unit(index % 10 == 0 and "alone" or "shared")
			if index % 2 == 0 then assert(unit(NONE, "get", "own " .. index)) end
			local _, count = assert(unit(NONE, "get", "count"))
			assert(unit({ "set", "count", tostring((count or 0) + 1), "set", "own " .. index, "" }, "commit"))
		end
	end)
	case.equal(stored "count", "500")
end)

case("a_unit_loses_no_update_of_a_plain_statement", function()
	db.execute "CREATE TABLE tills (id BIGINT PRIMARY KEY, gold BIGINT)"
	db.execute "INSERT INTO tills VALUES (1, 0)"
	local function add(mode)
		local unit = new_unit(mode)
		local ok, rows, how = unit(NONE, "query", "SELECT gold FROM tills")
		if ok then ok, rows, how = unit(NONE, "execute", "UPDATE tills SET gold = ?", rows[1].gold + 1) end
		if ok then ok, rows, how = unit(NONE, "commit") end
		assert(ok or how == "conflict" and mode == "shared", rows)
		return ok
	end
	together(12, function(index)
		for _ = 1, 10 do
			if index % 3 == 0 then
				db.execute "UPDATE tills SET gold = gold + 1"
			elseif not add "shared" then
				add "alone"
			end
		end
	end)
	case.equal(db.query "SELECT gold FROM tills", { { gold = 120 } })
end)

case("a_savepoint_is_undone_or_kept_and_a_failed_statement_ends_nothing", function()
	local unit = new_unit "shared"
	case.equal({ unit({ "set", "a", "1", "savepoint", "set", "a", "2" }, "get", "a") }, { true, "2" })
	case.equal(outcome(unit(NONE, "query", "SELECT * FROM nowhere")), "failed")
	case.equal({ unit({ "undo" }, "get", "a") }, { true, "1" })
	case.equal({ unit({ "savepoint", "set", "b", "3", "set", "count", false, "release" }, "commit") }, { true })
	case.equal({ stored "a", stored "b", stored "count" }, { "1", "3" })
	case.equal(outcome(unit(NONE, "get", "a")), "lost")
	case.equal({ unit(NONE, "roll_back") }, { true })
	case.equal(outcome(new_unit "shared"({ "set", "a", "4", "undo" }, "commit")), "lost")
	case.equal(stored "a", "1")
end)

case("a_save_is_stored_with_the_units_writes_or_neither_is", function()
	local player, epoch = requests.new_player()
	local function commit(value, of_epoch)
		return outcome(new_unit "shared"({ "set", "sold", value }, "commit", player, of_epoch, 1, 0, "", false, false, 0,
			false, { player, value, "", 0 }, NONE))
	end
	case.equal({ commit("stale", epoch - 1), commit("fresh", epoch), commit("again", epoch) },
		{ "refused", true, "refused" })
	case.equal(stored "sold", "fresh")
	case.equal(db.query("SELECT name FROM skyloom_mail WHERE recipient = ?", player), { { name = "fresh" } })
end)

case("a_unit_can_be_rolled_back_while_it_waits_for_its_turn", function()
	local holder, waiter = new_unit "alone", new_unit "shared"
	assert(holder(NONE, "get", "a"))
	local waiting = start(waiter, { "set", "a", "never" }, "get", "a")
	case.equal(start(waiter, NONE, "roll_back")(), { true })
	case.equal(waiting()[3], "lost")
	assert(holder({ "set", "a", "never" }, "roll_back"))
	case.equal(stored "a", "1")
end)

case("a_failure_takes_no_other_units_work_with_it_unannounced", function()
	db.execute "CREATE TABLE pets (till BIGINT REFERENCES tills DEFERRABLE INITIALLY DEFERRED)"
	local ends_transaction = SQLITE and "INSERT OR ROLLBACK INTO tills VALUES (1, 0)" or "SELECT 1"
	for round, sql in ipairs { "INSERT INTO pets VALUES (7)", ends_transaction } do
		together(30, function(index)
			local unit, key = new_unit "shared", ("round %d, unit %d"):format(round, index)
			unit({ "set", key, "" }, "execute", index % 3 == 0 and sql or "SELECT 1")
			local how = outcome(unit(NONE, "commit"))
			if round == 1 then case.equal(how, index % 3 ~= 0 or "lost") end
			case.equal(stored(key), how == true and "" or nil)
		end)
	end
end)

case("a_finished_unit_does_not_wait_for_an_idle_one_after_it", function()
	local gate, idle = new_unit "alone", new_unit "shared"
	assert(gate(NONE, "get", "a"))
	local finished = start(new_unit "shared", { "set", "first", "1" }, "commit")
	local opened = start(idle, { "set", "second", "2", "savepoint" }, "get", "a")
	start(gate, NONE, "commit")
	case.equal({ finished(), opened() }, { { true }, { true, "1" } })
	assert(idle({ "release" }, "commit"))
	case.equal({ stored "first", stored "second" }, { "1", "2" })
end)

case("a_unit_is_rolled_back_when_its_service_dies", function()
	local doomed = require("skynet.service").new("doomed", function()
		local inner = require "skynet"
		inner.dispatch("lua", function()
			inner.retpack(inner.call("skyloom.db", "lua", "unit", 1, "shared", { "set", "a", "never" }, "get", "a"))
		end)
	end)
	assert(skynet.call(doomed, "lua"))
	skynet.kill(doomed)
	local unit = new_unit "shared"
	case.equal({ unit(NONE, "get", "a") }, { true, "1" })
	assert(unit(NONE, "commit"))
end)

case.run()
