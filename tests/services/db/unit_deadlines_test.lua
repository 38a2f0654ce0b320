-- config: {"database_timeout": 2}
local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local requests = require "db_requests"

local new_unit, start = requests.new_unit, requests.start

local NONE = {}
local LIMIT = 100 -- half of the timeout, in hundredths of a second

case("an_idle_unit_gives_way", function()
	local idle, next_unit = new_unit "shared", new_unit "shared"
	assert(idle({ "set", "key", "never" }, "get", "key"))
	case.equal({ next_unit(NONE, "get", "key") }, { true })
	assert(next_unit(NONE, "commit"))
	case.equal(select(3, idle(NONE, "commit")), "lost")
end)

case("an_old_unit_goes_on_until_something_waits_for_it", function()
	local old, began = new_unit "shared", skynet.now()
	while skynet.now() - began < LIMIT * 1.5 do assert(old(NONE, "get", "key")) end
	local waiting = start(requests.call, "set", "key", "plain")
	local ok, how
	repeat
		local answer = { old(NONE, "get", "key") }
		ok, how = answer[1], answer[3]
	until not ok
	case.equal({ how, waiting() }, { "lost", { true } })
end)

case("a_slow_statement_keeps_no_finished_unit_waiting", function()
	local endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"
	local gate, slow, has_failed = new_unit "alone", new_unit "shared", false
	assert(gate(NONE, "get", "key"))
	local finished = start(new_unit "shared", { "set", "first", "1" }, "commit")
	local failure = start(function()
		local _, reason, how = slow(NONE, "query", endless)
		has_failed = true
		return reason:match "took over 1000 ms", how
	end)
	start(gate, NONE, "commit")
	case.equal({ finished(), has_failed }, { { true }, false })
	case.equal(failure(), { "took over 1000 ms" })
	slow(NONE, "roll_back")
end)

case("units_wait_past_the_timeout_while_the_database_works_through_them", function()
	requests.together(12, function()
		local unit = new_unit "shared"
		assert(unit(NONE, "get", "contested"))
		skynet.sleep(LIMIT // 4)
		assert(unit(NONE, "commit"))
	end)
end)

case("loads_wait_past_the_timeout_while_the_database_works_through_them", function()
	local players = requests.together(60, requests.new_player)
	local action = "BEGIN SELECT length(randomblob(20000000)); END"
	if db.engine() == "postgresql" then
		db.execute [[CREATE FUNCTION slow() RETURNS trigger
			AS 'BEGIN PERFORM pg_sleep(0.05); RETURN new; END' LANGUAGE plpgsql]]
		action = "EXECUTE FUNCTION slow()"
	end
	db.execute("CREATE TRIGGER slow BEFORE UPDATE ON skyloom_saves FOR EACH ROW " .. action)
	requests.together(#players, function(index) assert(requests.call("load_player", players[index][1])) end)
end)

case.run()
