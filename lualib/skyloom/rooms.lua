-- Opens rooms, finds them, and puts players into them. Any service may call these, and all but `refuse` wait.
local skynet = require "skynet"
local call_room = require "skyloom.internal.rooms.call_room"
local check_options = require "skyloom.internal.kit.options"
local expect = require "skyloom.internal.kit.expect"
local outcome = require "skyloom.internal.kit.outcome"
local plug_in = require "skyloom.internal.kit.plug_in"
local refusal = require "skyloom.internal.kit.refusal"
local settings = require "skyloom.internal.rooms.settings"
local units = require "skyloom.internal.kit.units"
local values = require "skyloom.internal.wire.values"

local rooms = {}

---@class skyloom.RoomInfo
---@field id string
---@field code string six characters, for people to pass on
---@field kind string
---@field count integer how many players it has
---@field capacity integer
---@field tags table without hidden fields
---@field locked boolean

---@class skyloom.RoomOptions
---@field data? any what `on_create` gets
---@field tags? table
---@field capacity? integer in place of the file's
---@field hidden? boolean lists leave it out, so only its code or id leads there
---@field reserved? integer[] the only players who may join. It is hidden, and by default has a seat for each.

---@class skyloom.RoomFilter
---@field kind? string
---@field tags? table<string, string|number|boolean> the room's tags must equal these
---@field free? integer the least number of free seats; a locked room has none
---@field limit? integer 100 by default

---@class skyloom.RoomStats
---@field players integer
---@field entities integer
---@field ticks integer how many have run
---@field overruns integer how often the room fell a whole tick behind
---@field skipped integer the ticks that it could not make up for
---@field worst_late number in seconds
---@field frames integer
---@field bytes integer of those frames
---@field held_back integer frames that a slow or absent client could not take
---@field partial integer frames that left entities waiting for the budget

local OPTIONS = {
	data = "table or string or number or boolean",
	tags = "table",
	capacity = "number",
	hidden = "boolean",
	reserved = "table",
}
local FILTER = { kind = "string", tags = "table", free = "number", limit = "number" }
local DEFAULT_LIST_LENGTH = 100
local IS_TAG = { string = true, number = true, boolean = true }

---@param command string
---@return any
local function ask_here(command, ...)
	return outcome.decode(skynet.call(skynet.uniqueservice "skyloom.rooms", "lua", "run", command, ...))
end

---@type table<string, function> create, of, find, list and address, which in a cluster cover every node's rooms
local all = plug_in("room_directory", setmetatable({}, {
	__index = function(_, command) return function(...) return ask_here(command, ...) end end,
}))

---@param room string
---@return any
local function ask_room(room, ...) return outcome.decode(call_room(all.address(room), ...)) end

---What the directory needs to know to avoid waiting for a hook that is waiting for the caller.
---@class skyloom.internal.RoomCaller
---@field address integer
---@field serving? integer the service whose call it is handling
---@field in_transaction? boolean

---@return skyloom.internal.RoomCaller
local function this_caller()
	local session, source = skynet.context()
	local storage = package.loaded["skyloom.internal.db.storage"]
	local serving = session ~= 0 and source or nil
	return { address = skynet.self(), serving = serving, in_transaction = storage and storage.in_transaction() }
end

---@param kind any
---@return any
local function is_kind(kind)
	return type(kind) == "string" and kind:find "^[^%s%c]+$" and utf8.len(kind)
end

---No room's tag can equal any other value, so `join_any` would open a room at each call.
---@param caller string
---@param tags? table
local function check_wanted_tags(caller, tags)
	for name, value in pairs(tags or {}) do
		if not IS_TAG[type(value)] or value ~= value then
			error(('%s: the tag "%s" must be a string, a number or a boolean, not %s'):format(caller, name, value), 3)
		end
	end
end

