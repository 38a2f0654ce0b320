-- Uses a board from a player's handler. A change is stored with the handler's commit, as a letter to the service.
-- Until then the service is told of it with each request, so that the handler sees its own scores.
local skynet = require "skynet"
local letters = require "skyloom.internal.db.letters"
local outcome = require "skyloom.internal.kit.outcome"
local singleton = require "skyloom.internal.kit.singleton"
local units = require "skyloom.internal.kit.units"
local values = require "skyloom.internal.wire.values"

local SERVICE = "skyloom.leaderboards"

local call = singleton.caller(SERVICE, "the leaderboard", {})

-- The address is known by now, so this does not wait.
function letters.on_service_mail() skynet.send(skynet.uniqueservice(SERVICE), "lua", "deliver") end

---@param unit skyloom.Unit
---@param season skyloom.internal.Season
---@return skyloom.internal.BoardChange[]
local function pending_changes(unit, season)
	local changes, posts = {}, unit.slot.posts or {}
	for index = 1, #posts, 4 do
		local change = not posts[index] and values.decode(posts[index + 2] --[[@as string]])
		if change and change.season.board == season.board and change.season.starts_at == season.starts_at then
			changes[#changes + 1] = change
		end
	end
	return changes
end

---The board cannot be loaded while the unit holds the database, and a look-up should be no commit point.
---@param unit skyloom.Unit
---@param season skyloom.internal.Season
local function make_way(unit, season)
	if not unit.savepoint and not unit:can_rerun() then return unit:before_wait() end
	unit:doom(('the board "%s" had to be loaded first (call board:count() before using the database)'):format(season.board), true)
	call("count", season)
	error(unit.failure, 0)
end

---@param unit skyloom.Unit
---@param command string
---@param season skyloom.internal.Season
---@return any
return function(unit, command, season, ...)
	local _ <close> = units.pause()
	unit:await_saves()
	local answer = outcome.unwrap(call("preview", season, unit:holds_database(), pending_changes(unit, season), command, ...))
	if not answer then
		make_way(unit, season)
		unit:await_saves()
		answer = outcome.unwrap(call("preview", season, false, pending_changes(unit, season), command, ...))
	end
	if answer.change then unit:post { false, "score", values.encode("score", answer.change), 0 } end
	return answer.result
end
