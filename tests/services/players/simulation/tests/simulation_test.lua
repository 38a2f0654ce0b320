-- Rounds of random play, each of which ends in a crash and is checked against the model.
local skynet = require "skynet"
local Client = require "client"
local Model = require "model"
local database = require "database"
local db = require "skyloom.db"
local plain = require "plain"
local scripts = require "scripts"
local store_player = require "skyloom.internal.testing.test.stored_player"
local suite = require "skyloom.internal.testing.test.suite"
local test = require "skyloom.test"

-- Any other error in the log fails the case.
local ALLOWED_ERRORS = { "planned", "an outage", "a conflict with another transaction", "unconfirmed" }
local ENDINGS = { "ok", "planned", "internal", "unavailable", "unconfirmed", "from memory", "crash" }

local function new_round(model, tokens, name)
	local round = { name = name, commands = 0, clients = {}, pause = math.random(4) == 1 and 60 or 2 }
	function round.on_request()
		round.left = round.left and round.left - 1
		if round.left == 0 then skynet.wakeup(round) end
	end
	for id, token in ipairs(tokens) do round.clients[id] = Client.new(round, token, model.players[id].units) end
	return round
end

local function await_requests(round, most)
	round.left = math.random(most)
	skynet.wait(round)
end

local function play_until_crash(round)
	for _, client in ipairs(round.clients) do
		if client == round.clients[1] or math.random(5) > 1 then skynet.fork(client.play, client) end
	end
	if math.random(4) == 1 then
		await_requests(round, 20)
		round.had_outage = true
		database.begin_outage()
		if math.random(2) == 1 then
			await_requests(round, 20)
			database.end_outage()
			round.pause = 60 -- so that saves are tried again
		end
	end
	await_requests(round, 70)
	round.is_ending = true
	test.crash { after_steps = math.random(0, math.random(120)) }
	assert(database.end_outage())
end

---Everybody logs in, and every letter is taken.
local function play_until_quiet(round)
	for _, client in ipairs(round.clients) do assert(client:log_in()) end
	test.eventually(function()
		test.advance(1)
		for _, client in ipairs(round.clients) do client:send "sys.ping" end
		return not db.query("SELECT id FROM skyloom_mail")[1]
	end, 3000)
	test.crash()
end

---Counts how the commands have ended, to show that the rounds reach each case.
local function count_endings(counts, round)
	for _, client in ipairs(round.clients) do
		for _, request in ipairs(client.commands) do
			local reply = request.reply
			local ending = not reply and "crash" or reply.unconfirmed and "from memory" or reply.ok and "ok" or reply.error.code
			counts[ending] = (counts[ending] or 0) + 1
		end
	end
end

test.case("after each crash the game is as the model says", function()
	local model, tokens, counts, prefix = Model.new(), {}, {}, math.random(1 << 30)
	for id = 1, scripts.PLAYERS do tokens[id] = store_player(plain.new_state()) end
	database.prepare_outages()
	local crashes = math.tointeger(skynet.getenv "crashes")
	for number = 1, crashes + 1 do
		local round = new_round(model, tokens, prefix .. "." .. number)
		if number <= crashes then play_until_crash(round) else play_until_quiet(round) end
		local ok, failure = pcall(function() model:check(database.read(), round.clients, round.had_outage) end)
		if not ok then error(("crash %d%s: %s"):format(number, round.had_outage and ", with an outage" or "", failure), 0) end
		count_endings(counts, round)
	end
	for _, ending in ipairs(crashes >= 200 and ENDINGS or {}) do
		test.truthy(counts[ending], "no command has ended with: " .. ending)
	end
	for _, text in ipairs(ALLOWED_ERRORS) do suite.allow_errors(text, 0) end
end)
