-- Finds players, shows what the node and the database know of one, and kicks or bans it.
local skynet = require "skynet"
local db_service = require "skyloom.internal.db.db_service"
local gateway = require "skyloom.gateway"
local json = require "skyloom.json"
local log = require "skyloom.log"
local logins = require "skyloom.internal.gateway.logins"
local node_state = require "skyloom.internal.api.node_state"
local outcome = require "skyloom.internal.kit.outcome"
local router = require "skyloom.internal.gateway.router"
local service = require "skyloom.service"
local services = require "skyloom.internal.api.services"
local show = require "skyloom.internal.kit.show"
local state_part = require "skyloom.internal.players.state_part"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"
local inspector = require "skyloom.internal.operations.admin.inspector"

local GATEWAY = "skyloom.gateway"
local NO_PLAYER = "no player has the id %d"
local SUMMARY = [[SELECT created_at, skyloom_saves.saved_at, banned_until, ban_reason
	FROM skyloom_players LEFT JOIN skyloom_saves ON player = id WHERE id = ?]]
local MAX_FOUND = 50
local MAX_QUERY_BYTES = 256

local players = {}

---Without this check, opening the dashboard would create a database for a node that has none.
local function expect_gateway()
	if not services.resolve(GATEWAY) then error("this node has no gateway, and so no players", 0) end
end

---Runs a query on the connection for reports, so that no save waits for it. It times out sooner than a search.
---@param sql string
---@return table[] rows
local function read(sql, ...)
	return outcome.unwrap(service.within(db_service.timeout(), storage.try, "report", sql, ...))
end

---@param id integer
---@return table? row
local function stored_summary(id)
	local stored = read(SUMMARY, id)
	if not stored[1] then return nil end
	local row = { id = id, created = stored[1].created_at, saved = stored[1].saved_at }
	row.logins = json.array(read("SELECT kind, name FROM skyloom_credentials WHERE player = ? ORDER BY kind", id))
	if (stored[1].banned_until or 0) > skynet.time() * 1000 then
		row.ban = { ends = stored[1].banned_until, reason = stored[1].ban_reason }
	end
	return row
end

---@param ids integer[]
---@param name_part? string also finds the players whose names contain it
---@return table[] rows
local function stored_summaries(ids, name_part)
	local rows, seen = json.array(), {}
	local function add(id)
		if not seen[id] then seen[id], rows[#rows + 1] = true, stored_summary(id) end
	end
	for _, id in ipairs(ids) do add(id) end
	if not name_part then return rows end
	for _, id in ipairs { outcome.unwrap(storage.try("find_names", name_part, MAX_FOUND)) } do add(id) end
	return rows
end

---While the database does not answer, players who are logged in here can still be seen and kicked.
---@param ids integer[]
---@param name_part? string
---@return table[] rows with no `logins` in that case
local function summaries(ids, name_part)
	local ok, rows = pcall(stored_summaries, ids, name_part)
	if not ok then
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

---@param query string an id, or part of a name in any case; empty lists the players who are logged in
---@return table[] rows
function players.find(query)
	expect_gateway()
	if #query > MAX_QUERY_BYTES or query:find "\0" then error("no name is like that", 0) end
	if query ~= "" then return summaries({ query:find "^%d+$" and math.tointeger(tonumber(query)) or nil }, query) end
	local ids = inspector.call(GATEWAY, "lua", "online", MAX_FOUND)
	table.sort(ids)
	return summaries(ids)
end

---@param id integer
---@return table row
local function summary(id)
	expect_gateway()
	return summaries({ id })[1] or error(NO_PLAYER:format(id), 0)
end

---@param id integer
---@return table? state nil if the player has never been saved
local function stored_state(id)
	if not read("SELECT 1 FROM skyloom_players WHERE id = ?", id)[1] then error(NO_PLAYER:format(id), 0) end
	local bytes = outcome.unwrap(service.within(db_service.timeout(), storage.try, "stored_state", id))
	return bytes and values.decode(bytes)
end

---@param id integer
---@return table
function players.inspect(id)
	local row, agent = summary(id), logins.agent_of(id)
	if agent then
		local ok, state = pcall(inspector.call, agent, "lua", "show", id)
		row.agent, row.state, row.is_live = agent, ok and state or nil, ok and state ~= nil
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
	local ok, bytes, found, part = pcall(inspector.call, agent, "lua", "show_part", id, path, from)
	if ok and bytes then return state_part(values.decode(bytes), path, from) end
	if found == false then error(part, 0) end
	return part
end

---One page of any table or string in a player's state.
---@param id integer
---@param path any the steps of the entries that lead to it
---@param from integer how many entries or bytes to skip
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

---@alias skyloom.admin.ActionArgs { reason: string, seconds: any, by: string }

---Logs an action that has succeeded.
---@param what string
---@param id integer
---@param args skyloom.admin.ActionArgs
---@return table row the player afterwards
local function log_action(what, id, args)
	log.info("the dashboard has " .. what, { player = id, reason = args.reason, seconds = args.seconds, by = args.by })
	-- The action has succeeded even if the database does not answer.
	local ok, row = pcall(players.inspect, id)
	return ok and row or { id = id, status = "offline" }
end

---Calls a gateway directly, for results that the module skyloom.gateway does not return.
---@param address integer|string of a node's gateway
---@return any ...
local function call_gateway(address, ...) return outcome.unwrap(skynet.call(address, "lua", "run", ...)) end

-- Each of these raises if it has changed nothing.

---@param id integer
---@param args skyloom.admin.ActionArgs
---@return table row
function players.kick(id, args)
	expect_gateway()
	if args.reason:find "\0" then error("the reason must be text", 0) end
	local address = not logins.agent_of(id) and router.gateway_of(id) or GATEWAY
	local ok, kicked = pcall(service.within, inspector.TIMEOUT, call_gateway, address, "kick", id, args.reason)
	if not ok then error(("player %d may or may not have been kicked (%s)"):format(id, kicked), 0) end
	if kicked then return log_action("kicked a player", id, args) end
	summary(id)
	error(("player %d is not logged in, so nobody was kicked"):format(id), 0)
end

---@param id integer
---@param args skyloom.admin.ActionArgs
---@return table row
function players.ban(id, args)
	expect_gateway()
	if not gateway.ban(id, args.reason, args.seconds) then error(NO_PLAYER:format(id), 0) end
	return log_action("banned a player", id, args)
end

---@param id integer
---@param args skyloom.admin.ActionArgs
---@return table row
function players.unban(id, args)
	expect_gateway()
	local exists, lifted = call_gateway(GATEWAY, "unban", id)
	if not exists then error(NO_PLAYER:format(id), 0) end
	if not lifted then error(("player %d is not banned, so no ban was lifted"):format(id), 0) end
	return log_action("lifted a ban", id, args)
end

return players
