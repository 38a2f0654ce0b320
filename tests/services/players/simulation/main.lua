local skynet = require "skynet"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local leaderboards = require "skyloom.leaderboards"

skynet.start(function()
	db.migrate("market", { {
		"CREATE TABLE lots (id TEXT PRIMARY KEY, gold BIGINT NOT NULL)",
		"CREATE TABLE pots (id BIGINT PRIMARY KEY, gold BIGINT NOT NULL)",
		"INSERT INTO pots VALUES (1, 0), (2, 0)",
	} })
	-- A unit that had to wait for the board to load would have a commit point that its script does not show.
	leaderboards.board("spent", { keep = "sum" }):count()
	skynet.newservice "courier"
	gateway.open { agent = "player", agents = 2, listen = "tcp://127.0.0.1:1" }
end)
