-- The game in plain tables. It runs the units of each stored trail one after another, with no undo and no database, and
-- then everything that is stored, and everything that the clients were told, must agree with it.
local edits = require "edits"
local plain = require "plain"
local rules = require "rules"
local scripts = require "scripts"
local test = require "skyloom.test"

local Model = {}
Model.__index = Model

local function expect(is_so, text, ...)
	if not is_so then error("the model differs: " .. text:format(...), 0) end
end

local function expect_equal(stored, modelled, text, ...)
	test.equal(stored, modelled, "the model differs: " .. text:format(...))
end

function Model.new()
	local self = { players = {}, letters = {}, keys = {}, lots = {}, pots = { 0, 0 }, scores = {} }
	for id = 1, scripts.PLAYERS do
		self.players[id] = plain.new_state()
		self.players[id].id = id
	end
	return setmetatable(self, Model)
end

local function add(totals, key, gold)
	local total = (totals[key] or 0) + gold
	totals[key] = total ~= 0 and total or nil
end

-- What each kind of step does. It returns what the player pays. The trails are run one by one, so whatever is taken
-- from another player goes into `audit`, to be settled once all have run.
local apply = {}

function apply.edit(_, player, step) edits[step.edit](player.things, step.a, step.b, plain.copy) end
function apply.push(self, _, step) self.audit.pushes[step.id] = true end

function apply.peek(self, _, step, entry)
	table.insert(self.audit.reads, { "fund" .. step.which, entry.seen[step.id] })
end

function apply.post(self, player, step, entry)
	local to = self.players[step.to] and step.to or player.id
	self.letters[step.id] = { to = to, gold = step.gold, due = to == step.to and entry.at + step.delay * 100 or 0 }
	return step.gold
end

function apply.score(self, player, step)
	add(self.scores, player.id, step.gold)
	return step.gold
end

function apply.donate(self, _, step)
	add(self.keys, "fund" .. step.which, step.gold)
	return step.gold
end
apply.donate_slowly, apply.donate_by_courier = apply.donate, apply.donate

function apply.swap(self, _, step, entry)
	local gold = entry.seen[step.id] and -entry.seen[step.id] or step.gold
	add(self.keys, "box" .. step.which, gold)
	return gold
end

function apply.list(self, _, step)
	self.lots[step.id] = step.gold
	return step.gold
end

function apply.buy(self, _, step, entry)
	local lot = entry.seen[step.id]
	if not lot then return 0 end
	table.insert(self.audit.bought, lot)
	return -lot.gold
end

function apply.bet(self, _, step)
	add(self.pots, step.which, step.gold)
	return step.gold
end

---Runs a unit as far as it is stored, which must be to one of its commit points.
---@return integer point
function Model:run_unit(player, entry, is_last, had_outage)
	local plan, point = rules.plan(entry.id), entry.reached
	local was_spared = entry.kind == "letter" and point == #plan.steps + 1
	expect(plan.points[point] or was_spared, "%s is stored up to step %s, which is no commit point", entry.id, point)
	local last_step = plan.steps[point]
	if last_step and rules.is_kept_savepoint(last_step) and entry.kept ~= last_step.id then
		-- A statement in it has failed, and the commit that it owed has stored the steps before it.
		expect(had_outage, "the savepoint %s is undone for no reason", last_step.id)
		point = point - 1
	end
	local may_be_short = is_last or entry.kind == "command" or rules.may_fail(plan, had_outage)
	expect(point >= plan.final or may_be_short, "%s is stored only up to step %d, and a later unit is", entry.id, point)
	if entry.load ~= player.load then player.things, player.load = plain.copy(player.things), entry.load end
	if entry.kind == "letter" then table.insert(self.audit.handled, { entry, player.id }) end
	player.units, player.gold = player.units + 1, player.gold + entry.gold
	rules.each_step(plan, point, function(step)
		player.gold = player.gold - (apply[step.kind] and apply[step.kind](self, player, step, entry) or 0)
	end)
	return point
end

