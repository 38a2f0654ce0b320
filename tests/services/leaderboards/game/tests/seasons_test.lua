local db = require "skyloom.db"
local leaderboards = require "skyloom.leaderboards"
local test = require "skyloom.test"

local HOUR, DAY = 3600, 24 * 3600
local MONDAY = 1893974400 -- 2030-01-07, 00:00 UTC

test.case("a daily board starts empty at midnight, and yesterday's can be read", function()
	local board = leaderboards.board("gold", { keep = "sum", season = "daily" })
	test.set_time(MONDAY - 1)
	board:submit(1, 5)
	test.advance(1)
	test.equal(board:top(), {})
	test.equal(board:submit(1, 2).score, 2)
	test.equal({ board:season() }, { MONDAY, MONDAY + DAY })
	test.equal(board:at(os.time() - DAY):rank(1).score, 5)
end)

local function stored_scores()
	local scores = {}
	for index, row in ipairs(db.query "SELECT score FROM skyloom_scores ORDER BY season") do scores[index] = row.score end
	return scores
end

test.case("seasons past the history read as empty, and leave the database", function()
	local board = leaderboards.board("gold", { season = "daily", history = 1 })
	test.set_time(MONDAY)
	for day = 1, 4 do
		if day > 1 then test.advance(DAY) end
		board:submit(1, day)
	end
	test.advance(1)
	test.equal(stored_scores(), { 3, 4 })
	test.set_time(os.time() + DAY)
	test.equal({ board:at(os.time() - DAY):count(), board:at(os.time() - 2 * DAY):count() }, { 1, 0 })
	test.advance(13 * HOUR)
	board:count()
	test.advance(1)
	test.equal(stored_scores(), { 4 })
end)

test.case("jumps of the clock delete no live season", function()
	local board = leaderboards.board("gold", { season = "weekly", history = 0 })
	test.set_time(MONDAY)
	board:submit(1, 5)
	test.advance(DAY)
	for years = 1, 3 do
		local right = os.time()
		test.set_time(right + years * 365 * DAY)
		board:submit(2, years)
		test.advance(11 * HOUR)
		test.set_time(right + 11 * HOUR)
		test.advance(DAY)
	end
	test.equal(board:top(), { { rank = 1, player = 1, score = 5 } })
end)

test.case("a clock that is wrong from the start deletes no live season", function()
	db.execute("INSERT INTO skyloom_scores VALUES ('gold', ?, 1, 5.0, 0, NULL)", MONDAY)
	local board = leaderboards.board("gold", { season = "weekly", history = 0 })
	test.set_time(MONDAY + 365 * DAY)
	test.equal(board:count(), 0)
	test.advance(HOUR)
	test.set_time(MONDAY + HOUR)
	test.advance(DAY)
	test.equal(board:count(), 1)
end)

test.case("a score from a clock that was ahead keeps its place among equals", function()
	db.execute("INSERT INTO skyloom_scores VALUES ('gold', 0, 2, 5.0, ?, NULL)", (os.time() + DAY) * 1000000)
	test.equal(leaderboards.board("gold"):submit(1, 5).rank, 2)
end)

test.case("a week turns on Monday, at the offset", function()
	local board = leaderboards.board("gold", { season = "weekly", offset_seconds = -8 * HOUR })
	test.set_time(MONDAY - 8 * HOUR)
	board:submit(1, 5)
	test.advance(7 * DAY - 1)
	test.equal(board:count(), 1)
	test.advance(1)
	test.equal(board:count(), 0)
	test.equal({ leaderboards.board("ever"):season() }, {})
end)

test.case("an idle board is loaded again, with its ties in order", function()
	local board = leaderboards.board "gold"
	for _, player in ipairs { 3, 1, 2 } do board:submit(player, 1, { n = player }) end
	local before = board:top()
	db.execute "INSERT INTO skyloom_scores VALUES ('gold', 0, 4, 0, 0, NULL)"
	test.advance(HOUR)
	test.equal(board:top(3), before)
	test.equal(board:count(), 4)
end)

test.case("a day can turn at midnight in India", function()
	local board = leaderboards.board("gold", { season = "daily", offset_seconds = -5.5 * HOUR })
	test.set_time(MONDAY)
	test.equal(tostring((board:season())), tostring(MONDAY - 19800))
	test.equal(board:submit(1, 5).rank, 1)
	test.raises(function() leaderboards.board("gold", { season = "daily", offset_seconds = 0.5 }) end, "week, not 0.5")
end)

test.case("a call without the colon is named", function()
	local board = leaderboards.board "gold"
	for _, method in ipairs { "submit", "top", "rank", "around", "count", "remove", "season", "at" } do
		test.raises(function() board[method](1, 2) end, "call it with a colon, as board:" .. method)
	end
end)
