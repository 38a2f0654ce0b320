-- Makes matches of waiting players, and opens a room for each. Any service may call these.
--!reload run mode
local check_options = require "skyloom.internal.kit.options"
local expect = require "skyloom.internal.kit.expect"
local outcome = require "skyloom.internal.kit.outcome"
local singleton = require "skyloom.internal.kit.singleton"
local units = require "skyloom.internal.kit.units"
local values = require "skyloom.internal.wire.values"

local MAX_NAME, MAX_PLAYERS, MAX_DATA = 128, 256, 4096

local call = singleton.caller("skyloom.matchmaking", "matchmaking", { enqueue = true, cancel = true })

local matchmaking = {}

---@class skyloom.ModeOptions
---@field room string the kind of room that a match plays in
---@field teams? integer 2 by default
---@field team_size? integer 1 by default
---@field window? number how far apart the ratings in a new ticket's match may be; 100 by default
---@field widen? number what each second of waiting adds to that; 10 by default
---@field max_window? number where the widening ends; unlimited by default
---@field timeout? number the seconds after which a ticket gives up; 60 by default
---@field min_players? integer at the time-out, a match of this many will do

---@alias skyloom.internal.ModeRules skyloom.ModeOptions with every default filled in

---@class skyloom.TicketOptions
---@field players integer[] the party, which stays on one team
---@field rating? number 0 by default
---@field data? any for the room

---@class skyloom.Ticket
---@field id string
---@field mode string
---@field players integer[]
---@field rating number
---@field data? any
---@field waited number seconds
---@field team? integer once it has a match

---@class skyloom.Mode
---@field name string
---@field package rules skyloom.internal.ModeRules
local Mode = {}
local meta = { __index = Mode }

local DEFAULTS = { teams = 2, team_size = 1, window = 100, widen = 10, max_window = math.huge, timeout = 60 }
local OPTIONS = { room = "string", min_players = "number" }
for name in pairs(DEFAULTS) do OPTIONS[name] = "number" end
local TICKET_OPTIONS = { players = "table", rating = "number", data = "table or string or number or boolean" }

---@param command string
---@return any
local function ask(command, ...)
	return outcome.decode(call(command, ...))
end

---Puts a party in the queue. Its clients get the push `sys.ticket` when the ticket ends.
---@param options skyloom.TicketOptions
---@return skyloom.Ticket
function Mode:enqueue(options)
	expect(getmetatable(self) == meta, "call it with a colon, as mode:enqueue { ... }")
	check_options("mode:enqueue", options, TICKET_OPTIONS)
	local players, rating, most, seen = options.players or {}, options.rating or 0, self.rules.team_size, {}
	expect(#players >= 1 and #players <= most, 'a party in "%s" has 1 to %d players, not %d', self.name, most, #players)
	for index = 1, #players do
		local player = players[index]
		expect(math.type(player) == "integer", '"players" holds ids, which are integers, not %s', player)
		expect(not seen[player], "player %d is in the party twice", player)
		seen[player] = true
	end
	expect(-2 ^ 53 < rating and rating < 2 ^ 53, "a rating lies within ±2^53, not %s", rating)
	local data = values.encode("data", options.data)
	expect(#data <= MAX_DATA, "a ticket's data is at most %d bytes, not %d", MAX_DATA, #data)
	return units.act(ask, "enqueue", self.name, self.rules, table.move(players, 1, #players, 1, {}), rating, data)
end

---@return integer tickets how many wait for this mode
function Mode:waiting() return units.look_up(ask, "waiting", self.name) end

---Names a mode and its rules. It never yields, so it can be called at the top of a module that services share.
---@param name string
---@param options skyloom.ModeOptions
---@return skyloom.Mode
function matchmaking.mode(name, options)
	local is_name = type(name) == "string" and #name <= MAX_NAME and name:find "^%C+$" and utf8.len(name)
	expect(is_name, "a mode's name is text of 1 to %d bytes, not %s", MAX_NAME, name)
	check_options("matchmaking.mode", options, OPTIONS)
	expect(options.room, 'matchmaking.mode needs "room", the kind of room that a match plays in')
	local rules = { room = options.room }
	for key, default in pairs(DEFAULTS) do
		rules[key] = options[key] or default
		expect(rules[key] >= 0, '"%s" must be 0 or more, not %s', key, rules[key])
	end
	expect(rules.widen < math.huge, '"widen" must be finite')
	for _, key in ipairs { "teams", "team_size" } do
		local count = rules[key]
		expect(math.type(count) == "integer" and count >= 1 and count <= MAX_PLAYERS, '"%s" is a count, not %s', key, count)
	end
	local full = rules.teams * rules.team_size
	expect(full <= MAX_PLAYERS, "a match has at most %d players, not %d", MAX_PLAYERS, full)
	local least = options.min_players or full
	expect(math.type(least) == "integer" and least >= 1 and least <= full, '"min_players" is 1 to %d, not %s', full, least)
	rules.min_players = least
	return setmetatable({ name = name, rules = rules }, meta)
end

---Ends the ticket that a player is on, for its whole party.
---@param player integer
---@return boolean cancelled false if there is none, or its match is being seated
function matchmaking.cancel(player)
	expect(math.type(player) == "integer", "matchmaking.cancel takes a player's id, not %s", player)
	return units.act(ask, "cancel", player)
end

---@param player integer
---@return skyloom.Ticket? ticket the one that the player is on
function matchmaking.of(player)
	expect(math.type(player) == "integer", "matchmaking.of takes a player's id, not %s", player)
	return units.look_up(ask, "of", player)
end

return matchmaking
