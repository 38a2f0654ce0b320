-- The service skyloom.rooms: the directory, which opens rooms, lists them and sends players to them. A room's input and
-- state do not pass through it.
local skynet = require "skynet"
local call_room = require "skyloom.internal.rooms.call_room"
local config = require "skyloom.internal.api.config"
local groups = require "skyloom.internal.gateway.groups"
local room_links = require "skyloom.internal.gateway.room_links"
local log = require "skyloom.log"
local node = require "skyloom.internal.kit.node"
local outcome = require "skyloom.internal.kit.outcome"
local placing = require "skyloom.internal.rooms.placing"
local refusal = require "skyloom.internal.kit.refusal"
local service = require "skyloom.service"
local time = require "skyloom.internal.kit.time"
local values = require "skyloom.internal.wire.values"
local watch = require "skyloom.internal.kit.watch"
local catalog = require "skyloom.internal.rooms.catalog"
local directory = require "skyloom.internal.rooms.directory"
local moves = require "skyloom.internal.rooms.moves"

-- At shutdown, the players' last saves wait this long for rooms to close.
local CLOSING_SECONDS = 3

---@class skyloom.RoomPlan: skyloom.RoomOptions
---@field kind string
---@field id string
---@field code string
---@field close_if_unused? boolean

local room_limit = config.integer("room_limit", 10000, 1, 1000000000)

local stopping, draining = false, false

---A room that was killed has not removed its players, so that is done here.
---@param entry skyloom.RoomEntry
local function on_room_ended(entry)
	if entry.is_open then
		log.error("the room has crashed: its service has ended", { room = entry.id, kind = entry.kind })
	end
	catalog.remove(entry)
	for player in pairs(entry.members) do
		groups.leave(player, "skyloom.room " .. entry.id)
		room_links.leave(player, entry.address, { room = entry.id, reason = "crashed" })
	end
end

---@param kind string
---@param plan table
---@param code? string
---@return skyloom.RoomEntry
local function open(kind, plan, code)
	if stopping or draining then refusal.raise("unavailable", "the server is stopping") end
	if catalog.count >= room_limit then
		refusal.raise("unavailable", ("%d rooms are open already (the config key room_limit)"):format(room_limit))
	end
	local entry = catalog.add(kind, code)
	local started, address = pcall(skynet.newservice, "skyloom.room", kind)
	if not started or not address then
		catalog.remove(entry)
		error(('cannot start a service for the room "%s": %s'):format(kind, address), 0)
	end
	entry.address, catalog.by_address[address] = address, entry
	watch(address, function() on_room_ended(entry) end)

	entry.hidden, entry.close_if_unused = plan.hidden or plan.reserved ~= nil, plan.close_if_unused
	for _, player in ipairs(plan.reserved or {}) do
		entry.reserved = entry.reserved or {}
		entry.reserved[player] = true
	end
	plan.kind, plan.id, plan.code = kind, entry.id, entry.code
	entry.capacity = outcome.decode(call_room(address, "open", skynet.self(), values.encode("options", plan)))
	if entry.is_open == false then refusal.raise("no_such_room", "the room closed as it was created") end
	entry.is_open = true
	catalog.reindex(entry)
	if stopping then skynet.send(address, "lua", "close", "shutdown", "none") end
	return entry
end

---@param entry skyloom.RoomEntry
---@param reason string
local function close(entry, reason)
	catalog.close(entry)
	skynet.send(entry.address, "lua", "close", reason, "none")
end

---@param key string
---@return any never
local function refuse_absent(key)
	local entry = catalog.named(key)
	if entry and entry.is_open == nil then refusal.raise("no_such_room", "the room's on_create has not returned yet") end
	return refusal.raise("no_such_room", "no open room has that id or code")
end

---@param entry skyloom.RoomEntry
---@param player integer one whose join has ended, in success or not
local function stop_expecting(entry, player)
	catalog.expect(entry, player, nil)
	-- Otherwise a game that refuses every join would gain an empty room at each try.
	if entry.close_if_unused and entry.players + entry.expecting == 0 then close(entry, "empty") end
end

local api = directory.commands

function api.create(kind, options, code)
	return catalog.describe(open(kind, values.decode(options), code))
end

function api.admit(id, player, data, join)
	local entry = catalog.find(id) or refuse_absent(id)
	if entry.reserved and not entry.reserved[player] then
		refusal.raise("room_locked", "the room is reserved for others")
	end
	catalog.expect(entry, player, true)
	local ok, result = call_room(entry.address, "join", player, data, join)
	if ok then entry.close_if_unused = nil end
	stop_expecting(entry, player)
	outcome.decode(ok, result)
	return catalog.describe(entry)
