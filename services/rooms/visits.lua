-- The rooms that each player of this node has been sent to, until its last hook there is known to have returned.
local skynet = require "skynet"
local logins = require "skyloom.internal.gateway.logins"
local new_latch = require "skyloom.internal.kit.latch"
local outcome = require "skyloom.internal.kit.outcome"

local visits = {}

-- How long anybody waits for a room's hooks. They may be waiting for that caller, in a way that nothing here can see.
visits.PATIENCE_SECONDS = 10

---@class skyloom.internal.RoomVisit
---@field join? string the id of the join that began it
---@field is_joining? boolean the room has not answered yet
---@field is_kept? boolean the player took the seat before it came to this node

---@type table<integer, table<string, skyloom.internal.RoomVisit>> by player, and then by room
local by_player = {}

---@param player integer
---@param id string
---@param visit skyloom.internal.RoomVisit
function visits.add(player, id, visit)
	by_player[player] = by_player[player] or {}
	by_player[player][id] = visit
end

---@param player integer
---@return table<string, skyloom.internal.RoomVisit> by room
function visits.of(player)
	return by_player[player] or {}
end

---@param player integer
---@param id string
---@param visit skyloom.internal.RoomVisit it stays if it is still beginning, and so does a later one
local function forget(player, id, visit)
	if visits.of(player)[id] ~= visit or visit.is_joining then return end
	by_player[player][id] = nil
	if not next(by_player[player]) then by_player[player] = nil end
end

---@class skyloom.Survey
---@field was_in_a_room boolean
---@field late? string the id of a room that has not answered in time

---Asks all of a player's rooms at once, and forgets those that have done with it.
---@param player integer
---@param ask fun(id: string): boolean, any answers with a `skyloom.Departure`, as `outcome.of` does
---@param except? string a room that is not asked
---@return skyloom.Survey
function visits.survey(player, ask, except)
	local survey, unanswered, all_answered = { was_in_a_room = false }, {}, new_latch()
	local function ask_about(id, visit)
		local was_joining = visit.is_joining
		local ok, result = ask(id)
		-- A room that has ended has no hook left.
		local departure = ok and outcome.open(ok, result) or { is_over = result.code == "no_such_room" }
		if not ok and not departure.is_over then survey.late = id end
		if departure.was_here then survey.was_in_a_room = true end
		if not was_joining and (departure.is_over or not logins.agent_of(player)) then forget(player, id, visit) end
		unanswered[id] = nil
		if not next(unanswered) then all_answered:open() end
	end
	for id, visit in pairs(visits.of(player)) do
		if id ~= except then
			unanswered[id] = visit
			skynet.fork(ask_about, id, visit)
		elseif not logins.agent_of(player) then
			forget(player, id, visit)
		end
	end
	if next(unanswered) then all_answered:await(visits.PATIENCE_SECONDS) end
	-- A hook that never returns holds up one move, and not all that follow.
	for id, visit in pairs(unanswered) do
		survey.late = id
		forget(player, id, visit)
	end
	return survey
end

return visits
