-- The table skyloom_scores. The database works out each new score, so the index only ever holds what is stored.
local db_service = require "skyloom.internal.db.db_service"
local log = require "skyloom.log"
local refusal = require "skyloom.internal.kit.refusal"
local storage = require "skyloom.internal.db.storage"

-- Few enough that a page holds up neither saves nor other boards.
local PAGE = 2000

---@alias skyloom.internal.ScoreRow { player: integer, score: number, reached_at: integer, data: string? }

local scores = {}

---@return any
local function run(...)
	local ok, result = storage.try(...)
	if ok then return result end
	log.error("a leaderboard cannot use the database", { cause = result })
	refusal.raise("unavailable", "the leaderboard cannot be reached now")
end

---@param letter? integer is consumed in the same commit
---@return any result nil if it had been
local function run_for(letter, ...)
	if letter then return run("consuming", letter, ...) end
	return run(...)
end

local UPSERT = [[INSERT INTO skyloom_scores AS stored (board, season, player, score, reached_at, data)
	VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (board, season, player) DO UPDATE SET score = NEXT,
	reached_at = CASE WHEN NEXT = stored.score THEN stored.reached_at ELSE excluded.reached_at END,
	data = coalesce(excluded.data, stored.data) WHERE ALLOWED RETURNING player, score, reached_at, data]]

---@param next_score string
---@param allowed string
---@return string
local function upsert(next_score, allowed)
	return (UPSERT:gsub("ALLOWED", allowed):gsub("NEXT", next_score))
end

local UPSERTS = {
	high = upsert("excluded.score", "NEXT >= stored.score"),
	low = upsert("excluded.score", "NEXT <= stored.score"),
	latest = upsert("excluded.score", "true"),
	sum = upsert("stored.score + excluded.score", "abs(NEXT) < 9007199254740992"),
}

---@param season skyloom.internal.Season
---@param row skyloom.internal.ScoreRow
---@param letter? integer
---@return skyloom.internal.ScoreRow? stored nil if the score is not the best, or would take a sum out of range
function scores.submit(season, row, letter)
	local sql = UPSERTS[season.keep == "best" and season.order or season.keep]
	local score = row.score + 0.0
	local rows = run_for(letter, "query", sql, season.board, season.starts_at, row.player, score, row.reached_at, row.data)
	return rows and rows[1]
end

---@param season skyloom.internal.Season
---@param player integer
---@param letter? integer
function scores.remove(season, player, letter)
	local sql = "DELETE FROM skyloom_scores WHERE board = ? AND season = ? AND player = ?"
	run_for(letter, "execute", sql, season.board, season.starts_at, player)
end

---@param season skyloom.internal.Season
---@param take fun(row: skyloom.internal.ScoreRow)
function scores.read_all(season, take)
	local sql = [[SELECT player, score, reached_at, data FROM skyloom_scores
		WHERE board = ? AND season = ? AND player > ? ORDER BY player LIMIT ?]]
	local last = 0
	repeat
		local rows = run("query", sql, season.board, season.starts_at, last, PAGE)
		for _, row in ipairs(rows) do
			take(row)
			last = row.player
		end
	until #rows < PAGE
end

---Changes with each restart of PostgreSQL and each failover, either of which may have rolled the table back.
---@return string? run nil on SQLite, whose file stays the same under a server, and while the database is away
function scores.server_run()
	if db_service.engine() ~= "postgresql" then return nil end
	local ok, rows = storage.try("query", "SELECT CAST(extract(epoch FROM pg_postmaster_start_time()) AS TEXT) AS run")
	return ok and rows[1].run or nil
end

---Deletes the seasons that started before `time`.
---@param board string
---@param time integer
function scores.prune(board, time)
	local sql = [[DELETE FROM skyloom_scores WHERE (board, season, player) IN
		(SELECT board, season, player FROM skyloom_scores WHERE board = ? AND season > 0 AND season < ? LIMIT ?)]]
	repeat until run("execute", sql, board, time, PAGE) < PAGE
end

return scores
