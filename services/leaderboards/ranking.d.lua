---@meta skyloom.internal.leaderboards.ranking
-- services/leaderboards/ranking.cpp

local ranking = {}

---@param high_leads boolean
---@return userdata handle
function ranking.create(high_leads) end

---@param handle userdata
---@param player integer
---@param score number
---@param stamp integer of equal scores, the lower stamp is ahead
---@param data? string
function ranking.set(handle, player, score, stamp, data) end

---@param handle userdata
---@param player integer
---@return boolean was_there
function ranking.remove(handle, player) end

---@param handle userdata
---@param player integer
---@return integer? rank from 1
---@return number score
---@return string? data
---@return integer stamp
function ranking.find(handle, player) end

---@param handle userdata
---@param rank integer
---@return integer? player
function ranking.player_at(handle, rank) end

---@param handle userdata
---@return integer
function ranking.count(handle) end

return ranking
