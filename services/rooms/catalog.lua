-- The open rooms, by id, code and kind. Nothing here waits.
local codes = require "skyloom.internal.rooms.codes"
local gauges = require "skyloom.internal.kit.gauges"
local secrets = require "skyloom.internal.gateway.secrets"

---@class skyloom.RoomEntry
---@field id string
---@field code string
---@field kind string
---@field number integer its place in the order of creation
---@field address? integer
---@field is_open? boolean it has been created, and is not closing
---@field close_if_unused? boolean `join_any` has opened it, and nobody has joined yet
---@field hidden? boolean
---@field reserved? table<integer, true>
---@field capacity integer
---@field tags table what filters compare
---@field shown_tags table the same without hidden fields
---@field locked boolean
---@field members table<integer, true>
---@field players integer
---@field expected table<integer, true> the players whose joins are in progress
---@field expecting integer

local catalog = { count = 0, seated = 0, id_suffix = "" }

---@type table<string, skyloom.RoomEntry> every room that has a service, open or not
local by_id = {}
catalog.by_id = by_id
---@type table<string, skyloom.RoomEntry>
local by_code = {}
---@type table<integer, skyloom.RoomEntry>
catalog.by_address = {}
---@type table<string, table<skyloom.RoomEntry, true>> by kind: the listed rooms, and those of them with a free seat
local listed, vacant = {}, {}
local last_number = 0

---@param index table<string, table<skyloom.RoomEntry, true>>
---@param entry skyloom.RoomEntry
---@param belongs any
local function update_index(index, entry, belongs)
	local set = index[entry.kind]
	if belongs and not set then
		index[entry.kind] = { [entry] = true }
	elseif set then
		set[entry] = belongs and true or nil
		if not belongs and not next(set) then index[entry.kind] = nil end
	end
end

---@param entry skyloom.RoomEntry
---@return integer
function catalog.free_seats(entry)
	return entry.locked and 0 or entry.capacity - entry.players - entry.expecting
end

---@param entry skyloom.RoomEntry
---@param tags? table
---@return boolean
function catalog.has_tags(entry, tags)
	for name, value in pairs(tags or {}) do
		if entry.tags[name] ~= value then return false end
	end
	return true
end

---Call it after any change to an entry.
---@param entry skyloom.RoomEntry
function catalog.reindex(entry)
	local shown = entry.is_open and not entry.hidden
	update_index(listed, entry, shown)
	update_index(vacant, entry, shown and catalog.free_seats(entry) > 0)
end

---@param kind string
---@param code? string one that no other node has
---@return skyloom.RoomEntry
function catalog.add(kind, code)
	while not code or by_code[code] do code = codes.new() end
	last_number, catalog.count = last_number + 1, catalog.count + 1
	gauges.rooms(catalog.count)
	local id = secrets.random_hex(codes.ID_BYTES) .. catalog.id_suffix
	local entry = { id = id, code = code, kind = kind, number = last_number }
	entry.capacity, entry.tags, entry.shown_tags, entry.locked = 0, {}, {}, false
	entry.members, entry.players, entry.expected, entry.expecting = {}, 0, {}, 0
	by_id[entry.id], by_code[entry.code] = entry, entry
	return entry
end

---@param entry skyloom.RoomEntry
function catalog.close(entry)
	entry.is_open = false
	catalog.reindex(entry)
end

---@param entry skyloom.RoomEntry
function catalog.remove(entry)
	catalog.close(entry)
	catalog.count, catalog.seated = catalog.count - 1, catalog.seated - entry.players
	gauges.rooms(catalog.count)
	by_id[entry.id], by_code[entry.code] = nil, nil
	if entry.address then catalog.by_address[entry.address] = nil end
end

---@param entry skyloom.RoomEntry
---@param player integer
---@param expected true?
function catalog.expect(entry, player, expected)
	if entry.expected[player] == expected then return end
	entry.expected[player], entry.expecting = expected, entry.expecting + (expected and 1 or -1)
	catalog.reindex(entry)
end

---@param entry skyloom.RoomEntry
---@param player integer
---@param seated true?
function catalog.seat(entry, player, seated)
	entry.members[player], entry.players = seated, entry.players + (seated and 1 or -1)
	catalog.seated = catalog.seated + (seated and 1 or -1)
	if seated then catalog.expect(entry, player, nil) end
	catalog.reindex(entry)
end

---@param key string an id, or a code as a person types it
---@return skyloom.RoomEntry? entry open or not
function catalog.named(key)
	return by_id[key] or by_code[codes.normalize(key)]
end

---@param key string
---@return skyloom.RoomEntry?
function catalog.find(key)
	local entry = catalog.named(key)
	return entry and entry.is_open and entry or nil
end

---@param a skyloom.RoomEntry
---@param b skyloom.RoomEntry
---@return boolean
local function ranks_before(a, b)
	local lead = a.players + a.expecting - b.players - b.expecting
	return lead > 0 or lead == 0 and a.number < b.number
end

---Returns up to `limit` listed rooms that match: the fullest first, and of equals the oldest.
---@param filter skyloom.RoomFilter
---@param limit number
---@param except table<string, true> ids
---@return skyloom.RoomEntry[]
function catalog.search(filter, limit, except)
	local free, found, worst = filter.free or 0, {}, nil
	local function cut()
		table.sort(found, ranks_before)
		while #found > limit do
			worst = table.remove(found)
		end
	end
	local index = free > 0 and vacant or listed
	for _, set in pairs(filter.kind and { index[filter.kind] } or index) do
		for entry in pairs(set) do
			local is_candidate = not except[entry.id] and (not worst or ranks_before(entry, worst))
			if is_candidate and (free <= 0 or catalog.free_seats(entry) >= free) and catalog.has_tags(entry, filter.tags) then
				found[#found + 1] = entry
				if #found > 2 * limit then cut() end
			end
		end
	end
	cut()
	return found
end

---@param entry skyloom.RoomEntry
---@return skyloom.RoomInfo
function catalog.describe(entry)
	local info = { id = entry.id, code = entry.code, kind = entry.kind, tags = entry.shown_tags, locked = entry.locked }
	info.count, info.capacity = entry.players, entry.capacity
	return info
end

return catalog
