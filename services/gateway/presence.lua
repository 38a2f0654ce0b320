-- Begins and ends logins. Each login has one hold on its player, and the agent keeps a player loaded for as long as
-- it is held. A new login takes its hold before the old one gives up its own, so a takeover runs no hook.
local skynet = require "skynet"
local gauges = require "skyloom.internal.kit.gauges"
local groups = require "skyloom.internal.gateway.groups"
local links = require "skyloom.internal.gateway.room_links"
local logins = require "skyloom.internal.gateway.logins"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"
local router = require "skyloom.internal.gateway.router"
local secrets = require "skyloom.internal.gateway.secrets"
local accounts = require "skyloom.internal.gateway.accounts"
local agents = require "skyloom.internal.gateway.agents"
local time = require "skyloom.internal.kit.time"

local SESSION_BYTES = 12
-- So many are sent away at a time, lest their logins swamp the other nodes.
local SHED_AT_ONCE = 100

local presence = {}

local grace = 30
---@type table<integer, string> by player, the digest of the token with which its login was made or last resumed
local digests = {}
---@type table<string, integer> the same, the other way round
local holders = {}
local logged_in = 0
---@class skyloom.LoginAttempt
---@field number integer its place in the order of arrival
---@field session? string the login that it has failed to resume
---@field id? integer the id of that `sys.resume`
---@field [integer] true the players barred since it began

---@type table<integer, skyloom.LoginAttempt> by request, those under way
local attempts = {}
local last_number = 0
---@type table<integer, skyloom.LoginAttempt> by player, the one that made its login
local winners = {}
---@type table<integer, true> the players whose grace time is being counted
local missed = {}

---@param seconds number
function presence.set_grace(seconds)
	grace = seconds
end

---@param player integer
---@param token? string
local function note_token(player, token)
	local old, new = digests[player], token and secrets.digest(token)
	if old then holders[old] = nil end
	if new then holders[new] = player else winners[player] = nil end
	digests[player] = new
	logged_in = logged_in + (new and 1 or 0) - (old and 1 or 0)
	gauges.players(logged_in)
end

