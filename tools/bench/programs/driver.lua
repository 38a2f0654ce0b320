-- A database driver on one connection: one request at a time, 100 coroutines at once, and long answers.
local report = require "report"
local skynet = require "skynet"

local ROWS = 1000

local password = skynet.getenv "password"
local options = { host = "127.0.0.1", port = tonumber(skynet.getenv "database_port"), auth = password }
options.user, options.password, options.database, options.charset = "game", password, "game", "utf8mb4"

---@param name string
---@param count integer
---@param request fun(number: integer)
local function alone_and_shared(name, count, request)
	report.rate(name, count, function()
		for number = 1, count do request(number) end
	end)
	report.rate(name .. "_shared", count * 2, function()
		report.parallel(100, function()
			for number = 1, count // 50 do request(number) end
		end)
	end)
end

---@param count integer
---@param fetch fun(): table
local function long_answers(count, fetch)
	report.rate("rows", count * ROWS, function()
		for _ = 1, count do assert(#fetch() == ROWS) end
	end)
end

local drivers = {}

function drivers.mysql()
	local db = require("skynet.db.mysql").connect(options)
	db:query "CREATE TABLE players (id INT PRIMARY KEY, name VARCHAR(40), gold BIGINT, x DOUBLE, seen DATETIME)"
	db:query("INSERT INTO players SELECT seq, CONCAT('player', seq), seq * 7, seq / 3, NOW() FROM seq_1_to_" .. ROWS)
	local statement = db:prepare "SELECT * FROM players WHERE id = ?"
	alone_and_shared("query", 10000, function(number)
		assert(db:query("SELECT * FROM players WHERE id = " .. number % ROWS + 1)[1].gold)
	end)
	alone_and_shared("execute", 10000, function(number) assert(db:execute(statement, number % ROWS + 1)[1].gold) end)
	long_answers(200, function() return db:query "SELECT * FROM players" end)
end

function drivers.redis()
	local db = require("skynet.db.redis").connect(options)
	for number = 1, ROWS do db:rpush("players", "player" .. number) end
	db:set("gold", 100)
	alone_and_shared("get", 25000, function() assert(db:get "gold") end)
	long_answers(500, function() return db:lrange("players", 0, -1) end)
end

skynet.start(function()
	drivers[skynet.getenv "kind"]()
	report.finish()
end)
