-- The service skyloom.leaderboards: an index in memory for each season in use. Every request brings its board's rules,
-- so the service has nothing of its own to lose.
local skynet = require "skynet"
local db_service = require "skyloom.internal.db.db_service"
local new_queue = require "skynet.queue"
local outcome = require "skyloom.internal.kit.outcome"
local ranking = require "skyloom.internal.leaderboards.ranking"
local service = require "skyloom.service"
local timer = require "skyloom.timer"
local expiry = require "skyloom.internal.leaderboards.expiry"
local scores = require "skyloom.internal.leaderboards.scores"

-- An index that nobody has used for so long is dropped, unless it is both current and slow to load.
local IDLE_SECONDS, QUICK_TO_LOAD = 600, 10000
local FAILOVER_CHECK_SECONDS = 2

---@class skyloom.internal.Index
---@field order "high"|"low"
---@field ends_at? integer
---@field ranks? userdata once it is loaded
---@field server_run? string the run of the database server from which it was loaded
---@field loading function a queue
---@field users integer
---@field used_at number

---@type table<string, skyloom.internal.Index>
local indexes = {}
---@type string? the latest result of `scores.server_run`
local server_run
-- Orders equal scores. It is never below a stored stamp, so a clock that was set back lets nobody overtake.
local last_stamp = 0
-- What a season that is past its board's history reads as, while its rows wait to be deleted.
local EXPIRED = { ranks = ranking.create(true) }

---@param key string
local function drop_when_idle(key)
	local index = indexes[key]
	local is_current = not index.ends_at or os.time() < index.ends_at
	local is_costly = is_current and index.ranks and ranking.count(index.ranks) > QUICK_TO_LOAD
	if index.users > 0 or is_costly or timer.now() - index.used_at < IDLE_SECONDS then
		timer.after(IDLE_SECONDS, function() drop_when_idle(key) end)
	else
		indexes[key], index.ranks = nil, nil
		collectgarbage() -- Lua does not know how large a ranking is
	end
end

local function check_server()
	if next(indexes) then server_run = scores.server_run() or server_run end
end

---@param index skyloom.internal.Index
---@return boolean
local function is_loaded(index)
	return index.ranks ~= nil and index.server_run == server_run
end

---@param index skyloom.internal.Index
---@param season skyloom.internal.Season
local function load(index, season)
	if is_loaded(index) then return end
	check_server()
	local ranks, loaded_from = ranking.create(season.order == "high"), server_run
	scores.read_all(season, function(row)
		ranking.set(ranks, row.player, row.score, row.reached_at, row.data)
		last_stamp = math.max(last_stamp, row.reached_at)
	end)
	index.ranks, index.server_run = ranks, loaded_from
	expiry.schedule(season)
end

---@param index skyloom.internal.Index
---@param player integer
---@return skyloom.BoardEntry? entry with its data as JSON
local function entry_of(index, player)
	local rank, score, data = ranking.find(index.ranks, player)
	return rank and { rank = rank, player = player, score = math.tointeger(score) or score, data = data }
end

---@type table<string, fun(index: skyloom.internal.Index, season: skyloom.internal.Season, ...: any): any>
local api = {}

function api.submit(index, season, player, score, data)
	local best = season.keep == "best" and entry_of(index, player)
	if best and score ~= best.score and (score < best.score) == (season.order == "high") then return best end
	last_stamp = math.max(last_stamp + 1, math.floor(skynet.time() * 1e6))
	-- The database answers in the order asked, so the index goes through the same changes.
	local row = scores.submit(season, { player = player, score = score, reached_at = last_stamp, data = data })
	if row then
		ranking.set(index.ranks, player, row.score, row.reached_at, row.data)
	elseif season.keep == "sum" then
		error(('the sum of player %d on the board "%s" would reach 2^53'):format(player, season.board), 0)
	end
	return entry_of(index, player)
end

function api.remove(index, season, player)
	scores.remove(season, player)
	return ranking.remove(index.ranks, player)
end

function api.top(index, _, count, first)
	local entries = {}
	for place = 1, count do
		local player = ranking.player_at(index.ranks, first + place - 1)
		if not player then break end
		entries[place] = entry_of(index, player)
	end
	return entries
end

function api.around(index, season, player, reach)
	local rank = ranking.find(index.ranks, player)
	if not rank then return {} end
	local first = math.max(rank - reach, 1)
	return api.top(index, season, rank + reach - first + 1, first)
end

function api.rank(index, _, player) return entry_of(index, player) end

function api.count(index) return ranking.count(index.ranks) end

---@param index skyloom.internal.Index
---@param name string
---@param season skyloom.internal.Season
---@return any
local function serve(index, name, season, ...)
	if index.order ~= season.order then
		error(('the board "%s" is in use with order = "%s"'):format(season.board, index.order), 0)
	end
	if not is_loaded(index) then index.loading(load, index, season) end
	local is_hidden = expiry.observe(season) and name ~= "submit" and name ~= "remove"
	return api[name](is_hidden and EXPIRED or index, season, ...)
end

local command = {}

---@param name string
---@param season skyloom.internal.Season
---@return boolean ok, any result
function command.run(name, season, ...)
	local key = season.starts_at .. " " .. season.board
	local index = indexes[key]
	if not index then
		index = { order = season.order, ends_at = season.ends_at, loading = new_queue(), users = 0, used_at = 0 }
		indexes[key] = index
		timer.after(IDLE_SECONDS, function() drop_when_idle(key) end)
	end
	index.users = index.users + 1
	local ok, result = outcome.capture(serve, index, name, season, ...)
	index.users, index.used_at = index.users - 1, timer.now()
	return ok, result
end

service.start {
	commands = command,
	on_start = function()
		if db_service.engine() == "postgresql" then timer.every(FAILOVER_CHECK_SECONDS, check_server) end
	end,
}
