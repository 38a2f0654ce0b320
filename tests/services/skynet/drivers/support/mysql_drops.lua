-- `skynet.db.mysql` when its connection drops.
local case = require "case"
local databases = require "databases"
local skynet = require "skynet"
local socketchannel = require "skynet.socketchannel"

local run = databases.run
local admin

local function id_of(db) return db:query("SELECT CONNECTION_ID() AS id")[1].id end

local function process(id) return run(admin, "SELECT * FROM information_schema.PROCESSLIST WHERE ID = " .. id)[1] end

local function await_drop(db) case.eventually(function() return not db.sockchannel.__sock.is_open end) end

local function drop(db)
	run(admin, "KILL " .. id_of(db))
	await_drop(db)
end

local function sales() return run(admin, "SELECT COUNT(*) AS n FROM sales")[1].n end

case("set_up", function()
	admin = databases.mysql()
	run(admin, "DROP TABLE IF EXISTS sales; CREATE TABLE sales (id INT PRIMARY KEY AUTO_INCREMENT, item INT)")
	case.equal(run(admin, "SELECT GET_LOCK('taken', 0) AS got"), { { got = 1 } })
end)

case("the_next_request_logs_in_again_and_runs_on_connect", function()
	local logins = 0
	local db = databases.mysql {
		on_connect = function(db)
			logins = logins + 1
			run(db, "SET @login = " .. logins)
		end,
	}
	drop(db)
	databases.together(20, function()
		case.equal(db:query "SELECT @login AS n, DATABASE() AS d", { { n = 2, d = "game" } })
	end)
end)

case("a_connection_that_the_server_found_idle_is_made_anew", function()
	local db = databases.mysql()
	run(db, "SET SESSION wait_timeout = 1")
	await_drop(db)
	case.equal(db:query "SELECT 1 AS a", { { a = 1 } })
end)

case("a_write_whose_answer_is_lost_raises_and_is_not_repeated", function()
	local db, before = databases.mysql(), sales()
	databases.together(3, function(n)
		if n == 3 then
			case.eventually(function() return sales() > before end)
			return require("skynet.socket").shutdown(db.sockchannel.__sock[1])
		end
		local sql = n == 1 and "INSERT INTO sales (item) VALUES (1); DO GET_LOCK('taken', 100)" or "SELECT 1"
		assert(select(2, pcall(db.query, db, sql)) == socketchannel.error)
	end)
	case.equal(db:query "SELECT COUNT(*) AS n FROM sales", { { n = before + 1 } })
end)

case("statements_outlive_a_drop_and_keep_their_order", function()
	local db = databases.mysql()
	local insert, other = db:prepare "INSERT INTO sales (item) VALUES (?)", db:prepare "INSERT INTO sales SET item = ?"
	run(db, "DELETE FROM sales")
	drop(db)
	databases.together(30, function(n)
		if n % 3 == 0 then return run(db, "INSERT INTO sales SET item = " .. n) end
		case.equal(db:execute(n % 3 == 1 and insert or other, n).affected_rows, 1)
	end)
	local rows = run(db, "SELECT item FROM sales ORDER BY id")
	for n = 1, 30 do case.equal(rows[n], { item = n }) end
	case.equal(db:query("SHOW SESSION STATUS LIKE 'Com_stmt_prepare'")[1].Value, "2")
end)

case("on_connect_may_use_a_statement_from_before", function()
	local statement
	local db = databases.mysql {
		on_connect = function(db)
			statement = statement or db:prepare "SET @mark = ?"
			db:execute(statement, 5)
		end,
	}
	drop(db)
	case.equal(db:query "SELECT @mark AS mark", { { mark = 5 } })
end)

case("the_rest_of_a_transaction_does_not_run_on_a_new_connection", function()
	local db, before = databases.mysql { on_connect = function(db) run(db, "DO 1") end }, sales()
	local insert = db:prepare "INSERT INTO sales (item) VALUES (1)"
	for _, write in ipairs { { db.query, "INSERT INTO sales (item) VALUES (1)" }, { db.execute, insert } } do
		run(db, "BEGIN")
		write[1](db, write[2])
		drop(db)
		db:ping()
		assert(case.fails(write[1], db, write[2]):find "lost during a transaction")
		case.equal(db:query "SELECT COUNT(*) AS n FROM sales", { { n = before } })
	end
	for _, sql in ipairs { "rollback", "START TRANSACTION" } do
		run(db, "BEGIN")
		drop(db)
		run(db, sql)
		run(db, "COMMIT")
	end
end)

case("disconnect_fails_what_waits", function()
	local db = databases.mysql()
	skynet.fork(db.disconnect, db)
	assert(select(2, pcall(db.query, db, "DO GET_LOCK('taken', 100)")) == socketchannel.error)
end)

case("a_connection_closes_with_its_service", function()
	local holder = skynet.newservice("holder", "mysql")
	local id = skynet.call(holder, "lua")
	case.eventually(function() return process(id).STATE == "User lock" end)
	skynet.kill(holder)
	run(admin, "DO RELEASE_LOCK('taken')")
	case.eventually(function() return not process(id) end)
end)

case("a_connection_that_nobody_holds_is_closed", function()
	local id = id_of(databases.mysql())
	case.eventually(function() return collectgarbage() and not process(id) end)
end)

case.run()