---A look shows the state in memory, which must be the model's too.
---@return table<string, { number: integer, reached: integer }> stored the units, by id
function Model:run_trail(player, state, client, had_outage)
	local looks, stored = {}, {}
	for _, request in ipairs(client.looks) do
		local reply = request.reply
		expect(not reply or reply.ok or had_outage, "player %d could not look", player.id)
		local seen = reply and reply.result
		if seen and (not reply.unconfirmed or seen.units < state.units) then
			expect(seen.units <= state.units, "player %d was shown unit %d, which is not stored", player.id, seen.units)
			looks[#looks + 1] = seen
			if seen.fund then table.insert(self.audit.reads, { "fund1", seen.fund }) end
		end
	end
	expect(state.units >= player.units, "player %d has lost units that an earlier crash had left", player.id)
	for number = player.units, state.units do
		if number > player.units then
			local entry = state.trail[number]
			expect(entry and not stored[entry.id], "player %d's unit %d is missing, or has run twice", player.id, number)
			stored[entry.id] = { number = number, reached = self:run_unit(player, entry, number == state.units, had_outage) }
		end
		while looks[1] and looks[1].units == number do
			local digest = tostring(plain.digest { player.gold, player.things })
			expect(table.remove(looks, 1).digest == digest, "player %d's live state after unit %d", player.id, number)
		end
	end
	expect(not looks[1], "player %d was shown its units out of order", player.id)
	expect_equal({ state.gold, state.things }, { player.gold, player.things }, "player %d's stored state", player.id)
	return stored
end

local function check_commands(client, stored, last_unit, had_outage)
	local next_number
	for index = #client.commands, 1, -1 do
		local id, reply = client.commands[index].args.id, client.commands[index].reply
		local plan, unit = rules.plan(id), stored[id]
		local point, is_at_end = unit and unit.reached or 0, unit and unit.number == last_unit or not unit and not next_number
		local fault = rules.judge_command(plan, reply, point, is_at_end, had_outage)
		local answer = reply and (reply.ok and "ok" or reply.error.code)
		expect(not fault, "%s: %s is stored up to step %d of %d, and was answered %s", fault, id, point, plan.final, answer)
		expect(not (reply and reply.unconfirmed) or had_outage, "%s is unconfirmed with no outage", id)
		if unit then
			expect(unit.number < (next_number or math.huge), "%s has run after a later command", id)
			expect(answer ~= "ok" or reply.result.units == unit.number, "%s was answered by another run", id)
			next_number = unit.number
		end
		rules.each_step(plan, reply and point or 0, function(step)
			expect(step.kind ~= "push" or client.pushes[step.id], "the push %s has not come before the reply", step.id)
		end)
	end
end

---In an outage, a push may tell of what the crash then takes, but never of what a script undoes.
function Model:check_pushes(client)
	for id, push in pairs(client.pushes) do
		expect(push.count == 1, "the push %s has come %d times", id, push.count)
		local stands = self.audit.pushes[id]
		if not stands and push.after_outage then
			local unit = id:match "(.*)/"
			local plan = rules.plan(unit)
			local point = unit:find "/" and #plan.steps or plan.final
			rules.each_step(plan, point, function(step) stands = stands or step.id == id end)
		end
		expect(stands, "the push %s tells of what is not stored", id)
	end
end

function Model:settle_takings()
	for _, taking in ipairs(self.audit.handled) do
		local entry, taker = taking[1], taking[2]
		local letter = self.letters[entry.id]
		expect(letter, "the letter %s was handled twice, or never posted", entry.id)
		expect_equal({ taker, entry.gold }, { letter.to, letter.gold }, "the taker and gold of the letter %s", entry.id)
		expect(letter.due <= entry.at, "the letter %s has come early", entry.id)
		self.letters[entry.id] = nil
	end
	for _, lot in ipairs(self.audit.bought) do
		expect(self.lots[lot.id] == lot.gold, "the lot %s was bought twice, or never listed", lot.id)
		self.lots[lot.id] = nil
	end
	-- Funds only grow.
	for _, read in ipairs(self.audit.reads) do
		expect(read[2] <= (self.keys[read[1]] or 0), "%s was read as %d, which is not stored", read[1], read[2])
	end
end

local function total_of(stored)
	local total = 0
	for _, state in ipairs(stored.states) do total = total + state.gold end
	for _, letter in pairs(stored.letters) do total = total + letter.gold end
	for _, place in ipairs { "keys", "lots", "pots", "scores" } do
		for _, gold in pairs(stored[place]) do total = total + gold end
	end
	return total
end

---Brings the model up to the crash, and raises at a difference.
---@param stored table what the database holds
---@param clients table[] by player, what was sent and received since the last check
---@param had_outage boolean
function Model:check(stored, clients, had_outage)
	self.audit = { pushes = {}, handled = {}, bought = {}, reads = {} }
	for id, player in ipairs(self.players) do
		local state = stored.states[id]
		check_commands(clients[id], self:run_trail(player, state, clients[id], had_outage), state.units, had_outage)
		self:check_pushes(clients[id])
	end
	self:settle_takings()
	local letters = {}
	for id, letter in pairs(self.letters) do letters[id] = { to = letter.to, gold = letter.gold } end
	expect_equal(stored.letters, letters, "the letters in flight")
	for _, place in ipairs { "keys", "lots", "pots", "scores" } do
		expect_equal(stored[place], self[place], "the %s", place)
	end
	expect(total_of(stored) == 0, "the gold adds up to %s, not 0", total_of(stored))
end

return Model
