-- Shares a match's parties among its teams, so that their sizes and then their ratings are close.

---@param a skyloom.internal.Ticket
---@param b skyloom.internal.Ticket
---@return boolean
local function is_stronger(a, b)
	if #a.players ~= #b.players then return #a.players > #b.players end
	return a.rating > b.rating or a.rating == b.rating and a.number < b.number
end

---Sets each ticket's `team`. Parties that do not fit this way keep the teams in which the pass found room for them.
---@param match skyloom.internal.Ticket[]
---@param rules skyloom.internal.ModeRules
return function(match, rules)
	table.sort(match, is_stronger)
	local sizes, sums, chosen = {}, {}, {}
	for team = 1, rules.teams do sizes[team], sums[team] = 0, 0 end
	for index, ticket in ipairs(match) do
		local best = 1
		for team = 2, rules.teams do
			if sizes[team] < sizes[best] or sizes[team] == sizes[best] and sums[team] < sums[best] then best = team end
		end
		chosen[index], sizes[best] = best, sizes[best] + #ticket.players
		sums[best] = sums[best] + ticket.rating * #ticket.players
		if sizes[best] > rules.team_size then return end
	end
	for index, ticket in ipairs(match) do ticket.team = chosen[index] end
end
