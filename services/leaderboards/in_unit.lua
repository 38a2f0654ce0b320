-- Uses a board from a player's handler. A change is stored with the handler's commit, as a letter to the service.
-- Until then the service is told of it with each request, so that the handler sees its own scores.
local skynet = require "skynet"
local letters = require "skyloom.internal.db.letters"
local outcome = require "skyloom.internal.kit.outcome"
local singleton = require "skyloom.internal.kit.singleton"
local units = require "skyloom.internal.kit.units"
local values = require "skyloom.internal.wire.values"

local SERVICE = "skyloom.leaderboards"
-- The rank that a change returns takes this many of the handler's earlier changes into account. A read takes all.
local MAX_PENDING_FOR_A_CHANGE = 100

local call = singleton.caller(SERVICE, "the leaderboard", {})

-- The address is known by now, so this does not wait.
function letters.on_service_mail() skynet.send(skynet.uniqueservice(SERVICE), "lua", "deliver") end

---The entries that a list of letters leads to, as far as it has been read.
---@class skyloom.internal.PendingScores
---@field length integer
---@field undoes? integer
---@field boards table<string, { players: integer[], entries: table<integer, skyloom.internal.PendingEntry> }>

---@type table<skyloom.Posts, skyloom.internal.PendingScores>
local pending_by_posts = setmetatable({}, { __mode = "k" })

---@param season skyloom.internal.Season
---@return string
local function key_of(season) return season.starts_at .. " " .. season.board end

---@param posts skyloom.Posts
---@return skyloom.internal.PendingScores
local function read_pending(posts)
	local pending = pending_by_posts[posts]
	if not pending or pending.undoes ~= posts.undoes then pending = { length = 0, undoes = posts.undoes, boards = {} } end
	for index = pending.length + 1, #posts, 4 do
		if not posts[index] then
			local change = values.decode(posts[index + 2] --[[@as string]])
			local board = pending.boards[key_of(change.season)] or { players = {}, entries = {} }
			if not board.entries[change.player] then table.insert(board.players, change.player) end
			pending.boards[key_of(change.season)], board.entries[change.player] = board, change.entry
		end
	end
	pending_by_posts[posts], pending.length = pending, #posts
	return pending
end

---@param unit skyloom.Unit
---@param season skyloom.internal.Season
---@param changed? integer the player, if the request is a change
---@return skyloom.internal.PendingEntry[]
local function pending_entries(unit, season, changed)
	local posts, entries = unit.slot.posts, {}
	local board = posts and read_pending(posts).boards[key_of(season)]
	if not board then return entries end
	for place = changed and math.max(#board.players - MAX_PENDING_FOR_A_CHANGE, 0) + 1 or 1, #board.players do
		entries[#entries + 1] = board.entries[board.players[place]]
	end
	entries[#entries + 1] = changed and board.entries[changed]
	return entries
end

---@param unit skyloom.Unit
---@param command string
---@param season skyloom.internal.Season
---@return any answer nil if the board is not loaded, and the unit holds the database
local function ask(unit, command, season, ...)
	unit:await_saves()
	local pending = pending_entries(unit, season, (command == "submit" or command == "remove") and ... or nil)
	return outcome.unwrap(call("preview", season, unit:holds_database(), pending, command, ...))
end

---The board cannot be loaded while the unit holds the database, and a look-up should be no commit point.
---@param unit skyloom.Unit
---@param season skyloom.internal.Season
local function make_way(unit, season)
	if not unit.savepoint and not unit:can_rerun() then return unit:before_wait() end
	local reason = 'the board "%s" had to be loaded first (call its count before using the database)'
	unit:doom(reason:format(season.board), true)
	call("count", season)
	error(unit.failure, 0)
end

---@param unit skyloom.Unit
---@param command string
---@param season skyloom.internal.Season
---@return any
return function(unit, command, season, ...)
	local _ <close> = units.pause()
	local answer = ask(unit, command, season, ...)
	if not answer then
		make_way(unit, season)
		answer = ask(unit, command, season, ...)
	end
	if answer.change then unit:post { false, "score", values.encode("score", answer.change), 0 } end
	return answer.result
end
