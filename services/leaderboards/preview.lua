-- Shows an index as it will be once a handler's scores have been stored.
local ranking = require "skyloom.internal.leaderboards.ranking"

local MAX_SCORE = 2 ^ 53

---A submission, or with no score a removal.
---@class skyloom.internal.BoardChange
---@field season skyloom.internal.Season
---@field player integer
---@field score? number
---@field data? string
---@field entry? skyloom.internal.PendingEntry what it was expected to lead to

---A player's entry as a handler has left it. With no score, it has been removed.
---@alias skyloom.internal.PendingEntry { player: integer, score: number?, data: string? }

---@class skyloom.internal.Preview
---@field [integer] { player: integer, score: number?, data: string?, stamp: integer? } the entries as they were
---@field ranks userdata
---@field stamp integer
local Preview = {}
Preview.__index = Preview

---Nothing may wait until it has been closed.
---@param ranks userdata
---@param stamp integer the latest so far
---@return skyloom.internal.Preview
function Preview.new(ranks, stamp) return setmetatable({ ranks = ranks, stamp = stamp }, Preview) end

---@param season skyloom.internal.Season
---@param score number
---@param best? number
---@return boolean
function Preview.is_no_record(season, score, best)
	return season.keep == "best" and best ~= nil and score ~= best and (score < best) == (season.order == "high")
end

---@param season skyloom.internal.Season
---@param player integer
---@return string
function Preview.overflow(season, player)
	return ('the sum of player %d on the board "%s" would reach 2^53'):format(player, season.board)
end

---@param entry skyloom.internal.PendingEntry
function Preview:set(entry)
	local player, score = entry.player, entry.score
	local _, old, data, stamp = ranking.find(self.ranks, player)
	self[#self + 1], self.stamp = { player = player, score = old, data = data, stamp = stamp }, self.stamp + 1
	if score then
		ranking.set(self.ranks, player, score, score == old and stamp or self.stamp, entry.data)
	else
		ranking.remove(self.ranks, player)
	end
end

---Follows the rules of scores.lua.
---@param change skyloom.internal.BoardChange
---@return skyloom.internal.PendingEntry? entry nil if the change has no effect
function Preview:apply(change)
	local season, player, score = change.season, change.player, change.score
	local _, old, data = ranking.find(self.ranks, player)
	if score and Preview.is_no_record(season, score, old) then return nil end
	if score and season.keep == "sum" then score = score + (old or 0.0) end
	if score and math.abs(score) >= MAX_SCORE then error(Preview.overflow(season, player), 0) end
	local entry = { player = player, score = score, data = score and (change.data or data) }
	self:set(entry)
	return entry
end

function Preview:__close()
	for index = #self, 1, -1 do
		local was = self[index]
		if was.score then
			ranking.set(self.ranks, was.player, was.score, was.stamp --[[@as integer]], was.data)
		else
			ranking.remove(self.ranks, was.player)
		end
	end
end

return Preview
