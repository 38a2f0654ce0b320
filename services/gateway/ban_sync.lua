-- Finds the bans and revocations that other nodes have made, and whose notices may not have come here.
local skynet = require "skynet"
local storage = require "skyloom.internal.db.storage"
local presence = require "skyloom.internal.gateway.presence"
local time = require "skyloom.internal.kit.time"

local PLAYERS_AT_ONCE = 1000
local PAUSE_AFTER_FAILURE = 1
local STANDING = [[SELECT id, digest, CASE WHEN banned_until > ? THEN ban_reason END AS ban
	FROM skyloom_players LEFT JOIN skyloom_tokens ON player = id
	WHERE id = ANY (CAST(string_to_array(?, ',') AS BIGINT[]))]]

local is_due, is_looking = false, false

---@param players integer[]
---@return boolean answered
local function look_up(players)
	local unconfirmed, bans = {}, {}
	for _, player in ipairs(players) do unconfirmed[player] = presence.digest_of(player) end
	local ok, rows = storage.try("query", STANDING, math.floor(skynet.time() * 1000), table.concat(players, ","))
	if not ok then return false end
	for _, row in ipairs(rows) do
		bans[row.id] = row.ban
		if row.digest == unconfirmed[row.id] then unconfirmed[row.id] = nil end
	end
	for player, reason in pairs(bans) do presence.bar_here(player, { reason = "banned", message = reason }) end
	for player, digest in pairs(unconfirmed) do
		if presence.digest_of(player) == digest then presence.evict(player, { reason = "revoked" }) end
	end
	return true
end

---Ends the logins that the database no longer allows. It keeps trying while the database is away.
return function()
	is_due = true
	if is_looking then return end
	is_looking = true
	while is_due do
		is_due = false
		local players = presence.some(math.maxinteger)
		for first = 1, #players, PLAYERS_AT_ONCE do
			local some = table.move(players, first, math.min(first + PLAYERS_AT_ONCE - 1, #players), 1, {})
			while not look_up(some) do time.sleep(PAUSE_AFTER_FAILURE) end
		end
	end
	is_looking = false
end