end

function api.cancel_reservation(id, player)
	stop_expecting(catalog.find(id) or refuse_absent(id), player)
end

---@param id string of a room that is open or closing
---@param command string one of room/main.lua
function api.ask_room(id, command, ...)
	return outcome.decode(call_room((catalog.by_id[id] or refuse_absent(id)).address, command, ...))
end

function api.reclaim_seat(id, player, node_name)
	return api.ask_room(id, "reclaim", player, node_name) and api.find(id) or nil
end

---@param kind string
---@param player integer
---@param tags table
---@param tried table<string, true>
---@return skyloom.RoomChoice
local function choose(_, kind, player, tags, tried)
	local chosen = catalog.search({ kind = kind, tags = tags, free = 1 }, 1, tried)[1]
	local entry = chosen or open(kind, { tags = tags, close_if_unused = true })
	catalog.expect(entry, player, true)
	return { id = entry.id, is_new = not chosen }
end

function api.choose_room(...)
	if draining then refusal.raise("unavailable", "the server is stopping") end
	return placing.in_turn(choose, ...)
end

function api.find_matching(id, kind, tags)
	local entry = catalog.find(id)
	return entry and entry.kind == kind and catalog.has_tags(entry, tags) and catalog.describe(entry) or nil
end

function api.of(player)
	local entry = catalog.by_address[room_links.room_of(player)]
	return entry and catalog.describe(entry) or moves.reclaim_seat(player)
end

function api.find(key)
	local entry = catalog.find(key)
	return entry and catalog.describe(entry)
end

function api.list(filter, limit)
	local list = values.mark {}
	for index, entry in ipairs(catalog.search(filter, limit, {})) do
		list[index] = catalog.describe(entry)
	end
	return list
end

function api.address(key)
	return (catalog.find(key) or refuse_absent(key)).address
end

function api.close_here(key, reason, wait_for)
	local entry = catalog.named(key)
	if not entry or entry.is_open == nil then return false end
	local was_open = entry.is_open
	catalog.close(entry)
	call_room(entry.address, "close", reason, wait_for)
	return was_open
end

require "skyloom.internal.rooms.blocking_commands"
directory.add_commands(function() return stopping or draining end)

local command = { await_departures = moves.await_departures, expect_arrival = moves.expect_arrival }

---Stops opening rooms.
---@return integer seated how many players its rooms still have
function command.drain()
	draining = true
	return catalog.seated
end

function command.run(name, ...)
	return outcome.encoded(api[name], ...)
end

---For the dashboard: the fullest rooms, hidden ones too, and how many there are.
function command.overview(most)
	local rows = {}
	for _, entry in pairs(catalog.by_id) do
		rows[#rows + 1] = {
			code = entry.code, kind = entry.kind, players = entry.players, capacity = entry.capacity,
			address = entry.address, hidden = entry.hidden, locked = entry.locked, number = entry.number,
		}
	end
	table.sort(rows, function(one, other)
		if one.players ~= other.players then return one.players > other.players end
		return one.number < other.number
	end)
	return table.move(rows, 1, math.min(#rows, most), 1, {}), #rows
end

---@type table<string, fun(entry: skyloom.RoomEntry, ...: any)> what rooms tell the directory
local reports = { seat = catalog.seat, closing = catalog.close }

function reports.listing(entry, encoded)
	local listing = values.decode(encoded)
	entry.tags, entry.shown_tags, entry.locked = listing.tags, listing.shown_tags, listing.locked
	catalog.reindex(entry)
end

function command.report(id, name, ...)
	-- A room that has been killed still finishes its current message.
	if catalog.by_id[id] then reports[name](catalog.by_id[id], ...) end
end

---@param seconds number
local function await_rooms(seconds)
	local deadline = time.now() + seconds
	while catalog.count > 0 and time.now() < deadline do
		time.sleep(0.01)
	end
end

---Rooms close before the logouts, so that their players are told and can still process their mail.
local function close_all()
	stopping = true
	for _, entry in pairs(catalog.by_id) do
		if entry.is_open then close(entry, "shutdown") end
	end
	await_rooms(CLOSING_SECONDS)
end

service.start {
	commands = command,
	on_start = function()
		node.on_shutdown("listeners", close_all)
		require("skyloom.internal.api.services").add_name("skyloom.rooms", skynet.self())
	end,
	on_stop = function() await_rooms(math.huge) end,
}
