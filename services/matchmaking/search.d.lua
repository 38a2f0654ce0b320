---@meta skyloom.internal.matchmaking.search
-- services/matchmaking/search.cpp

local search = {}

---Each ticket in turn, from the oldest, gets a match if there is one for it. Those in a match get their `team`.
---@param tickets skyloom.internal.Ticket[] in any order
---@param rules skyloom.internal.ModeRules
---@param now number
---@return skyloom.internal.Ticket[][] matches
function search.pass(tickets, rules, now) end

return search
