-- Begins and ends sessions, each of which is a native `Login`. A session holds a reference that keeps its player loaded
-- in the agent. A second login takes its reference before the first releases its own, so no hook runs between them.
local skynet = require "skynet"
local accounts = require "skyloom.internal.gateway.accounts"
local agents = require "skyloom.internal.gateway.agents"
local gauges = require "skyloom.internal.kit.gauges"
local groups = require "skyloom.internal.gateway.groups"
local logins = require "skyloom.internal.gateway.logins"
local refusal = require "skyloom.internal.kit.refusal"
local requests = require "skyloom.internal.gateway.requests"
local room_links = require "skyloom.internal.gateway.room_links"
local router = require "skyloom.internal.gateway.router"
local secrets = require "skyloom.internal.gateway.secrets"
local time = require "skyloom.internal.kit.time"

local SESSION_BYTES = 12
-- A drain ends this many logins at a time, so that the clients do not swamp the other nodes.
local DRAIN_BATCH = 100

local presence = { grace = 30 }

---@type table<integer, string> by player, the digest of the token with which its login was made or last resumed
local digests = {}
---@type table<string, integer> the reverse of `digests`
local by_digest = {}
local logged_in = 0
---@class skyloom.LoginAttempt
---@field number integer its place in the order of arrival
---@field session? string the login that it has failed to resume
---@field id? integer the id of that `sys.resume`
---@field [integer] true the players invalidated since it began

---@type table<integer, skyloom.LoginAttempt> by request, those under way
local attempts = {}
local last_number = 0
---@type table<integer, skyloom.LoginAttempt> by player, the attempt that created its session
local current_attempts = {}
---@type table<integer, true> the players whose grace period is running
local in_grace = {}

---@param player integer
---@param token? string
local function set_token(player, token)
	local old, new = digests[player], token and secrets.digest(token)
	if old then by_digest[old] = nil end
	if new then by_digest[new] = player else current_attempts[player] = nil end
	digests[player] = new
	logged_in = logged_in + (new and 1 or 0) - (old and 1 or 0)
	gauges.players(logged_in)
end

