-- The service skyloom.leaderboards: an index in memory for each season in use. Every request brings its board's rules,
-- so the service has nothing of its own to lose.
local skynet = require "skynet"
local Preview = require "skyloom.internal.leaderboards.preview"
local db_service = require "skyloom.internal.db.db_service"
local deliveries = require "skyloom.internal.leaderboards.deliveries"
local new_queue = require "skynet.queue"
local log = require "skyloom.log"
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

---@param index skyloom.internal.Index
---@param change skyloom.internal.BoardChange
---@param letter? integer the one that has brought it
---@return boolean has_effect
local function store(index, change, letter)
	local season, player = change.season, change.player
	if not change.score then
		scores.remove(season, player, letter)
		return ranking.remove(index.ranks, player)
	end
	last_stamp = math.max(last_stamp + 1, math.floor(skynet.time() * 1e6))
	-- The database answers in the order asked, so the index goes through the same changes.
	local submitted = { player = player, score = change.score, reached_at = last_stamp, data = change.data }
	local row = scores.submit(season, submitted, letter)
	if row then ranking.set(index.ranks, player, row.score, row.reached_at, row.data) end
	return row ~= nil
end

function api.submit(index, season, player, score, data)
	local best = season.keep == "best" and entry_of(index, player)
	if best and Preview.is_no_record(season, score, best.score) then return best end
	local is_stored = store(index, { season = season, player = player, score = score, data = data })
	if not is_stored and season.keep == "sum" then error(Preview.overflow(season, player), 0) end
	return entry_of(index, player)
end

function api.remove(index, season, player) return store(index, { season = season, player = player }) end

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

---@param name string
---@return boolean
local function is_change(name) return name == "submit" or name == "remove" end

---@param index skyloom.internal.Index
---@param season skyloom.internal.Season
---@param name string
---@return any
local function answer(index, season, name, ...)
	local is_hidden = expiry.observe(season) and not is_change(name)
	return api[name](is_hidden and EXPIRED or index, season, ...)
end

---Answers a player's handler as if its changes had been stored, and stores nothing.
---@param index skyloom.internal.Index
---@param season skyloom.internal.Season
---@param _ boolean whether the handler holds the database
---@param pending skyloom.internal.PendingEntry[]
---@param name string
---@return { result: any, change: skyloom.internal.BoardChange? } answer with the change that the handler must post
local function preview(index, season, _, pending, name, ...)
	local shown <close> = Preview.new(index.ranks, last_stamp)
	for _, entry in ipairs(pending) do shown:set(entry) end
	if not is_change(name) then return { result = answer(index, season, name, ...) } end
	local player, score, data = ...
	local change = { season = season, player = player, score = score, data = data }
	local had_a_score = ranking.find(index.ranks, player) ~= nil
	change.entry = shown:apply(change)
	if name == "remove" then return { result = had_a_score, change = change } end
	return { result = entry_of(index, player), change = change.entry and change }
end

---@param index skyloom.internal.Index
---@param season skyloom.internal.Season
local function prepare(index, season)
	if not is_loaded(index) then index.loading(load, index, season) end
end

---@param index skyloom.internal.Index
---@param name string
---@param season skyloom.internal.Season
---@return any
local function serve(index, name, season, ...)
	if index.order ~= season.order then
		error(('the board "%s" is in use with order = "%s"'):format(season.board, index.order), 0)
	end
	local holds_database = name == "preview" and ...
	if holds_database and not is_loaded(index) then return nil end
	if not holds_database then deliveries.await() end
	prepare(index, season)
	if name == "preview" then return preview(index, season, ...) end
	return answer(index, season, name, ...)
end

---Runs `work(index, ...)`, and keeps the season's index meanwhile.
---@param season skyloom.internal.Season
---@param work function
---@return boolean ok, any result
local function with_index(season, work, ...)
	local key = season.starts_at .. " " .. season.board
	local index = indexes[key]
	if not index then
		index = { order = season.order, ends_at = season.ends_at, loading = new_queue(), users = 0, used_at = 0 }
		indexes[key] = index
		timer.after(IDLE_SECONDS, function() drop_when_idle(key) end)
	end
	index.users = index.users + 1
	local ok, result = outcome.capture(work, index, ...)
	index.users, index.used_at = index.users - 1, timer.now()
	return ok, result
end

---@param index skyloom.internal.Index
---@param letter integer
---@param change skyloom.internal.BoardChange
local function take_letter(index, letter, change)
	local season = change.season
	prepare(index, season)
	if store(index, change, letter) or not change.score or season.keep ~= "sum" then return end
	log.error("a score is dropped", { cause = Preview.overflow(season, change.player) })
end

local command = { deliver = deliveries.request }

---@param name string
---@param season skyloom.internal.Season
---@return boolean ok, any result
function command.run(name, season, ...) return with_index(season, serve, name, season, ...) end

service.start {
	commands = command,
	on_start = function()
		deliveries.start(function(letter, change) outcome.unwrap(with_index(change.season, take_letter, letter, change)) end)
		if db_service.engine() ~= "postgresql" then return end
		timer.every(FAILOVER_CHECK_SECONDS, function()
			check_server()
			deliveries.request() -- a node may have ended between its commit and its notice
		end)
	end,
}
