-- Reads from the database the bans and revocations of other nodes, whose notices may have been lost.
local skynet = require "skynet"
local presence = require "skyloom.internal.gateway.presence"
local storage = require "skyloom.internal.db.storage"
local time = require "skyloom.internal.kit.time"

local BATCH_SIZE = 1000
local RETRY_DELAY = 1
local STATUS_QUERY = [[SELECT id, digest, CASE WHEN banned_until > ? THEN ban_reason END AS ban
	FROM skyloom_players LEFT JOIN skyloom_tokens ON player = id
	WHERE id = ANY (CAST(string_to_array(?, ',') AS BIGINT[]))]]

local is_due, is_running = false, false

---@param players integer[]
---@return boolean answered
local function look_up(players)
	local unconfirmed, bans = {}, {}
	for _, player in ipairs(players) do unconfirmed[player] = presence.digest_of(player) end
	local ok, rows = storage.try("query", STATUS_QUERY, math.floor(skynet.time() * 1000), table.concat(players, ","))
	if not ok then return false end
	for _, row in ipairs(rows) do
		bans[row.id] = row.ban
		if row.digest == unconfirmed[row.id] then unconfirmed[row.id] = nil end
	end
	for player, reason in pairs(bans) do presence.invalidate_here(player, { reason = "banned", message = reason }) end
	for player, digest in pairs(unconfirmed) do
		if presence.digest_of(player) == digest then presence.evict(player, { reason = "revoked" }) end
	end
	return true
end

---Ends the logins that the database no longer allows. It keeps trying while the database is down.
return function()
	is_due = true
	if is_running then return end
	is_running = true
	while is_due do
		is_due = false
		local players = presence.list()
		for first = 1, #players, BATCH_SIZE do
			local batch = table.move(players, first, math.min(first + BATCH_SIZE - 1, #players), 1, {})
			while not look_up(batch) do time.sleep(RETRY_DELAY) end
		end
	end
	is_running = false
end