---Opens a room, and returns once its `on_create` has.
---@param kind string the module that holds its settings and hooks
---@param options? skyloom.RoomOptions
---@return skyloom.RoomInfo
function rooms.create(kind, options)
	options = options or {}
	expect(is_kind(kind), 'rooms.create takes the name of a room\'s module first, such as "arena"')
	check_options("rooms.create", options, OPTIONS)
	settings.check_capacity("rooms.create", options.capacity)
	local reserved = options.reserved
	expect(not reserved or #reserved > 0, 'rooms.create: "reserved" must be a list of one or more players\' ids')
	for _, player in pairs(reserved or {}) do
		expect(math.type(player) == "integer", 'rooms.create: "reserved" must hold players\' ids, which are integers')
	end
	return units.act(all.create, kind, values.encode("options", options))
end

---Seats a player, and returns once it has left the room that it was in. Joining that same room changes nothing.
---@param player integer
---@param room string an id or a code
---@param data? any what `on_join` gets
---@return skyloom.RoomInfo
function rooms.join(player, room, data)
	expect(math.type(player) == "integer", "rooms.join takes a player's id first")
	expect(type(room) == "string", "rooms.join takes a room's id or code second")
	return units.act(ask_here, "join", this_caller(), player, room, values.encode("data", data))
end

---Seats a player in the fullest listed room of that kind that has a seat and those tags, or in a new one. A player
---who is in a room of that kind with those tags stays there.
---@param player integer
---@param kind string
---@param data? any what `on_join` gets
---@param tags? table<string, string|number|boolean>
---@return skyloom.RoomInfo
function rooms.join_any(player, kind, data, tags)
	expect(math.type(player) == "integer", "rooms.join_any takes a player's id first")
	expect(is_kind(kind), 'rooms.join_any takes the name of a room\'s module second, such as "arena"')
	expect(tags == nil or type(tags) == "table", "rooms.join_any takes a table of tags fourth")
	check_wanted_tags("rooms.join_any", tags)
	return units.act(ask_here, "join_any", this_caller(), player, kind, values.encode("data", data), tags)
end

---Takes a player out of its room, ends its joins that are in progress, and returns once its `on_leave` has.
---@param player integer
---@return boolean was_in_a_room or on its way into one
function rooms.leave(player)
	expect(math.type(player) == "integer", "rooms.leave takes a player's id")
	return units.act(ask_here, "leave", this_caller(), player)
end

---@param player integer
---@return skyloom.RoomInfo? room the one that the player is in
function rooms.of(player)
	expect(math.type(player) == "integer", "rooms.of takes a player's id")
	return units.look_up(all.of, player)
end

---@param room string an id or a code
---@return skyloom.RoomInfo?
function rooms.find(room)
	expect(type(room) == "string", "rooms.find takes a room's id or code")
	return units.look_up(all.find, room)
end

---The open rooms that are not hidden, with the fullest first.
---@param filter? skyloom.RoomFilter
---@return skyloom.RoomInfo[]
function rooms.list(filter)
	filter = filter or {}
	check_options("rooms.list", filter, FILTER)
	check_wanted_tags("rooms.list", filter.tags)
	return units.look_up(all.list, filter, math.max(filter.limit or DEFAULT_LIST_LENGTH, 0))
end

---Runs `calls[name](room, data)` of the room's file, and returns its result.
---@param room string an id or a code
---@param name string
---@param data? any
---@return any
function rooms.call(room, name, data)
	expect(type(room) == "string", "rooms.call takes a room's id or code first")
	expect(type(name) == "string", "rooms.call takes the name of a call second")
	local encoded = values.encode("data", data)
	return units.act(ask_room, room, "call", name, encoded)
end

---@param room string an id or a code
---@return skyloom.RoomStats
function rooms.stats(room)
	expect(type(room) == "string", "rooms.stats takes a room's id or code")
	return units.look_up(ask_room, room, "stats")
end

---Closes a room, and returns once its `on_close` and its players' `on_leave` have.
---@param room string an id or a code
---@param reason? string passed to `on_close` and the clients
---@return boolean was_open
function rooms.close(room, reason)
	expect(type(room) == "string", "rooms.close takes a room's id or code first")
	expect(reason == nil or type(reason) == "string" and utf8.len(reason), "rooms.close: the reason must be UTF-8 text")
	return units.act(ask_here, "close", this_caller(), room, reason or "closed")
end

---Ends an input, a call, `on_create` or `on_join` with this error, as `agent.refuse` ends a command.
---@type fun(code: string, message?: string)
rooms.refuse = refusal.raise

return rooms
