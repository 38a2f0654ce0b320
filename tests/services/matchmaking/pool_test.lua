local balance = require "skyloom.internal.matchmaking.balance"
local case = require "case"
local new_pool = require "skyloom.internal.matchmaking.pool"

local DEFAULTS = { teams = 2, team_size = 1, window = 100, widen = 10, max_window = math.huge, timeout = 60 }

local last_number = 0

local function pool_of(rules)
	for key, default in pairs(DEFAULTS) do rules[key] = rules[key] or default end
	rules.min_players = rules.min_players or rules.teams * rules.team_size
	return new_pool(rules)
end

local function add(pool, rating, size, since)
	last_number = last_number + 1
	local ticket = { number = last_number, rating = rating, since = since or 0, players = {} }
	for index = 1, size or 1 do ticket.players[index] = index end
	pool:add(ticket)
	return ticket
end

local function ratings(matches)
	local all = {}
	for number, match in ipairs(matches) do
		all[number] = {}
		for index, ticket in ipairs(match) do all[number][index] = ticket.rating end
		table.sort(all[number])
	end
	return all
end

case("the_oldest_ticket_gets_the_nearest", function()
	local pool = pool_of {}
	for _, rating in ipairs { 1000, 1090, 1030, 1035 } do add(pool, rating) end
	case.equal(ratings(pool:pass(0)), { { 1000, 1030 }, { 1035, 1090 } })
end)

case("both_windows_must_have_widened_and_stop_at_the_most", function()
	local pool = pool_of { max_window = 300, timeout = 100 }
	add(pool, 0)
	add(pool, 200, 1, 20)
	add(pool, 1000)
	add(pool, 1301)
	case.equal(ratings(pool:pass(29.9)), {})
	case.equal(ratings(pool:pass(30)), { { 0, 200 } })
	local matches, expired = pool:pass(100)
	case.equal({ #matches, #expired, #pool.tickets }, { 0, 2, 0 })
end)

case("a_lone_player_is_found_behind_a_crowd_of_parties_that_do_not_fit", function()
	local pool = pool_of { team_size = 3 }
	add(pool, 0)
	for index = 1, 500 do add(pool, index / 10, 2) end
	add(pool, 90)
	case.equal(ratings(pool:pass(0)), { { 0, 0.1, 0.2, 90 } })
end)

case("a_smaller_match_is_made_only_at_the_timeout", function()
	local pool = pool_of { teams = 4, min_players = 2, widen = 0 }
	for _, rating in ipairs { 0, 10, 20, 500 } do add(pool, rating) end
	case.equal(ratings(pool:pass(59)), {})
	local matches, expired = pool:pass(60)
	case.equal({ ratings(matches), ratings { expired } }, { { { 0, 10, 20 } }, { { 500 } } })
end)

case("teams_get_close_ratings", function()
	local pool = pool_of { team_size = 2 }
	for _, rating in ipairs { 10, 20, 30, 40 } do add(pool, rating) end
	local match, sums = pool:pass(0)[1], { 0, 0 }
	balance(match, pool.rules)
	for _, ticket in ipairs(match) do sums[ticket.team] = sums[ticket.team] + ticket.rating end
	case.equal(sums, { 50, 50 })
end)

case("any_ticket_ends_once_and_any_match_keeps_the_rules", function()
	math.randomseed(8)
	for _ = 1, 30 do
		local pool = pool_of { teams = math.random(4), team_size = math.random(6), window = math.random(0, 60), timeout = 8 }
		local rules, waiting, all, matched = pool.rules, {}, {}, 0
		for now = 1, 30 do
			for _ = 1, now <= 20 and 30 or 0 do
				local size = math.min(math.random(rules.team_size), math.random(rules.team_size))
				all[#all + 1] = add(pool, math.random(600), size, now)
				waiting[all[#all]] = true
			end
			local cancelled = all[math.random(#all)]
			pool:remove(cancelled)
			waiting[cancelled] = nil
			local matches, expired = pool:pass(now)
			for _, match in ipairs(matches) do
				balance(match, rules)
				local spread, sizes, goes_back = ratings { match }[1], {}, math.random(10) == 1
				for _, ticket in ipairs(match) do
					assert(waiting[ticket], "a ticket was given out twice")
					assert(spread[#spread] - spread[1] <= rules.window + rules.widen * (now - ticket.since))
					sizes[ticket.team], waiting[ticket] = (sizes[ticket.team] or 0) + #ticket.players, nil
				end
				for team = 1, rules.teams do case.equal(sizes[team], rules.team_size) end
				for _, ticket in ipairs(goes_back and now < 20 and match or {}) do
					pool:add(ticket)
					waiting[ticket] = true
				end
				matched = matched + 1
			end
			for _, ticket in ipairs(expired) do
				assert(waiting[ticket] and now - ticket.since >= 8)
				waiting[ticket] = nil
			end
		end
		assert(matched > 10 and not next(waiting) and #pool.tickets == 0)
	end
end)

case.run()
