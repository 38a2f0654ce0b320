-- config: {"database_timeout": 4}
-- A coroutine's transaction, queue, `require` or `auth` also covers the coroutines that it resumes.
local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local new_queue = require "skynet.queue"
local skynet_coroutine = require "skynet.coroutine"
local socket = require "skynet.socket"
local socketchannel = require "skynet.socketchannel"

local function finishes(body)
	local outcome
	skynet.fork(function() outcome = table.pack(pcall(body)) end)
	case.eventually(function() return outcome end)
	assert(outcome[1], outcome[2])
	return outcome[2]
end

case("a_transaction_covers_every_coroutine_that_it_resumes", function()
	local function writer(key)
		return function()
			while true do coroutine.yield(db.set(key, (db.get(key) or 0) + 1)) end
		end
	end
	local earlier = coroutine.wrap(writer "earlier")
	local function write_all()
		coroutine.wrap(writer "plain")()
		assert(skynet_coroutine.resume(skynet_coroutine.create(writer "skynet")))
		coroutine.wrap(function() skynet_coroutine.wrap(writer "nested")() end)()
		earlier()
	end
	local function counts() return { db.get "plain", db.get "skynet", db.get "nested", db.get "earlier" } end
	earlier()
	assert(case.fails(db.transaction, function()
		write_all()
		error "undone"
	end):find "undone")
	case.equal(counts(), { [4] = 1 })
	db.transaction(write_all)
	earlier()
	case.equal(counts(), { 1, 1, 1, 3 })
end)

case("a_transaction_cannot_begin_in_an_iterator_of_another", function()
	assert(case.fails(db.transaction, coroutine.wrap(function()
		coroutine.wrap(db.transaction)(print)
	end)):find "inside another")
end)

case("a_transaction_that_yields_stays_with_its_own_coroutine", function()
	local step = coroutine.wrap(db.transaction)
	step(function()
		db.set("first", 1)
		coroutine.yield()
		db.set("second", 2)
	end)
	assert(not require("skyloom.internal.db.storage").in_transaction())
	finishes(step)
	case.equal({ db.get "first", db.get "second" }, { 1, 2 })
end)

case("an_iterator_enters_the_queue_that_its_caller_holds", function()
	local in_turn, order = new_queue(), {}
	finishes(function()
		in_turn(function()
			skynet.fork(in_turn, table.insert, order, "other")
			coroutine.wrap(in_turn)(table.insert, order, "iterator")
			skynet.yield()
			in_turn(table.insert, order, "caller")
		end)
	end)
	case.equal(order, { "iterator", "caller", "other" })
end)

case("a_module_that_requires_itself_in_an_iterator_is_told", function()
	package.preload.circular = function() return coroutine.wrap(require) "circular" end
	assert(finishes(function() return case.fails(require, "circular") end):find "requires itself")
end)

case("a_channels_auth_can_make_requests_in_an_iterator", function()
	local port = tonumber(skynet.getenv "port")
	socket.start(socket.listen("127.0.0.1", port), function(id)
		socket.start(id)
		socket.write(id, socket.readline(id) .. "\n")
	end)
	local answer
	local function auth(channel)
		answer = coroutine.wrap(channel.request)(channel, "hello\n", function(link) return true, link:readline() end)
	end
	finishes(function() socketchannel.channel { host = "127.0.0.1", port = port, auth = auth }:connect(true) end)
	case.equal(answer, "hello")
end)

case.run()
