-- A checkout's skynet.db.mongo, against a real server.
local skynet = require "skynet"
local bson = require "bson"
local case = require "case"
local inbox = require "inbox"
local mongo = require "skynet.db.mongo"

local PORT, PASSWORD = tonumber(skynet.getenv "database_port"), skynet.getenv "password"
local players

case("a_document_comes_back_as_it_went", function()
	players = mongo.client({ host = "127.0.0.1", port = PORT }).game.players
	players:drop()
	local player = { _id = bson.objectid(), name = "安娜", gold = 1 << 40, luck = 0.5, bag = { "lamp", { worn = true } } }
	assert(players:safe_insert(player))
	case.equal(players:findOne { name = "安娜" }, player)
end)

case("updates_deletes_and_refusals_are_reported", function()
	players:ensureIndex({ name = 1 }, { unique = true, name = "by_name" })
	assert(players:safe_insert { name = "bo", gold = 1 })
	local ok, reason = players:safe_insert { name = "bo" }
	assert(not ok and reason:find "duplicate key", reason)
	assert(players:safe_update({ name = "bo" }, { ["$inc"] = { gold = 2 } }))
	case.equal(players:findOne({ name = "bo" }).gold, 3)
	assert(players:safe_delete { name = "bo" })
	case.equal(players:findOne { name = "bo" }, nil)
end)

case("a_cursor_reads_several_batches", function()
	local crowd = {}
	for rank = 1, 500 do crowd[rank] = { name = "p" .. rank, rank = rank, story = ("x"):rep(4000) } end
	assert(players:safe_batch_insert(crowd))
	local cursor, seen = players:find({ rank = { ["$gt"] = 0 } }):sort { rank = 1 }, 0
	while cursor:hasNext() do
		seen = seen + 1
		case.equal(cursor:next().rank, seen)
	end
	case.equal(seen, 500)
end)

case("coroutines_share_a_connection", function()
	local answers = inbox()
	for rank = 1, 100 do
		skynet.fork(function() answers.put(players:findOne({ rank = rank }).name == "p" .. rank) end)
	end
	for _ = 1, 100 do case.equal(answers.take(), true) end
end)

case("a_user_logs_in_only_with_the_password", function()
	local admin = mongo.client({ host = "127.0.0.1", port = PORT }).admin
	admin:runCommand("createUser", "game", "pwd", PASSWORD, "roles", { "root" })
	local options = { host = "127.0.0.1", port = PORT, username = "game", password = PASSWORD, authdb = "admin" }
	local status = mongo.client(options).admin:runCommand "connectionStatus"
	case.equal(status.authInfo.authenticatedUsers, { { user = "game", db = "admin" } })
	case.equal((admin:auth("game", "wrong")), false)
end)

case.run()
