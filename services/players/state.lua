-- Brings a stored state up to date with the game's upgrades and defaults.
local logger = require "skyloom.internal.api.logger"
local values = require "skyloom.internal.wire.values"

local states = {}

---@alias skyloom.Upgrade fun(state: table): table?

---Raises, with the path, at a value that cannot be stored.
---@param state any
---@return string
function states.encode(state)
	if type(state) ~= "table" then error(("the state is a %s, not a table"):format(type(state)), 0) end
	return values.encode_state(state)
end

---@param record skyloom.Record
---@return table<any, true> keys of the defaults that the state has been given
local function given_defaults(record) return record.defaults and values.decode(record.defaults) or {} end

---@param record skyloom.Record
---@param game skyloom.AgentOptions
---@return boolean
function states.is_outdated(record, game)
	if record.version < #(game.upgrades or "") then return true end
	local given = given_defaults(record)
	for key in pairs(game.state or {}) do
		if not given[key] then return true end
	end
	return false
end

---A field that an upgrade drops has not been used up by the player, so it gets its default again.
---@param state table
---@param version integer
---@param upgrades skyloom.Upgrade[]
---@param given table<any, true>
---@return table state
local function upgrade(state, version, upgrades, given)
	for key in next, state do given[key] = nil end
	for number = version + 1, #upgrades do
		local done, result = xpcall(upgrades[number], logger.traceback, state)
		if not done then error(("upgrade %d failed: %s"):format(number, result), 0) end
		-- Through its bytes, since the next upgrade must not write to a module's table that this one has put in.
		state = values.decode(states.encode(result or state))
	end
	return state
end

---Returns a state of its own that has had every upgrade, and each default once. If an upgrade fails, it raises.
---@param record skyloom.Record its `version` and `defaults` are those of `bytes`
---@param bytes? string nil for a new player
---@param game skyloom.AgentOptions
---@return table state
---@return integer version
---@return string defaults
function states.update(record, bytes, game)
	local upgrades, given = game.upgrades or {}, given_defaults(record)
	local state = {}
	if bytes then state = values.decode(bytes) end
	if type(state) ~= "table" then error("the stored value is damaged", 0) end
	if bytes and record.version < #upgrades then state = upgrade(state, record.version, upgrades, given) end
	for key, value in pairs(game.state or {}) do
		if not given[key] and state[key] == nil then state[key] = values.decode(values.encode("state", value)) end
		given[key] = true
	end
	return state, #upgrades, values.encode("defaults", given)
end

return states