---@param max? integer
---@return integer[] players who are logged in
function presence.list(max)
	local players = {}
	for player in pairs(digests) do
		if #players == max then break end
		players[#players + 1] = player
	end
	return players
end

---@param token string
---@return skyloom.LoginResult? result if a login has that token
function presence.find_by_token(token)
	local player = by_digest[secrets.digest(token)]
	return player and { player = player, token = token }
end

---@param player integer one that is logged in
---@return string
function presence.digest_of(player)
	return digests[player]
end

---Runs `handler(request, ...)`, which may call `log_in` and `resume`.
---@param request integer
---@param handler function
function presence.attempt(request, handler, ...)
	last_number = last_number + 1
	attempts[request] = { number = last_number }
	local ok, failure = pcall(handler, request, ...)
	attempts[request] = nil
	if not ok then error(failure, 0) end
end

---Call it after a ban or a revocation is stored. On every node, it ends the player's login and fails those under way,
---which may have read the database before the change.
---@param player integer
---@param notice table the data of `sys.kicked`
---@param except? string the digest of a token whose login continues
function presence.invalidate(player, notice, except)
	presence.invalidate_here(player, notice, except)
	router.tell_all("invalidate", player, notice, except)
end

---@param player integer
---@param notice table
---@param except? string
function presence.invalidate_here(player, notice, except)
	for _, attempt in pairs(attempts) do
		attempt[player] = true
	end
	if digests[player] ~= except then presence.evict(player, notice) end
end

---@param player integer
---@return integer? agent nil if the player could not be loaded
local function hold(player)
	local agent = router.unload_elsewhere(player) and agents.of(player)
	if not agent then return nil end
	local answered, held = pcall(skynet.call, agent, "lua", "hold", player)
	return answered and held and agent or nil
end

---Whether both tried to resume the same login, and the client sent `attempt` first.
---@param attempt skyloom.LoginAttempt
---@param current skyloom.LoginAttempt
---@return boolean?
local function is_overtaken(attempt, current)
	return attempt.session == current.session and attempt.id and current.id and attempt.id < current.id
end

local function refuse_late_resume()
	refusal.raise("stale_request", "a later sys.resume has taken this login")
end

---Makes a new login, and answers the request.
---@param request integer
---@param result skyloom.LoginResult
---@param registered? boolean the request has taken a name, so it is too late to say that nothing ran
function presence.log_in(request, result, registered)
	local player, attempt = result.player, attempts[request]
	local agent = hold(player)
	if not agent and registered then return refusal.raise("unconfirmed", "the account is made: log in to it later") end
	if not agent then return refusal.raise("unavailable", "the player cannot be loaded now") end
	if attempt[player] or not logins.is_connected(request) then
		skynet.send(agent, "lua", "release", player)
		return refusal.raise("unavailable", "the account has changed meanwhile")
	end

	local current = current_attempts[player]
	if current and is_overtaken(attempt, current) and logins.address_of(player) then
		skynet.send(agent, "lua", "release", player)
		return refuse_late_resume()
	end

	result.session = secrets.random_hex(SESSION_BYTES)
	-- A client may give up on a slow login and start another. The later request wins, whichever finishes first.
	if current and attempt.number < current.number then
		skynet.send(agent, "lua", "release", player)
		logins.admit_and_kick(request, result)
		return requests.close(request)
	end
	current_attempts[player] = attempt
	set_token(player, result.token)
	if logins.admit(request, player, agent, result.session, result) then skynet.send(agent, "lua", "release", player) end
	skynet.send(agent, "lua", "log_in", player)
	-- This unpauses the connection, so its requests reach the agent after "log_in".
	requests.close(request)
end

---@param player integer one that is logged in
---@param is_connected boolean
local function tell_agent_of_connection(player, is_connected)
	skynet.send(assert(logins.agent_of(player)), "lua", "set_connected", player, is_connected)
end

---Moves the login `session` to the request's connection and replies, if every push that it missed is still kept.
---@param request integer
---@param result skyloom.LoginResult
---@param session string
---@param seq integer
---@return boolean resumed
function presence.resume(request, result, session, seq)
	result.session, result.replayed = session, true
	local attempt = attempts[request]
	attempt.session, attempt.id = session, logins.request_id(request)
	local outcome = not attempt[result.player] and logins.resume(request, result.player, session, seq, result)
	if outcome == "overtaken" then refuse_late_resume() end
	if outcome ~= "resumed" then return false end
	set_token(result.player, result.token)
	tell_agent_of_connection(result.player, true)
	requests.close(request)
	return true
end

---@param request integer
---@param player integer
function presence.log_out(request, player)
	local agent = logins.agent_of(player)
	-- Let earlier requests finish while they still have a login to push to.
	if agent then skynet.call(agent, "lua", "catch_up", player) end
	if not agent or not logins.log_out(request) then return refusal.raise("not_logged_in", "the login has ended") end
	local digest = digests[player]
	set_token(player, nil)
	local saved, still_saving = skynet.call(agent, "lua", "log_out", player)
	local retired = accounts.retire_token(digest)
	if not (saved or still_saving) then refusal.raise("internal", "the player could not be saved") end
	if not (saved and retired) then refusal.raise("unconfirmed", "the database has not confirmed the logout") end
	requests.reply(request, {})
end

---Ends a player's login, if it has one, and closes its connection.
---@param player integer
---@param notice? table the data of a `sys.kicked` to send first. With one, waiting requests do not run.
function presence.evict(player, notice)
	local agent = logins.agent_of(player)
	if not agent then return end
	logins.evict(player, notice)
	set_token(player, nil)
	skynet.send(agent, "lua", notice and "kick" or "release", player)
end

---@param agent? integer only the players of this one
function presence.evict_all(agent)
	if agent then router.release_all(agent) end
	for player in pairs(digests) do
		if not agent or logins.agent_of(player) == agent then
			presence.evict(player)
			groups.leave_all(player) -- an agent that has ended cannot do it
		end
	end
end

---Asks the player's room, if any, to keep its seat until it has logged in on `destination`.
---@param player integer
---@param destination? string nil for any
function presence.keep_seat(player, destination)
	local room = room_links.room_of(player)
	if not room then return end
	room_links.leave(player, room)
	skynet.send(room, "lua", "hand_over", player, destination)
end

---@type table<integer, true> the players whose logins a drain is about to end
local draining = {}

---@param player integer
---@return boolean
local function in_local_room(player)
	local room = room_links.room_of(player)
	return room ~= nil and not router.is_remote(room)
end

---@param player integer
local function drain_one(player)
	pcall(skynet.call, logins.agent_of(player), "lua", "catch_up", player)
	draining[player] = nil
	if in_local_room(player) then return end
	presence.keep_seat(player)
	presence.evict(player)
end

---Ends some logins that are in no room of this node, after their waiting requests. Their clients reconnect.
---@return integer logins how many there still are
function presence.drain()
	local count, chosen = 0, 0
	for player in pairs(digests) do
		count = count + 1
		if chosen < DRAIN_BATCH and not draining[player] and not in_local_room(player) then
			draining[player], chosen = true, chosen + 1
			skynet.fork(drain_one, player)
		end
	end
	return count
end

---A login has lost its connection. However often that happens, a player has one timer.
---@param player integer
function presence.dropped(player)
	if logins.offline_for(player) then tell_agent_of_connection(player, false) end
	if in_grace[player] then return end
	in_grace[player] = true
	local offline = logins.offline_for(player)
	while offline and offline < presence.grace do
		time.sleep(presence.grace - offline)
		offline = logins.offline_for(player)
	end
	in_grace[player] = nil
	if offline then presence.evict(player) end
end

return presence
