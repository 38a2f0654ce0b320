-- config: {"database": ":memory:", "database_timeout": 60}
local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local json = require "skyloom.json"
local leaderboards = require "skyloom.leaderboards"

local function standings(entries)
	local parts = {}
	for index, entry in ipairs(entries) do parts[index] = ("%d:%d=%s"):format(entry.rank, entry.player, entry.score) end
	return table.concat(parts, " ")
end

local function together(count, job)
	local left = count
	for index = 1, count do
		skynet.fork(function()
			job(index)
			left = left - 1
		end)
	end
	case.eventually(function() return left == 0 end)
end

case("each_way_of_keeping_gives_its_score", function()
	local wanted = { best = 7, latest = 2.5, sum = 14.5 }
	for keep, score in pairs(wanted) do
		local board = leaderboards.board("keep " .. keep, { keep = keep })
		board:submit(1, 5)
		board:submit(1, 7)
		case.equal(board:submit(1, 2.5), { rank = 1, player = 1, score = score })
		case.equal(board:count(), 1)
	end
end)

case("on_a_low_board_the_least_leads_and_is_the_best", function()
	local board = leaderboards.board("laps", { order = "low" })
	for _, lap in ipairs { { 1, 61.25 }, { 2, 59 }, { 1, 70 }, { 3, -1 }, { 2, 58.5 } } do board:submit(lap[1], lap[2]) end
	case.equal(standings(board:top()), "1:3=-1 2:2=58.5 3:1=61.25")
	assert(case.fails(leaderboards.board("laps").top, leaderboards.board "laps"):find 'in use with order = "low"')
end)

case("a_tie_goes_to_whoever_got_there_first", function()
	local board = leaderboards.board "ties"
	for _, player in ipairs { 9, 2, 5, 9 } do board:submit(player, 10) end
	case.equal(standings(board:top()), "1:9=10 2:2=10 3:5=10")
end)

case("pages_and_neighbours_stop_at_the_ends", function()
	local board = leaderboards.board "six"
	case.equal(json.encode { board:top(), board:around(1) }, "[[],[]]")
	for player = 1, 6 do board:submit(player, 10 - player) end
	case.equal(standings(board:top(2, 3)), "3:3=7 4:4=6")
	case.equal(standings(board:top(5, 6)), "6:6=4")
	case.equal({ #board:top(5, 7), #board:top(0) }, { 0, 0 })
	case.equal(standings(board:around(1, 1)), "1:1=9 2:2=8")
	case.equal(standings(board:around(5, 2)), "3:3=7 4:4=6 5:5=5 6:6=4")
	case.equal({ board:remove(2), board:remove(2), board:rank(2), board:rank(3).rank }, { true, false, nil, 2 })
end)

case("data_goes_with_the_score_that_is_kept", function()
	local board = leaderboards.board "名字'; DROP TABLE skyloom_scores"
	board:submit(1, 5, { name = "文\0", runs = json.array() })
	case.equal(json.encode(board:submit(1, 4, "worse").data.runs), "[]")
	case.equal(board:submit(1, 6).data.name, "文\0")
	case.equal(board:submit(1, 6, false).data, false)
end)

case("submissions_at_once_all_count", function()
	local sum, best = leaderboards.board("rush", { keep = "sum" }), leaderboards.board "race"
	together(200, function(index)
		sum:submit(index % 2 + 1, 1)
		best:submit(1, index * 37 % 200)
	end)
	case.equal({ sum:rank(1).score, sum:rank(2).score, best:rank(1).score }, { 100, 100, 199 })
end)

case("a_board_of_many_pages_loads_whole_while_scores_arrive", function()
	db.execute [[WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
		INSERT INTO skyloom_scores SELECT 'old', 0, i, i, i, NULL FROM n]]
	local board = leaderboards.board("old", { keep = "sum" })
	together(3, function(player) board:submit(player, 5000) end)
	case.equal(standings(board:top(4)), "1:3=5003 2:2=5002 3:1=5001 4:4000=4000")
	case.equal({ board:count(), board:rank(4).rank }, { 4000, 4000 })
end)

case("after_any_changes_the_ranks_are_those_of_the_stored_scores", function()
	math.randomseed(8)
	for _, keep in ipairs { "best", "latest", "sum" } do
		local board = leaderboards.board("any " .. keep, { keep = keep })
		together(400, function()
			if math.random(5) == 1 then return board:remove(math.random(60)) end
			board:submit(math.random(60), math.random(-5, 5))
		end)
		local rows = db.query([[SELECT row_number() OVER (ORDER BY score DESC, reached_at) AS rank, player,
			CAST(score AS BIGINT) AS score FROM skyloom_scores WHERE board = ? ORDER BY 1]], board.name)
		assert(#rows > 20)
		case.equal(standings(board:top(60)), standings(rows))
		for _, row in ipairs(rows) do case.equal(board:rank(row.player), row) end
	end
end)

case("mistakes_are_named_and_change_nothing", function()
	local board = leaderboards.board("careful", { keep = "sum" })
	local most = (1 << 53) - 1
	board:submit(1, most)
	for complaint, mistake in pairs {
		["would reach 2^53"] = function() board:submit(1, 1) end,
		["a score lies within"] = function() board:submit(1, 0 / 0) end,
		['not "5"'] = function() board:submit(1, "5") end,
		["a player's id first, not 1.5"] = function() board:submit(1.5, 1) end,
		["at most 1024 bytes"] = function() board:submit(1, -1, ("x"):rep(1024)) end,
		["0 to 1000, not 1001"] = function() board:top(1001) end,
		["inside db.transaction"] = function() db.transaction(board.count, board) end,
		['"keep" is "best"'] = function() leaderboards.board("b", { keep = "most" }) end,
		['need a "season"'] = function() leaderboards.board("b", { history = 1 }) end,
		["a board's name"] = function() leaderboards.board "" end,
	} do
		local failure = case.fails(mistake)
		assert(failure:find(complaint, 1, true), failure)
	end
	case.equal(board:rank(1).score, most)
end)

case.run()
