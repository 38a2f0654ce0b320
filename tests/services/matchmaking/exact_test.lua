-- The search against brute force, and on queues that are hard for it.
local case = require "case"
local new_pool = require "skyloom.internal.matchmaking.pool"

local NOW = 10

local function rules_of(teams, team_size, rules)
	rules = rules or {}
	rules.teams, rules.team_size, rules.min_players = teams, team_size, rules.min_players or teams * team_size
	rules.window, rules.widen, rules.timeout = rules.window or 100, rules.widen or 0, rules.timeout or 60
	rules.max_window = rules.max_window or math.huge
	return rules
end

local function ticket_of(number, size, rating, since)
	local players = {}
	for index = 1, size do players[index] = index end
	return { number = number, players = players, rating = rating or 0, since = since or 0 }
end

local function pass(rules, tickets)
	local pool = new_pool(rules)
	for _, ticket in ipairs(tickets) do pool:add(ticket) end
	return (pool:pass(NOW))
end

local function windows_hold(rules, tickets)
	local low, high, window = math.huge, -math.huge, rules.max_window
	for _, ticket in ipairs(tickets) do
		low, high = math.min(low, ticket.rating), math.max(high, ticket.rating)
		window = math.min(window, rules.window + rules.widen * (NOW - ticket.since))
	end
	return high - low <= window
end

---The most players of any match that has `anchor`. Each of the others is tried in each team, and in none.
local function largest_match(rules, anchor, others)
	local chosen, sizes = { anchor }, { #anchor.players }
	local function best_from(index, players)
		local ticket = others[index]
		if not ticket then return players end
		local best = best_from(index + 1, players)
		chosen[#chosen + 1] = ticket
		for team = 1, windows_hold(rules, chosen) and math.min(#sizes + 1, rules.teams) or 0 do
			local before = sizes[team]
			sizes[team] = (before or 0) + #ticket.players
			if sizes[team] <= rules.team_size then best = math.max(best, best_from(index + 1, players + #ticket.players)) end
			sizes[team] = before
		end
		chosen[#chosen] = nil
		return best
	end
	return best_from(1, #anchor.players)
end

local function players_in(rules, match)
	local sizes, players = {}, 0
	for _, ticket in ipairs(match) do
		sizes[ticket.team], players = (sizes[ticket.team] or 0) + #ticket.players, players + #ticket.players
		assert(ticket.team >= 1 and ticket.team <= rules.teams and sizes[ticket.team] <= rules.team_size, "a bad team")
	end
	assert(windows_hold(rules, match), "a window is too narrow")
	return players
end

---From the oldest, each ticket must get the next match exactly if there is one among those who are left.
local function check_against_brute_force(rules, tickets, note)
	local matches, taken, count = pass(rules, tickets), {}, 0
	local function serve(anchor, least)
		local others = {}
		for _, ticket in ipairs(tickets) do
			if not taken[ticket] and ticket ~= anchor then others[#others + 1] = ticket end
		end
		local largest = taken[anchor] and 0 or largest_match(rules, anchor, others)
		if largest < least then return end
		count = count + 1
		for _, ticket in ipairs(assert(matches[count], note .. ": a match was missed")) do
			assert(not taken[ticket], note .. ": a ticket has two matches")
			taken[ticket] = true
		end
		assert(taken[anchor], note .. ": an older ticket was passed over")
		assert(players_in(rules, matches[count]) == largest, note .. ": a larger match was missed")
	end
	for _, ticket in ipairs(tickets) do serve(ticket, rules.teams * rules.team_size) end
	for _, ticket in ipairs(tickets) do
		if NOW - ticket.since >= rules.timeout then serve(ticket, rules.min_players) end
	end
	assert(#matches == count, note .. ": a match too many")
	return count
end

case("a_small_party_does_not_keep_two_full_ones_apart", function()
	local tickets = { ticket_of(1, 5), ticket_of(2, 1), ticket_of(3, 5) }
	case.equal({ #pass(rules_of(2, 5), tickets), tickets[1].team, tickets[2].team, tickets[3].team }, { 1, 1, false, 2 })
end)

case("a_pass_finds_what_brute_force_does", function()
	local random, matches = math.random, 0
	for seed = 1, tonumber(os.getenv "SKYLOOM_ROUNDS") or 1500 do
		math.randomseed(seed)
		local teams, team_size = random(3), random(random(2) == 1 and 5 or 9)
		local rules = rules_of(teams, team_size, {
			window = random(10) == 1 and math.huge or random(0, 40),
			widen = random(0, 8),
			max_window = random(3) == 1 and random(20, 60) or nil,
			timeout = random(5, 14),
			min_players = random(2) == 1 and random(teams * team_size) or nil,
		})
		local tickets, ratings, since = {}, ({ 1, 30, 100 })[random(3)], 0
		for number = 1, random(2, 10) do
			since = math.min(since + random(0, 2), NOW)
			tickets[number] = ticket_of(number, random(team_size), random(ratings), since)
		end
		matches = matches + check_against_brute_force(rules, tickets, "seed " .. seed)
	end
	assert(matches > 1000, matches)
end)

case("a_match_is_found_behind_a_crowd_whose_windows_are_too_narrow", function()
	local tickets = { ticket_of(1, 2, 0), ticket_of(2, 2, 90) }
	for number = 3, 500 do tickets[number] = ticket_of(number, 2, number / 10, NOW) end
	local matches = pass(rules_of(2, 2, { window = 0, widen = 10 }), tickets)
	case.equal(matches, { { tickets[1], tickets[2] } })
end)

case("a_match_is_found_behind_a_crowd_that_cannot_fill_its_teams", function()
	for _, shape in ipairs { { 2, 3 }, { 25, 5 }, { 2, 127 } } do
		local teams, team_size, tickets = shape[1], shape[2], {}
		for number = 1, 3000 do tickets[number] = ticket_of(number, 2 + number % (team_size // 2) * 2, number % 100) end
		for _ = 1, teams do tickets[#tickets + 1] = ticket_of(#tickets + 1, team_size, 1000) end
		case.equal(#pass(rules_of(teams, team_size), tickets), 1)
	end
end)

case.run()
