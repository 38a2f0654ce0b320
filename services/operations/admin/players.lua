-- Finds players, shows what the node and the database know of one, and kicks or bans it.
local skynet = require "skynet"
local db_service = require "skyloom.internal.db.db_service"
local gateway = require "skyloom.gateway"
local json = require "skyloom.json"
local log = require "skyloom.log"
local logins = require "skyloom.internal.gateway.logins"
local node_state = require "skyloom.internal.api.node_state"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local show = require "skyloom.internal.kit.show"
local state_part = require "skyloom.internal.players.state_part"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"
local roster = require "skyloom.internal.operations.admin.roster"

local GATEWAY = "skyloom.gateway"
local MOST_FOUND = 50
local LONGEST_QUERY = 256

local players = {}

---Without this, a look at the dashboard would make a database for a node that has none.
local function expect_gateway()
	if not services.resolve(GATEWAY) then error("this node has no gateway, and so no players", 0) end
end

---@param ok boolean
---@return any ... the results
local function checked(ok, ...)
	if not ok then error(..., 0) end
	return ...
end

---On the connection for reports, so that no save waits for it. It gives up sooner than a search does.
---@param sql string
---@return table[] rows
local function read(sql, ...)
	return checked(service.within(db_service.timeout(), storage.try, "report", sql, ...))
end

---@param id integer
---@return table? row
local function stored_summary(id)
	local stored = read("SELECT created_at, saved_at, banned_until, ban_reason FROM skyloom_players WHERE id = ?", id)
	if not stored[1] then return nil end
	local row = { id = id, created = stored[1].created_at, saved = stored[1].saved_at }
	row.logins = json.array(read("SELECT kind, name FROM skyloom_credentials WHERE player = ? ORDER BY kind", id))
	if (stored[1].banned_until or 0) > skynet.time() * 1000 then
		row.ban = { ends = stored[1].banned_until, reason = stored[1].ban_reason }
	end
	return row
end