---@param most integer
---@return integer[] players some of those who are logged in
function presence.some(most)
	local players = {}
	for player in pairs(digests) do
		if #players == most then break end
		players[#players + 1] = player
	end
	return players
end

---@param token string
---@return skyloom.Pass? pass if a login has that token
function presence.recall(token)
	local player = holders[secrets.digest(token)]
	return player and { player = player, token = token }
end

---@param player integer one that is logged in
---@return string
function presence.digest_of(player)
	return digests[player]
end

---Runs `log_in(request, ...)`, which may call `enter` and `resume`.
---@param request integer
---@param log_in function
function presence.attempt(request, log_in, ...)
	last_number = last_number + 1
	attempts[request] = { number = last_number }
	local ok, failure = pcall(log_in, request, ...)
	attempts[request] = nil
	if not ok then error(failure, 0) end
end

---For when the database has stopped letting a player in. It ends the player's login, and fails those under way, which
---may have asked the database before the change.
---@param player integer
---@param notice table the data of `sys.kicked`
---@param spared? string the digest of a token whose login goes on
function presence.bar(player, notice, spared)
	presence.bar_here(player, notice, spared)
	router.tell_all("bar", player, notice, spared)
end

---@param player integer
---@param notice table
---@param spared? string
function presence.bar_here(player, notice, spared)
	for _, barred in pairs(attempts) do
		barred[player] = true
	end
	if digests[player] ~= spared then presence.evict(player, notice) end
end

---@param player integer
---@return integer? agent nil if the player could not be loaded
local function hold(player)
	local agent = router.fetch(player) and agents.of(player)
	if not agent then return nil end
	local answered, held = pcall(skynet.call, agent, "lua", "hold", player)
	return answered and held and agent or nil
end

---Whether both have tried to resume one login, and their client sent `attempt` first.
---@param attempt skyloom.LoginAttempt
---@param winner skyloom.LoginAttempt
---@return boolean?
local function is_overtaken(attempt, winner)
	return attempt.session == winner.session and attempt.id and winner.id and attempt.id < winner.id
end

local function refuse_late_resume()
	refusal.raise("stale_request", "a later sys.resume has taken this login")
end

---Makes a new login, and answers the request.
---@param request integer
---@param pass skyloom.Pass
---@param registered? boolean the request has taken a name, so it is too late to say that nothing ran
function presence.enter(request, pass, registered)
	local player, attempt = pass.player, attempts[request]
	local agent = hold(player)
	if not agent and registered then return refusal.raise("unconfirmed", "the account is made: log in to it later") end
	if not agent then return refusal.raise("unavailable", "the player cannot be loaded now") end
	if attempt[player] or not logins.is_connected(request) then
		skynet.send(agent, "lua", "release", player)
		return refusal.raise("unavailable", "the account has changed meanwhile")
	end

	local winner = winners[player]
	if winner and is_overtaken(attempt, winner) and logins.address_of(player) then
		skynet.send(agent, "lua", "release", player)
		return refuse_late_resume()
	end

	pass.session = secrets.random_hex(SESSION_BYTES)
	-- A client that tires of a slow login starts another. The one that was asked for last stays, whichever ends first.
	if winner and attempt.number < winner.number then
		skynet.send(agent, "lua", "release", player)
		logins.admit_and_kick(request, pass)
		return requests.close(request)
	end
	winners[player] = attempt
	note_token(player, pass.token)
	if logins.admit(request, player, agent, pass.session, pass) then skynet.send(agent, "lua", "release", player) end
	skynet.send(agent, "lua", "arrive", player)
	-- The connection is read again from here, so its requests reach the agent behind "arrive".
	requests.close(request)
end

---Moves the login `session` to the request's connection, and answers the request, if nothing that it missed is lost.
---@param request integer
---@param pass skyloom.Pass
---@param session string
---@param seq integer
---@return boolean resumed
function presence.resume(request, pass, session, seq)
	pass.session, pass.replayed = session, true
	local attempt = attempts[request]
	attempt.session, attempt.id = session, logins.request_id(request)
	local outcome = not attempt[pass.player] and logins.resume(request, pass.player, session, seq, pass)
	if outcome == "overtaken" then refuse_late_resume() end
	if outcome ~= "resumed" then return false end
	note_token(pass.player, pass.token)
	requests.close(request)
	return true
end

---@param request integer
---@param player integer
function presence.log_out(request, player)
	local agent = logins.agent_of(player)
	-- The requests that came first still have a login to push to.
	if agent then skynet.call(agent, "lua", "catch_up", player) end
	if not agent or not logins.log_out(request) then return refusal.raise("not_logged_in", "the login has ended") end
	local digest = digests[player]
	note_token(player, nil)
	local saved, still_saving = skynet.call(agent, "lua", "log_out", player)
	local retired = accounts.retire(digest)
	if not (saved or still_saving) then refusal.raise("internal", "the player could not be saved") end
	if not (saved and retired) then refusal.raise("unconfirmed", "the database has not confirmed the logout") end
	requests.reply(request, {})
end

---Ends a player's login, if it has one, and closes its connection.
---@param player integer
---@param notice? table the data of a `sys.kicked` that goes first. With one, the requests that wait do not run.
function presence.evict(player, notice)
	local agent = logins.agent_of(player)
	if not agent then return end
	logins.evict(player, notice)
	note_token(player, nil)
	skynet.send(agent, "lua", notice and "expel" or "release", player)
end

---@param agent? integer only the players of this one
function presence.evict_all(agent)
	if agent then router.release_all(agent) end
	for player in pairs(digests) do
		if not agent or logins.agent_of(player) == agent then
			presence.evict(player)
			groups.leave_all(player) -- an agent that has ended cannot see to it
		end
	end
end

---Has the player's room, if it is in one, keep its seat until it has logged in on that node.
---@param player integer
---@param destination? string nil for any
function presence.keep_seat(player, destination)
	local room = links.room_of(player)
	if not room then return end
	links.leave(player, room)
	skynet.send(room, "lua", "roam", player, destination)
end

---@type table<integer, true> the players that are about to be sent away
local parting = {}

---@param player integer
---@return boolean
local function plays_here(player)
	local room = links.room_of(player)
	return room ~= nil and not router.is_remote(room)
end

---@param player integer
local function send_away(player)
	pcall(skynet.call, logins.agent_of(player), "lua", "catch_up", player)
	parting[player] = nil
	if plays_here(player) then return end
	presence.keep_seat(player)
	presence.evict(player)
end

---Ends some of the logins in no room of this node, behind the requests that they have made. Their clients reconnect.
---@return integer logins how many there still are
function presence.shed()
	local count, chosen = 0, 0
	for player in pairs(digests) do
		count = count + 1
		if chosen < SHED_AT_ONCE and not parting[player] and not plays_here(player) then
			parting[player], chosen = true, chosen + 1
			skynet.fork(send_away, player)
		end
	end
	return count
end

---A login has lost its connection. However often that happens, a player has one timer.
---@param player integer
function presence.dropped(player)
	if missed[player] then return end
	missed[player] = true
	local absence = logins.absence(player)
	while absence and absence < grace do
		time.sleep(grace - absence)
		absence = logins.absence(player)
	end
	missed[player] = nil
	if absence then presence.evict(player) end
end

return presence
