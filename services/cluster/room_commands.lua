-- The commands that a node's room directory has only in a cluster. plug_ins/room_directory.lua calls them.
local services = require "skyloom.internal.api.services"
local timer = require "skyloom.timer"
local catalog = require "skyloom.internal.rooms.catalog"

-- A reservation expires, since the player's node may die before it sends the join.
local RESERVATION_SECONDS = 10

---@param directory table the cluster's implementation
---@param is_closing fun(): boolean
return function(directory, is_closing)
	local api = directory.commands
	api.choose_room, catalog.id_suffix = directory.choose_here, "." .. directory.node

	function api.offer(code)
		return { has_code = catalog.find(code) ~= nil, load = not is_closing() and catalog.count + catalog.seated or nil }
	end

	function api.vacancy(kind, tags, tried)
		local entry = not is_closing() and catalog.search({ kind = kind, tags = tags, free = 1 }, 1, tried)[1]
		return entry and { id = entry.id, taken = entry.players + entry.expecting } or nil
	end

	function api.reserve(id, player, tags)
		local entry = not is_closing() and catalog.find(id)
		if not entry or catalog.free_seats(entry) < 1 or not catalog.has_tags(entry, tags) then return false end
		catalog.expect(entry, player, true)
		timer.after(RESERVATION_SECONDS, function() catalog.expect(entry, player, nil) end)
		return true
	end

	---Returns a name by which another node can find the room's service, for as long as that runs.
	function api.name(key)
		local address = api.address(key)
		local name = ".skyloom.room " .. catalog.find(key).id
		services.add_name(name, address)
		return name
	end
end
