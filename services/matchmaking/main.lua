-- The service skyloom.matchmaking. A ticket holds its players from its arrival until they are seated or it has ended,
-- and a player has one ticket, so nobody lands in two matches.
local skynet = require "skynet"
local config = require "skyloom.internal.api.config"
local logger = require "skyloom.internal.api.logger"
local outcome = require "skyloom.internal.kit.outcome"
local refusal = require "skyloom.internal.kit.refusal"
local rooms = require "skyloom.rooms"
local router = require "skyloom.internal.gateway.router"
local secrets = require "skyloom.internal.gateway.secrets"
local service = require "skyloom.service"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local balance = require "skyloom.internal.matchmaking.balance"
local new_pool = require "skyloom.internal.matchmaking.pool"

local PASS_SECONDS, ID_BYTES = 0.25, 12

local ticket_limit = config.integer("ticket_limit", 100000, 1, 1000000000)

---@type table<string, skyloom.internal.Pool> by mode, while it has tickets
local pools = {}
---@type table<integer, skyloom.internal.Ticket> by player
local tickets = {}
---@type table<integer, fun()> by player, in a cluster: cancels the push that is sent if this service is lost
local cancel_loss_push = {}
local ticket_count, last_number = 0, 0

---@param ticket skyloom.internal.Ticket
---@return boolean
local function is_online(ticket)
	for _, player in ipairs(ticket.players) do
		if not router.is_online(player) then return false end
	end
	return true
end

---@param ticket skyloom.internal.Ticket
local function release(ticket)
	ticket_count = ticket_count - 1
	for _, player in ipairs(ticket.players) do
		if cancel_loss_push[player] then cancel_loss_push[player]() end
		tickets[player], cancel_loss_push[player] = nil, nil
	end
	if pools[ticket.mode] then pools[ticket.mode]:remove(ticket) end
end

---@param ticket skyloom.internal.Ticket
---@param result "matched"|"timed_out"|"cancelled"|"failed"
---@param room? string
local function finish(ticket, result, room)
	release(ticket)
	local push = { ticket = ticket.id, mode = ticket.mode, outcome = result, room = room, team = room and ticket.team }
	for _, player in ipairs(ticket.players) do router.push_reserved(player, "sys.ticket", push) end
end

---@param ticket skyloom.internal.Ticket
---@return skyloom.Ticket
local function describe(ticket)
	local about = { id = ticket.id, mode = ticket.mode, players = ticket.players, rating = ticket.rating }
	about.waited, about.data, about.team = timer.now() - ticket.since, values.decode(ticket.data), ticket.team or nil
	return about
end

---@type fun(ticket: skyloom.internal.Ticket, rules: skyloom.internal.ModeRules)
local put_in_pool

---Ends one ticket of a match. The others go back, and keep their places in the queue.
---@param match skyloom.internal.Ticket[]
---@param rules skyloom.internal.ModeRules
---@param culprit skyloom.internal.Ticket
local function abort_match(match, rules, culprit)
	for _, ticket in ipairs(match) do
		if not is_online(ticket) then
			finish(ticket, "cancelled")
		elseif ticket == culprit then
			finish(ticket, "failed")
		else
			put_in_pool(ticket, pools[ticket.mode] and pools[ticket.mode].rules or rules)
		end
	end
end

---Players are seated one after another, so an early one can be gone before the last has come.
---@param match skyloom.internal.Ticket[]
---@param id string the room's
---@return skyloom.internal.Ticket? ticket one with a player who is no longer there
local function find_leaver(match, id)
	local room = rooms.find(id)
	if not room or room.count >= room.capacity then return nil end
	for _, ticket in ipairs(match) do
		for _, player in ipairs(ticket.players) do
			if (rooms.of(player) or {}).id ~= id then return ticket end
		end
	end
end

---A refusal is normal in a game, and any other error is a bug in it.
---@param what string
---@param failure any
local function log_failure(what, failure)
	local tell = type(failure) == "table" and logger.warn or logger.error
	tell(("%s: %s"):format(what, failure))
end

