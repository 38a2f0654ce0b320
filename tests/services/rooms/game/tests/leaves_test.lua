-- What ends a seat waits for the room's hooks, unless those may be waiting for it.
local skynet = require "skynet"
local db = require "skyloom.db"
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

-- Stores each reason, after a second.
local SLOW_LEAVE = [[function rules.on_leave(_, player, reason)
	skynet.sleep(100)
	require("skyloom.db").set("left " .. player.id, reason)
end ]]

local function inside(room, code) return rooms.call(room.id, "lua", { code = code }) end

local function refusal_of(...) return select(2, pcall(...)).code end

local function reason_of(client) return db.get("left " .. client.id) end

---Opens a room that runs that code, with so many players.
local function room_with(count, code)
	local room, clients = rooms.create("hall", { data = code }), {}
	for index = 1, count do
		clients[index] = test.client()
		rooms.join(clients[index].id, room.id)
	end
	return room, table.unpack(clients)
end

---Gives a table whose `code` will be that of the call's refusal.
local function begin(...)
	local answer = {}
	skynet.fork(function(...) answer.code = refusal_of(...) end, ...)
	test.advance(0.1)
	return answer
end

test.case("leave returns after on_leave, and so does a second one", function()
	local _, ada, bob = room_with(2, SLOW_LEAVE)
	test.equal({ rooms.leave(ada.id), reason_of(ada) }, { true, "left" })
	skynet.fork(rooms.leave, bob.id)
	test.advance(0.1)
	test.equal({ rooms.leave(bob.id), reason_of(bob) }, { false, "left" })
end)

test.case("a move returns after on_leave in the last room", function()
	local _, ada, bob = room_with(2, SLOW_LEAVE)
	rooms.join(ada.id, rooms.create("hall").id)
	test.equal(reason_of(ada), "moved")
	rooms.join_any(bob.id, "hall", nil, { mode = "duel" })
	test.equal(reason_of(bob), "moved")
end)

test.case("a leave or a join after a kick waits for its on_leave", function()
	local room, ada, bob = room_with(2, SLOW_LEAVE)
	inside(room, ("room:kick(%d)"):format(ada.id))
	test.equal({ rooms.leave(ada.id), reason_of(ada) }, { false, "kicked" })
	inside(room, ("room:kick(%d)"):format(bob.id))
	rooms.join(bob.id, rooms.create("hall").id)
	test.equal(reason_of(bob), "kicked")
end)

test.case("close returns after on_close and every on_leave", function()
	local room, ada, bob = room_with(2, SLOW_LEAVE .. "function rules.on_close() skynet.sleep(100) end")
	test.equal({ rooms.close(room.id), reason_of(ada), reason_of(bob) }, { true, "closed", "closed" })
	room, ada = room_with(1, SLOW_LEAVE)
	inside(room, "room:close()")
	test.equal({ rooms.close(room.code), reason_of(ada) }, { false, "closed" })
end)

test.case("a logout ends after on_leave", function()
	local _, ada = room_with(1, SLOW_LEAVE)
	ada:logout()
	test.equal(reason_of(ada), "logout")
end)

test.case("a leave during on_join ends the join, and the seat that the player had", function()
	local _, ada = room_with(1)
	local room = rooms.create("hall", { data = SLOW_LEAVE })
	local join = begin(rooms.join, ada.id, room.id, "skynet.sleep(100)")
	local second = begin(rooms.join, ada.id, room.id)
	test.equal({ rooms.leave(ada.id), reason_of(ada) }, { true, "left" })
	test.advance(5)
	test.equal({ join.code, second.code }, { "not_in_room", "not_in_room" })
	test.equal({ rooms.find(room.id).count, rooms.of(ada.id) }, { 0 })
	test.equal(rooms.join(ada.id, room.id).count, 1)
end)

test.case("a join_any that a leave has ended tries no other room, and leaves none open", function()
	local ada = test.client()
	for kind, data in pairs { hall = "skynet.sleep(100)", slow = false } do
		local join = begin(rooms.join_any, ada.id, kind, data)
		test.equal(rooms.leave(ada.id), true)
		test.advance(kind == "slow" and 26 or 1)
		test.equal({ join.code, rooms.list(), rooms.of(ada.id) }, { "not_in_room", {} })
	end
end)

