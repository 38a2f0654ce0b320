-- A board of `size` stored scores: the time to load it, and the p99 of a rank asked of its service.
local skynet = require "skynet"
local db = require "skyloom.db"
local leaderboards = require "skyloom.leaderboards"
local report = require "report"

local STORED_AT_ONCE, ASKED = 50000, 20000

skynet.start(function()
	local size = tonumber(skynet.getenv "size") --[[@as integer]]
	for first = 1, size, STORED_AT_ONCE do
		db.execute([[WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			INSERT INTO skyloom_scores SELECT 'gold', 0, i, abs(random() % 100000), i, '"player ' || i || '"' FROM n]],
			first, math.min(first + STORED_AT_ONCE - 1, size))
	end
	local board, start, memory = leaderboards.board "gold", skynet.hpc(), report.resident_bytes()
	assert(board:count() == size)
	report.figure("load", (skynet.hpc() - start) / 1e6, "ms")
	report.figure("memory", (report.resident_bytes() - memory) / size, "B")

	local times = {}
	for index = 1, ASKED do
		local player, asked = math.random(size), skynet.hpc()
		local entry = assert(board:rank(player))
		times[index] = skynet.hpc() - asked
		assert(index % 100 > 0 or board:top(1, entry.rank)[1].player == player)
	end
	table.sort(times)
	report.figure("p99", times[ASKED * 99 // 100] / 1000, "us")
	report.figure("worst", times[ASKED] / 1000, "us")
	report.finish()
end)
