-- The service skyloom.rooms: the directory, which opens rooms, lists them and sends players to them. A room's input
-- and state do not come here.
local skynet = require "skynet"
local call_room = require "skyloom.internal.rooms.call_room"
local config = require "skyloom.internal.api.config"
local groups = require "skyloom.internal.gateway.groups"
local links = require "skyloom.internal.gateway.room_links"
local log = require "skyloom.log"
local node = require "skyloom.internal.kit.node"
local outcome = require "skyloom.internal.kit.outcome"
local placing = require "skyloom.internal.rooms.placing"
local plug_in = require "skyloom.internal.kit.plug_in"
local refusal = require "skyloom.internal.kit.refusal"
local service = require "skyloom.service"
local time = require "skyloom.internal.kit.time"
local timer = require "skyloom.timer"
local values = require "skyloom.internal.wire.values"
local watch = require "skyloom.internal.kit.watch"
local catalog = require "skyloom.internal.rooms.catalog"
local moves = require "skyloom.internal.rooms.moves"

-- At shutdown, the players' last saves wait this long for rooms to close.
local CLOSING_SECONDS = 3

---@class skyloom.RoomPlan: skyloom.RoomOptions
---@field kind string
---@field id string
---@field code string
---@field is_on_trial? boolean

local room_limit = config.integer("room_limit", 10000, 1, 1000000000)

local stopping, draining = false, false

---A room that was killed has not seen its players out.
---@param entry skyloom.RoomEntry
local function bury(entry)
	if entry.is_open then
		log.error("the room has crashed: its service has ended", { room = entry.id, kind = entry.kind })
	end
	catalog.remove(entry)
	for player in pairs(entry.members) do
		groups.leave(player, "skyloom.room " .. entry.id)
		links.leave(player, entry.address, { room = entry.id, reason = "crashed" })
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
	watch(address, function() bury(entry) end)

	entry.hidden, entry.is_on_trial = plan.hidden or plan.reserved ~= nil, plan.is_on_trial
	for _, player in ipairs(plan.reserved or {}) do
		entry.reserved = entry.reserved or {}
		entry.reserved[player] = true
	end
	plan.kind, plan.id, plan.code = kind, entry.id, entry.code
	entry.capacity = outcome.open(call_room(address, "open", skynet.self(), values.encode("options", plan)))
	if entry.is_open == false then refusal.raise("no_such_room", "the room closed as it was created") end
	entry.is_open = true
	catalog.refile(entry)
	if stopping then skynet.send(address, "lua", "close", "shutdown", "none") end
	return entry
end

---@param player integer
---@return skyloom.RoomEntry?
local function room_of(player)
	return catalog.by_address[links.room_of(player)]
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
---@param player integer one who is not coming after all, or has come
local function stop_expecting(entry, player)
	catalog.expect(entry, player, nil)
	-- Else a game that turns everybody away would gain an empty room at each try.
	if entry.is_on_trial and entry.players + entry.expecting == 0 then close(entry, "empty") end
end

---@param id string of a room that is open or closing
---@param command string
---@return any
local function ask_room(id, command, ...)
	return outcome.open(call_room((catalog.by_id[id] or refuse_absent(id)).address, command, ...))
end

-- What skyloom.rooms and the directories ask for, about this node's rooms.
local api = {}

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
	if ok then entry.is_on_trial = nil end
	stop_expecting(entry, player)
	outcome.open(ok, result)
	return catalog.describe(entry)
end

function api.give_up_seat(id, player)
	stop_expecting(catalog.find(id) or refuse_absent(id), player)
end

function api.release(id, player, patience, join)
	return ask_room(id, "leave", player, patience, join)
end

function api.await_departure(id, player)
	return ask_room(id, "await_departure", player)
end

function api.reclaim_seat(id, player, home)
	return ask_room(id, "reclaim", player, home) and api.find(id) or nil
end

---@param kind string
---@param player integer
---@param tags table
---@param tried table<string, true>
---@return string id, boolean is_new
local function choose(_, kind, player, tags, tried)
	local chosen = catalog.search({ kind = kind, tags = tags, free = 1 }, 1, tried)[1]
	local entry = chosen or open(kind, { tags = tags, is_on_trial = true })
	catalog.expect(entry, player, true)
	return entry.id, not chosen
end

function api.find_fitting(id, kind, tags)
	local entry = catalog.find(id)
	return entry and entry.kind == kind and placing.has_tags(entry, tags) and catalog.describe(entry) or nil
end

function api.of(player)
	local entry = room_of(player)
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

function api.close_here(key, reason, patience)
	local entry = catalog.named(key)
	if not entry or entry.is_open == nil then return false end
	local was_open = entry.is_open
	catalog.close(entry)
	call_room(entry.address, "close", reason, patience)
	return was_open
end

local function nothing() end

moves.router = plug_in("room_directory", {
	id_suffix = "",
	room_at = nothing,
	move_at_home = nothing,
	add_commands = nothing,
	find = api.find,
	of = api.of,
	try_at_room = function(key, name, ...) return outcome.of(api[name], key, ...) end,
	ask_chooser = function(...)
		if draining then refusal.raise("unavailable", "the server is stopping") end
		return placing.in_turn(choose, ...)
	end,
})
catalog.id_suffix = moves.router.id_suffix

require "skyloom.internal.rooms.for_callers"(api)
moves.router.add_commands(api, function() return stopping or draining end)

local command = { await_departures = moves.await_departures, expect_arrival = moves.expect_arrival }

---From now on it opens no room.
---@return integer seated how many players its rooms still have
function command.drain()
	draining = true
	return catalog.seated
end

function command.run(name, ...)
	return outcome.of(api[name], ...)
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

---@type table<string, fun(entry: skyloom.RoomEntry, detail: any)> what rooms tell the directory
local reports = {}

function reports.seated(entry, player)
	catalog.seat(entry, player, true)
end

function reports.unseated(entry, player)
	catalog.seat(entry, player, nil)
end

function reports.listing(entry, encoded)
	local listing = values.decode(encoded)
	entry.tags, entry.shown_tags, entry.locked = listing.tags, listing.shown_tags, listing.locked
	catalog.refile(entry)
end

function reports.closing(entry)
	catalog.close(entry)
end

function command.report(id, name, detail)
	-- A room that has been killed still finishes the message in hand.
	if catalog.by_id[id] then reports[name](catalog.by_id[id], detail) end
end

---@param seconds number
local function await_rooms(seconds)
	local deadline = timer.now() + seconds
	while catalog.count > 0 and timer.now() < deadline do
		time.sleep(0.01)
	end
end

---Rooms close while their players are still there to be told, and to read their mail.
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