---@param ids integer[]
---@param name_part? string adds those who have it in a name
---@return table[] rows
local function stored_summaries(ids, name_part)
	local rows, seen = json.array(), {}
	local function add(id)
		if not seen[id] then seen[id], rows[#rows + 1] = true, stored_summary(id) end
	end
	for _, id in ipairs(ids) do add(id) end
	if not name_part then return rows end
	for _, id in ipairs { checked(storage.try("find_names", name_part, MOST_FOUND)) } do add(id) end
	return rows
end

---While the database does not answer, those who are logged in here can still be seen and kicked.
---@param ids integer[]
---@param name_part? string
---@return table[] rows with no `logins` in that case
local function summaries(ids, name_part)
	local answered, rows = pcall(stored_summaries, ids, name_part)
	if not answered then
		local failure = rows
		rows = json.array()
		for _, id in ipairs(ids) do rows[#rows + 1] = logins.agent_of(id) and { id = id } or nil end
		if #rows == 0 then error(("the database does not answer (%s)"):format(failure), 0) end
	end
	local absent = node_state.cluster_node() and "not on this node" or "offline"
	for _, row in ipairs(rows) do
		row.address = logins.address_of(row.id)
		row.status = row.address and "online" or logins.agent_of(row.id) and "reconnecting" or absent
	end
	return rows
end

---@param query string an id, or a part of a name in any case. Empty for those who are logged in
---@return table[] rows
function players.find(query)
	expect_gateway()
	if #query > LONGEST_QUERY or query:find "\0" then error("no name is like that", 0) end
	if query ~= "" then return summaries({ query:find "^%d+$" and math.tointeger(tonumber(query)) or nil }, query) end
	local ids = roster.ask(GATEWAY, "lua", "online", MOST_FOUND)
	table.sort(ids)
	return summaries(ids)
end

---@param id integer
---@return table row
local function summary(id)
	expect_gateway()
	return summaries({ id })[1] or error(("no player has the id %d"):format(id), 0)
end

---@param id integer
---@return table? state nil if the player has never been saved
local function stored_state(id)
	local row = read("SELECT state FROM skyloom_players WHERE id = ?", id)[1]
	if not row then error(("no player has the id %d"):format(id), 0) end
	return row.state and values.decode(row.state)
end

---@param id integer
---@return table
function players.inspect(id)
	local row, agent = summary(id), logins.agent_of(id)
	if agent then
		local answered, state = pcall(roster.ask, agent, "lua", "show", id)
		row.agent, row.state, row.is_live = agent, answered and state or nil, answered and state ~= nil
	end
	if row.logins and not row.state then
		local state = stored_state(id)
		row.state = state and show(state)
	end
	return row
end

---@param id integer
---@param path string[]
---@param from integer
---@return skyloom.StatePart? part nil unless an agent here has the player, and answers
local function live_part(id, path, from)
	local agent = logins.agent_of(id)
	if not agent then return nil end
	local answered, bytes, found, part = pcall(roster.ask, agent, "lua", "show_part", id, path, from)
	if answered and bytes then return state_part(values.decode(bytes), path, from) end
	if found == false then error(part, 0) end
	return part
end

---One page of any table or string in a player's state.
---@param id integer
---@param path any the steps of the entries that lead to it
---@param from integer how many entries or bytes to leave out
---@return table
function players.state_part(id, path, from)
	expect_gateway()
	if type(path) ~= "table" then error('"path" must be a list of steps', 0) end
	if from < 0 then error('"from" must be 0 or more', 0) end
	local live = live_part(id, path, from)
	---@type table
	local part = live or state_part(stored_state(id) or error("the player has no state yet", 0), path, from)
	part.is_live, part.entries = live ~= nil, part.entries and json.array(part.entries)
	return part
end

---@alias skyloom.admin.Order { reason: string, seconds: any, by: string }

---Logs what has been done.
---@param deed string
---@param id integer
---@param order skyloom.admin.Order
---@return table row the player afterwards
local function done(deed, id, order)
	log.info("the dashboard has " .. deed, { player = id, reason = order.reason, seconds = order.seconds, by = order.by })
	-- It has been done, whether or not the database answers now.
	local answered, row = pcall(players.inspect, id)
	return answered and row or { id = id, status = "offline" }
end

---For what skyloom.gateway does not tell a game.
---@param address integer|string of a node's gateway
---@return any, any
local function tell(address, ...)
	local ok, first, second = skynet.call(address, "lua", "run", ...)
	if not ok then error(first, 0) end
	return first, second
end

-- Each of these raises if it has changed nothing.

---@param id integer
---@param order skyloom.admin.Order
---@return table row
function players.kick(id, order)
	expect_gateway()
	if order.reason:find "\0" then error("the reason must be text", 0) end
	local address = not logins.agent_of(id) and require("skyloom.internal.gateway.router").gateway_of(id) or GATEWAY
	local answered, kicked = pcall(service.within, roster.ANSWER_SECONDS, tell, address, "kick", id, order.reason)
	if not answered then error(("player %d may or may not have been kicked (%s)"):format(id, kicked), 0) end
	if kicked then return done("kicked a player", id, order) end
	summary(id)
	error(("player %d is not logged in, so nobody was kicked"):format(id), 0)
end

---@param id integer
---@param order skyloom.admin.Order
---@return table row
function players.ban(id, order)
	expect_gateway()
	if not gateway.ban(id, order.reason, order.seconds) then error(("no player has the id %d"):format(id), 0) end
	return done("banned a player", id, order)
end

---@param id integer
---@param order skyloom.admin.Order
---@return table row
function players.unban(id, order)
	expect_gateway()
	local exists, lifted = tell(GATEWAY, "unban", id)
	if not exists then error(("no player has the id %d"):format(id), 0) end
	if not lifted then error(("player %d is not banned, so no ban was lifted"):format(id), 0) end
	return done("lifted a ban", id, order)
end

return players