test.case("a player's own hooks can make it leave", function()
	local room, ada = room_with(1, "function rules.on_leave(_, player) room.again = rooms.leave(player.id) end")
	local began = skynet.now()
	test.equal(ada:call("room.lua", { code = "return rooms.leave(player.id)" }), true)
	test.settle()
	test.equal(refusal_of(rooms.join, ada.id, room.id, "room.was_here = rooms.leave(player.id)"), "not_in_room")
	test.settle()
	test.equal(inside(room, "return { room.was_here, room.again, room.count }"), { true, false, 0 })
	test.equal(skynet.now(), began)
end)

test.case("a hook waits for the on_leave that it causes, and players can take each other out", function()
	local _, ada, bob = room_with(2, SLOW_LEAVE)
	ada:call("room.lua", { code = ("rooms.leave(%d)"):format(bob.id) })
	test.equal(reason_of(bob), "left")

	local _, cy = room_with(1)
	local began = skynet.now()
	ada:send("room.lua", { code = ("skynet.sleep(1) rooms.leave(%d)"):format(cy.id) })
	cy:call("room.lua", { code = ("skynet.sleep(1) rooms.leave(%d)"):format(ada.id) })
	test.equal({ rooms.leave(ada.id), rooms.leave(cy.id), reason_of(ada) }, { false, false, "left" })
	test.equal(skynet.now() - began, 101)
end)

test.case("hooks can move their player and close their room", function()
	local lobby = rooms.create "hall"
	local hooks = [[function rules.on_leave(_, player) rooms.join(player.id, %q) rooms.close(room.id) end
		function rules.on_close() rooms.close(room.id) end]]
	local room, ada, bob, cy = room_with(3, hooks:format(lobby.id))
	local began = skynet.now()
	ada:call("room.lua", { code = ("rooms.join(player.id, %q)"):format(lobby.id) })
	test.settle()
	test.equal({ rooms.of(bob.id).id, rooms.of(cy.id).count, rooms.find(room.id) }, { lobby.id, 3 })
	test.equal(bob:call("room.lua", { code = "return rooms.close(room.id)" }), true)
	test.equal(skynet.now(), began)
end)

test.case("a hook can do the same through a service", function()
	skynet.newservice "usher"
	local room, ada, bob = room_with(2)
	local began, ask = skynet.now(), "return skynet.call('.usher', 'lua', 'run', %s)"
	test.equal(ada:call("room.lua", { code = ask:format "'leave', player.id" }), true)
	test.equal(rooms.join(ada.id, room.id, ask:format "'join', player.id, room.id").count, 2)
	test.equal(bob:call("room.lua", { code = ask:format "'close', room.id" }), true)
	test.equal(skynet.now(), began)
end)

test.case("on_leave can reach the player whose command waits for it", function()
	local _, ada = room_with(1, [[function rules.on_leave(_, player)
		require("skyloom.mail").post(player.id, "reward", 5, "parting gift")
		require("skyloom.gateway").kick(player.id, "rest")
	end]])
	local began = skynet.now()
	ada:send("lua", { code = "player.state.left = rooms.leave(player.id)" })
	ada:expect "sys.kicked"
	ada:login()
	test.equal({ ada:call("lua", { code = "return player.state" }), skynet.now() }, { { gold = 5, left = true }, began })
end)

test.case("a transaction does not wait for a hook that needs the database", function()
	local _, ada = room_with(1, SLOW_LEAVE)
	test.equal(db.transaction(rooms.leave, ada.id), true)
	test.equal({ rooms.leave(ada.id), reason_of(ada) }, { false, "left" })
end)

test.case("a hook that waits for its caller's lock fails that call, and says why", function()
	test.expect_error "a room's hooks have not returned"
	skynet.newservice "usher"
	local _, ada = room_with(1, "function rules.on_leave(_, player) skynet.call('.usher', 'lua', 'in_turn', 'of', 1) end")
	local ok, failure = skynet.call(".usher", "lua", "in_turn", "leave", ada.id)
	test.equal({ ok, failure.code, rooms.of(ada.id) }, { false, "unavailable" })
end)

test.case("the id of a room that has closed is no wrong code", function()
	local closed, ada = room_with(1)
	rooms.close(closed.id)
	test.settle()
	for _ = 1, 25 do test.equal(refusal_of(rooms.join, ada.id, closed.id), "no_such_room") end
	test.equal(rooms.join(ada.id, rooms.create("hall").code).count, 1)
end)
