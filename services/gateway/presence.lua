-- Begins and ends logins. Each login has one hold on its player, and the agent keeps a player loaded for as long as
-- it is held. A new login takes its hold before the old one gives up its own, so a takeover runs no hook.
local skynet = require "skynet"
local logins = require "skyloom.internal.logins"
local refusal = require "skyloom.internal.refusal"
local requests = require "skyloom.internal.requests"
local secrets = require "skyloom.internal.secrets"
local accounts = require "accounts"
local agents = require "agents"

local SESSION_BYTES = 12

local presence = {}

local grace_ms = 30 * 1000
---@type table<integer, string> by player, the token with which its login was made or last resumed
local tokens = {}
---@type table<integer, true> the players whose grace time is being counted
local missed = {}

---@param seconds number
function presence.set_grace(seconds)
	grace_ms = seconds * 1000
end

---@param player integer
---@return integer? agent nil if the player could not be loaded
local function hold(player)
	local agent = agents.of(player)
	if not agent then return nil end
	local answered, held = pcall(skynet.call, agent, "lua", "hold", player)
	return answered and held and agent or nil
end

---Makes a new login, and answers the request.
---@param ticket integer
---@param pass skyloom.Pass
---@param registered? boolean the request has taken a name, so it is too late to say that nothing ran
function presence.enter(ticket, pass, registered)
	local player = pass.player
	local agent = hold(player)
	if not agent and registered then return refusal.raise("unconfirmed", "the account is made: log in to it later") end
	if not agent then return refusal.raise("unavailable", "the player cannot be loaded now") end

	pass.session, tokens[player] = secrets.random_hex(SESSION_BYTES), pass.token
	if logins.admit(ticket, player, agent, pass.session, pass) then skynet.send(agent, "lua", "release", player) end
	skynet.send(agent, "lua", "arrive", player)
	-- The connection is read again from here, so its requests reach the agent behind "arrive".
	requests.close(ticket)
end

---Moves the login `session` to the request's connection, and answers the request, if nothing that it missed is lost.
---@param ticket integer
---@param pass skyloom.Pass
---@param session string
---@param seq integer
---@return boolean resumed
function presence.resume(ticket, pass, session, seq)
	pass.session, pass.replayed = session, true
	if not logins.resume(ticket, pass.player, session, seq, pass) then return false end
	tokens[pass.player] = pass.token
	requests.close(ticket)
	return true
end

---@param ticket integer
---@param player integer
function presence.log_out(ticket, player)
	local agent = logins.agent_of(player)
	-- The requests that came first still have a login to push to.
	if agent then skynet.call(agent, "lua", "catch_up", player) end
	if not agent or not logins.log_out(ticket) then return refusal.raise("not_logged_in", "the login has ended") end
	local token = tokens[player]
	tokens[player] = nil
	local saved, still_saving = skynet.call(agent, "lua", "log_out", player)
	local retired = accounts.retire(token)
	if not (saved or still_saving) then refusal.raise("internal", "the player could not be saved") end
	if not (saved and retired) then refusal.raise("unconfirmed", "the database has not confirmed the logout") end
	requests.reply(ticket, {})
end

---Ends a player's login, if it has one, and closes its connection.
---@param player integer
function presence.evict(player)
	local agent = logins.agent_of(player)
	if not agent then return end
	logins.evict(player)
	tokens[player] = nil
	skynet.send(agent, "lua", "release", player)
end

---@param agent? integer only the players of this one
function presence.evict_all(agent)
	for player in pairs(tokens) do
		if not agent or logins.agent_of(player) == agent then presence.evict(player) end
	end
end

---A login has lost its connection. However often that happens, a player has one timer.
---@param player integer
function presence.dropped(player)
	if missed[player] then return end
	missed[player] = true
	local absence = logins.absence(player)
	while absence and absence < grace_ms do
		skynet.sleep((grace_ms - absence) / 10)
		absence = logins.absence(player)
	end
	missed[player] = nil
	if absence then presence.evict(player) end
end

return presence
