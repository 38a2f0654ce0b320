-- Whole rounds, through fake clients, on the virtual clock: build/skyloom test game_example
local mail = require "skyloom.mail"
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"
local rules = require "rules"

local function enter(args)
	local client = test.client()
	client.code = client:call("play", args).code
	return client
end

-- A ship takes one step for each input, and the arena runs one input in each tick.
local function steer(client, ticks, controls)
	for _ = 1, ticks do client:send("room.steer", controls) end
end

-- Steers for the nearest star until the round is over, and gives the ship.
local function play_round(client)
	while true do
		test.advance(0.2)
		local room, own, nearest = client.room, nil, { distance = math.huge, x = 0, y = 0 }
		for _, thing in pairs(room.entities) do own = thing.owner == client.id and thing or own end
		if room.state.phase == "podium" then return own end
		for _, thing in pairs(room.entities) do
			local x, y = thing.x - own.x, thing.y - own.y
			local distance = math.sqrt(x * x + y * y) + 1
			if thing.kind == "star" and distance < nearest.distance then nearest = { distance = distance, x = x, y = y } end
		end
		steer(client, 6, { x = nearest.x / nearest.distance, y = nearest.y / nearest.distance })
	end
end

local function ships_seen_by(client)
	test.advance(0.5)
	local ships = {}
	for _, thing in pairs(client.room.entities) do
		if thing.kind == "ship" then ships[thing.owner or thing.name] = thing end
	end
	return ships
end

test.case("a round pays coins, which buy something that is kept", function()
	local ada = enter()
	test.equal(ada:refused("buy", { item = "trail" }), "too_poor")
	local score, paid = play_round(ada).score, ada:expect "paid"
	local has_won = ada.room.state.podium[1].owner == ada.id
	test.equal(paid.coins, score + (has_won and rules.winners_bonus or 0))
	test.equal(ada:call("leaders").own, { rank = 1, player = ada.id, score = score, data = { name = paid.profile.name } })

	ada:call("buy", { item = "trail" })
	test.equal(ships_seen_by(ada)[ada.id].items, { trail = true })
	test.equal(ada:refused("buy", { item = "trail" }), "owned")
	ada:logout() -- on the podium, so the round is not paid again
	ada:login()
	local profile = ada:call("look").profile
	test.equal({ profile.coins, profile.items }, { paid.coins - rules.shop[1].price, { trail = true } })
end)

test.case("a gift moves coins to a player who is online or comes back, and to nobody else", function()
	local ada, bob, cy = enter(), test.client(), test.client()
	play_round(ada)
	local purse = ada:expect("paid").profile
	cy:logout()
	test.equal(ada:refused("give", { to = bob.id, coins = purse.coins + 1 }), "too_poor")
	test.equal(ada:refused("give", { to = bob.id, coins = -1 }), "bad_request")
	test.equal(ada:refused("give", { to = ada.id, coins = 1 }), "no_such_player")
	test.equal(ada:refused("give", { to = cy.id + 1, coins = 1 }), "no_such_player")

	ada:call("give", { to = bob.id, coins = 2 })
	local gift = bob:expect "gift"
	test.equal({ gift.name, gift.coins, gift.profile.coins }, { purse.name, 2, 2 })
	test.equal(ada:call("give", { to = cy.id, coins = purse.coins - 2 }).coins, 0)
	cy:login()
	test.equal(cy:call("look").profile.coins, purse.coins - 2)
end)

test.case("computer pilots keep a visitor company, and make way for people", function()
	local ada = enter()
	test.advance(10)
	test.equal(#ada.room.state.standings, rules.ships)
	test.truthy(ada.room.state.standings[3].score > 0)
	for _ = 2, rules.ships do enter { code = ada.code } end
	test.advance(1)
	for _, standing in ipairs(ada.room.state.standings) do test.truthy(standing.owner) end
end)

test.case("only a ship's owner sees its charge", function()
	local ada, bob = enter(), enter()
	local ships = ships_seen_by(ada)
	test.equal({ ships[ada.id].charge, ships[bob.id].charge }, { 1 })
end)

test.case("a ship whose player has stopped steering flies on, and recharges", function()
	local ada = enter()
	steer(ada, 1, { x = 1, y = 0, dash = true })
	local ship = ships_seen_by(ada)[ada.id]
	test.truthy(ship.charge < 1)
	test.advance(rules.recharge_seconds + 1)
	test.equal({ ship.dashing, ship.charge }, { false, 1 })
end)

test.case("a seat is kept through a lost connection", function()
	local ada, bob = enter(), enter()
	ada:disconnect()
	local ship = ships_seen_by(bob)[ada.id]
	test.truthy(ship.away)
	ada:resume()
	test.equal({ ships_seen_by(ada)[ada.id].id, ship.away }, { ship.id, false })
end)

test.case("chat reaches the room, under the player's name, and cannot flood it", function()
	local ada, bob = enter(), enter()
	test.equal(ada:refused("rename", { name = " \n" }), "bad_name")
	ada:call("rename", { name = " Ada\tL " })
	ada:call("room.say", { text = "hello" })
	test.equal(ada:refused("room.say", { text = "again" }), "too_fast")
	local line = bob:expect "chat"
	test.equal({ line.name, line.text }, { "Ada L", "hello" })
end)

test.case("two who seek a duel meet, however far apart their best scores are", function()
	local ada, bob = test.client(), test.client()
	mail.post(ada.id, "haul", { score = 1000, coins = 0 }, "a great round")
	ada:expect "paid"
	ada:call "duel"
	test.advance(5)
	bob:call "duel"
	test.equal(ada:expect("sys.ticket").room, bob:expect("sys.ticket").room)
end)

test.case("a duel seats two for one round, and a lone player gets a computer rival", function()
	local ada, bob, cy = enter(), enter(), enter()
	ada:call "duel"
	bob:call "duel"
	test.equal(ada:expect("sys.ticket").room, bob:expect("sys.ticket").room)
	cy:call "duel"
	test.equal(cy:expect("sys.ticket").outcome, "matched")
	test.advance(1)
	test.equal({ #ada.room.state.standings, #cy.room.state.standings, rooms.of(cy.id).count }, { 2, 2, 1 })
	test.advance(rules.round_seconds + rules.podium_seconds)
	test.equal({ rooms.of(ada.id), rooms.of(cy.id) }, {})
end)
