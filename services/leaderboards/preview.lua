-- Shows an index as it will be once a handler's scores have been stored.
local ranking = require "skyloom.internal.leaderboards.ranking"

local MAX_SCORE = 2 ^ 53

---A submission, or with no score a removal.
---@class skyloom.internal.BoardChange
---@field season skyloom.internal.Season
---@field player integer
---@field score? number
---@field data? string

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

---Follows the rules of scores.lua.
---@param change skyloom.internal.BoardChange
---@return boolean has_effect
function Preview:apply(change)
	local season, player, score = change.season, change.player, change.score
	local _, old, data, stamp = ranking.find(self.ranks, player)
	if score and Preview.is_no_record(season, score, old) then return false end
	if score and season.keep == "sum" then score = score + (old or 0.0) end
	if score and math.abs(score) >= MAX_SCORE then error(Preview.overflow(season, player), 0) end
	self[#self + 1], self.stamp = { player = player, score = old, data = data, stamp = stamp }, self.stamp + 1
	if not score then return ranking.remove(self.ranks, player) end
	ranking.set(self.ranks, player, score, score == old and stamp or self.stamp, change.data or data)
	return true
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
