-- Makes a guest who is only in the database, as if it had played before and logged out.
local runner = require "skyloom.internal.testing.test.runner"
local secrets = require "skyloom.internal.gateway.secrets"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"

local TOKEN_BYTES = 32

---@param operation string
---@return any
local function store(operation, ...)
	local ok, result = storage.try(operation, ...)
	if not ok then error("test.client cannot store the player: " .. result, 0) end
	return result
end

---@param state table
---@param upgrades? integer how many of the game's the state has had; all by default
---@return string token
return function(state, upgrades)
	local most = runner.upgrades()
	upgrades = upgrades or most
	if math.type(upgrades) ~= "integer" or upgrades < 0 or upgrades > most then
		error(('test.client: "upgrades" must be from 0 to %d, which the game has, not %s'):format(most, upgrades), 0)
	end
	local bytes, token = values.encode("state", state), secrets.random_hex(TOKEN_BYTES)
	local id = store("add_guest", secrets.digest(token))
	store("execute", "UPDATE skyloom_players SET state = ?, state_version = ? WHERE id = ?", bytes, upgrades, id)
	return token
end
