-- One matching pass over `size` tickets that have all just arrived. The figure is that of the slowest kind of mode.
local skynet = require "skynet"
local new_pool = require "skyloom.internal.matchmaking.pool"
local report = require "report"

local MODES = {
	duels = { teams = 2, team_size = 1, window = 50, matches = true },
	parties = { teams = 2, team_size = 5, window = 50, matches = true },
	royale = { teams = 25, team_size = 4, window = 100, matches = true },
	-- Pairs cannot fill teams of three, so every ticket searches in vain.
	stuck = { teams = 2, team_size = 3, window = 50, party = 2, matches = false },
	-- The few who come alone are too far apart for two of them to share a match.
	sparse = { teams = 2, team_size = 3, window = 50, party = 2, lone_players_apart = 61, matches = false },
	-- Few ways fill a team, and whoever is nearest seldom does.
	awkward = { teams = 4, team_size = 11, window = 50, sizes = { 3, 4, 4, 4, 3, 7, 9 }, matches = true },
}

skynet.start(function()
	local size, slowest = tonumber(skynet.getenv "size"), 0
	math.randomseed(1)
	for name, mode in pairs(MODES) do
		local rules = { room = name, teams = mode.teams, team_size = mode.team_size, window = mode.window, widen = 10 }
		rules.max_window, rules.timeout, rules.min_players = math.huge, 60, mode.teams * mode.team_size
		local pool = new_pool(rules --[[@as skyloom.internal.ModeRules]])
		for number = 1, size do
			local rating = math.random(1000) + math.random(1000) + math.random(1000)
			local party = mode.party or mode.sizes and mode.sizes[math.random(#mode.sizes)]
				or math.min(math.random(mode.team_size), math.random(mode.team_size))
			if mode.lone_players_apart and number <= 50 then party, rating = 1, number * mode.lone_players_apart end
			local players = {}
			for place = 1, party do players[place] = number * mode.team_size + place end
			local since = number / size
			pool:add { id = "", number = number, mode = name, players = players, rating = rating, data = "", since = since }
		end
		local start = skynet.hpc()
		pool:pass(1)
		local spent = (skynet.hpc() - start) / 1000
		assert((#pool.tickets < size / 2) == mode.matches, name)
		report.figure(name, spent, "us")
		slowest = math.max(slowest, spent)
	end
	report.figure("pass", slowest, "us")
	report.finish()
end)
