local opening = require "opening"
local test = require "skyloom.test"

---@return function send sends that many inputs, function ran by tick how many have run, table ada, function inside
local function play(setup)
	local room, inside = opening.open(setup, "stepped")
	local ada, sent = opening.seat(room), 0
	local function send(count)
		for n = sent + 1, sent + count do ada:send("room.step", { n = n }) end
		sent = sent + count
	end
	local function ran()
		local counts, numbers = {}, {}
		for index, each in ipairs(inside "local ran = room.ran or {} room.ran = nil return ran") do
			test.equal(each.dt, 0.05)
			counts[each.tick], numbers[index] = (counts[each.tick] or 0) + 1, each.n
		end
		return counts, numbers
	end
	return send, ran, ada, inside
end

local function steadily(send, ticks)
	for _ = 1, ticks do
		send(1)
		test.advance(0.05)
	end
end

---@return integer ticks those in which any ran, integer most in one tick
local function summary(counts)
	local ticks, most = 0, 0
	for _, count in pairs(counts) do ticks, most = ticks + 1, math.max(most, count) end
	return ticks, most
end

test.case("inputs that come together run once each, in order, one in each tick", function()
	local send, ran = play()
	send(4)
	test.advance(1)
	local counts, numbers = ran()
	test.equal({ numbers, summary(counts) }, { { 1, 2, 3, 4 }, 4, 1 })
end)

test.case("after one delay the buffer absorbs the next, and later gives up its reserve", function()
	local send, ran, _, inside = play()
	local function stall()
		test.advance(0.25)
		send(5)
		steadily(send, 20)
	end
	local function waiting()
		return inside "return #select(2, next(require('skyloom.internal.rooms.room.seats').taken)).buffer.inputs"
	end
	steadily(send, 20)
	stall()
	test.equal({ summary(ran()) }, { 40, 1 })
	stall()
	test.equal({ waiting(), summary(ran()) }, { 5, 25, 1 })
	steadily(send, 210)
	test.equal({ waiting(), summary(ran()) }, { 1, 210, 2 })
end)

test.case("a client that sends too fast gains nothing, and loses its oldest inputs", function()
	local send, ran = play()
	for _ = 1, 100 do
		send(3)
		test.advance(0.05)
	end
	local _, numbers = ran()
	test.truthy(#numbers <= 102 and numbers[#numbers] > 275, #numbers)
end)

test.case("the game can tell when a player's inputs have stopped", function()
	local send, _, _, inside = play "function rules.on_tick() end"
	local missed = "return select(2, next(room.players)).missed_ticks"
	steadily(send, 2)
	test.equal(inside(missed), 0)
	test.advance(0.5)
	test.equal(inside(missed), 10)
end)

test.case("a bad input is refused as it comes, and one that fails posts nothing and stops no other", function()
	test.expect_error "a bug in the step"
	local send, ran, ada = play [[function room.on_step(player, n)
		room:post(player.id, "reward", 10 ^ n // 1 | 0)
		if n == 1 then error "a bug in the step" elseif n == 2 then rooms.refuse "no" end
	end]]
	test.equal(ada:refused("room.step", { n = "one" }), "bad_request")
	send(3)
	test.advance(1)
	test.equal({ select(2, ran()), ada:call("lua", { code = "return player.state.gold" }) }, { { 1, 2, 3 }, 1000 })
end)

test.case("the inputs of a player who has left do not run", function()
	local send, ran = play "function room.on_step(player) room:kick(player.id) end"
	send(3)
	test.advance(1)
	test.equal(select(2, ran()), { 1 })
end)

test.case("on_leave waits for an input that is waiting", function()
	local send, _, _, inside = play [[function room.on_step(player)
		rooms.leave(player.id) skynet.sleep(10) table.insert(room.notes, "step ends")
	end]]
	send(1)
	test.advance(1)
	test.equal(inside "return room.notes", { "join 1", "step ends", "leave 1 left" })
end)
