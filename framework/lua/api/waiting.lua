-- The coroutines of this service that wait, for the dashboard.
local scheduling = require "skyloom.internal.api.scheduling"

local MOST_GROUPS = 100

---@return { count: integer, kind: string, callee: integer, caller: integer, stack: string }[] the largest group first
return function()
	local groups, by_key = {}, {}
	for _, task in pairs(scheduling.list(true)) do
		if type(task) == "thread" then
			local kind, callee, caller = scheduling.describe(task)
			local stack = debug.traceback(task):gsub("^stack traceback:\n?\t?", ""):gsub("\n\t", "\n")
			local key = ("%s %d %d %s"):format(kind, callee, caller, stack)
			if not by_key[key] then
				by_key[key] = { count = 0, kind = kind, callee = callee, caller = caller, stack = stack }
				groups[#groups + 1] = by_key[key]
			end
			by_key[key].count = by_key[key].count + 1
		end
	end
	table.sort(groups, function(one, other) return one.count > other.count end)
	return table.move(groups, 1, math.min(#groups, MOST_GROUPS), 1, {})
end