---@param match skyloom.internal.Ticket[]
---@param rules skyloom.internal.ModeRules
local function seat(match, rules)
	for _, ticket in ipairs(match) do
		if not is_online(ticket) then return abort_match(match, rules, ticket) end
	end
	balance(match, rules)
	local plan, reserved = { mode = match[1].mode, teams = {}, tickets = {} }, {}
	for team = 1, rules.teams do plan.teams[team] = values.mark {} end
	for index, ticket in ipairs(match) do
		plan.tickets[index] = describe(ticket)
		table.move(ticket.players, 1, #ticket.players, #reserved + 1, reserved)
		table.move(ticket.players, 1, #ticket.players, #plan.teams[ticket.team] + 1, plan.teams[ticket.team])
	end
	local options = { data = plan, reserved = reserved, tags = { match = plan.mode } }
	local created, room = pcall(rooms.create, rules.room, options)
	if not created then
		log_failure(('a match of "%s" has no room'):format(plan.mode), room)
		for _, ticket in ipairs(match) do finish(ticket, "failed") end
		return
	end
	for index, ticket in ipairs(match) do
		for _, player in ipairs(ticket.players) do
			local joined, failure = pcall(rooms.join, player, room.id, plan.tickets[index])
			if not joined then
				log_failure(('a match of "%s" is called off, for player %d'):format(plan.mode, player), failure)
				pcall(rooms.close, room.id, "a player could not join")
				return abort_match(match, rules, ticket)
			end
		end
	end
	local answered, leaver = pcall(find_leaver, match, room.id)
	if answered and leaver then
		pcall(rooms.close, room.id, "a player left before the match began")
		return abort_match(match, rules, leaver)
	end
	for _, ticket in ipairs(match) do finish(ticket, "matched", room.id) end
end

---@param mode string
local function run_pass(mode)
	local pool = pools[mode]
	local matches, expired = pool:pass(timer.now())
	for _, ticket in ipairs(expired) do finish(ticket, "timed_out") end
	for _, match in ipairs(matches) do skynet.fork(seat, match, pool.rules) end
	if pool.tickets[1] then timer.after(PASS_SECONDS, function() run_pass(mode) end) else pools[mode] = nil end
end

function put_in_pool(ticket, rules)
	local mode = ticket.mode
	if not pools[mode] then
		pools[mode] = new_pool(rules)
		timer.after(PASS_SECONDS, function() run_pass(mode) end)
	end
	-- A reload may have made the teams smaller than a party that came before it.
	if #ticket.players > rules.team_size then return finish(ticket, "failed") end
	pools[mode]:add(ticket)
end

---@param ticket skyloom.internal.Ticket
local function check_free(ticket)
	if not is_online(ticket) then refusal.raise("not_logged_in", "a player of the party is not logged in") end
	for _, player in ipairs(ticket.players) do
		local room = rooms.of(player)
		if room and room.tags.match then refusal.raise("in_match", ("player %d is still in a match"):format(player)) end
	end
end

---The newest ticket brings the rules, so a reload changes them.
---@param mode string
---@param rules skyloom.internal.ModeRules
local function adopt_rules(mode, rules)
	local pool = pools[mode]
	if not pool then return end
	if rules.team_size < pool.rules.team_size then
		for _, ticket in pairs(tickets) do
			if ticket.place and ticket.mode == mode and #ticket.players > rules.team_size then finish(ticket, "failed") end
		end
	end
	pool.rules = rules
end

local api = {}

function api.enqueue(mode, rules, players, rating, data)
	for _, player in ipairs(players) do
		if tickets[player] then refusal.raise("already_queued", ("player %d has a ticket already"):format(player)) end
	end
	if ticket_count >= ticket_limit then
		refusal.raise("unavailable", ("%d tickets are waiting already (the config key ticket_limit)"):format(ticket_limit))
	end
	ticket_count, last_number = ticket_count + 1, last_number + 1
	---@type skyloom.internal.Ticket
	local ticket = { id = secrets.random_hex(ID_BYTES), number = last_number, mode = mode, players = players,
		rating = rating, data = data, since = timer.now() }
	for _, player in ipairs(players) do tickets[player] = ticket end
	local is_free, failure = pcall(check_free, ticket)
	if tickets[players[1]] ~= ticket then return describe(ticket) end -- cancelled meanwhile
	if not is_free then
		release(ticket)
		error(failure, 0)
	end
	local loss = { ticket = ticket.id, mode = mode, outcome = "failed" }
	for _, player in ipairs(players) do cancel_loss_push[player] = router.push_if_lost(player, "sys.ticket", loss) end
	adopt_rules(mode, rules)
	put_in_pool(ticket, rules)
	return describe(ticket)
end

function api.cancel(player)
	local ticket = tickets[player]
	if not ticket or ticket.team then return false end
	finish(ticket, "cancelled")
	return true
end

function api.of(player) return tickets[player] and describe(tickets[player]) end

function api.waiting(mode) return pools[mode] and #pools[mode].tickets or 0 end

local function run(name, ...) return outcome.encoded(api[name], ...) end

service.start { commands = { run = run } }
