---@meta skyloom.internal.leaderboards.ranking
-- services/leaderboards/ranking.cpp

local rankings = {}

---@param high_leads boolean
---@return userdata ranking
function rankings.create(high_leads) end

---@param ranking userdata
---@param player integer
---@param score number
---@param stamp integer of equal scores, the lower stamp is ahead
---@param data? string
function rankings.set(ranking, player, score, stamp, data) end

---@param ranking userdata
---@param player integer
---@return boolean was_there
function rankings.remove(ranking, player) end

---@param ranking userdata
---@param player integer
---@return integer? rank from 1
---@return number score
---@return string? data
function rankings.find(ranking, player) end

---@param ranking userdata
---@param rank integer
---@return integer? player
function rankings.player_at(ranking, rank) end

---@param ranking userdata
---@return integer
function rankings.count(ranking) end

return rankings
