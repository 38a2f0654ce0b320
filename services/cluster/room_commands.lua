-- What the directory does only in a cluster, for services/cluster/plug_ins/room_directory.lua.
local placing = require "skyloom.internal.rooms.placing"
local services = require "skyloom.internal.api.services"
local timer = require "skyloom.timer"
local catalog = require "skyloom.internal.rooms.catalog"

-- A seat is kept for this long for a player whose node may die before it sends the player in.
local RESERVATION_SECONDS = 10

---@param directories table<string, function> the cluster-wide commands
---@param api table<string, function> gains the commands
---@param is_closing fun(): boolean
return function(directories, api, is_closing)
	api.choose = directories.choose

	function api.offer(code)
		return { has_code = catalog.find(code) ~= nil, load = not is_closing() and catalog.count + catalog.seated or nil }
	end

	function api.vacancy(kind, tags, tried)
		local entry = not is_closing() and catalog.search({ kind = kind, tags = tags, free = 1 }, 1, tried)[1]
		return entry and { id = entry.id, taken = entry.players + entry.expecting } or nil
	end

	function api.reserve(id, player, tags)
		local entry = not is_closing() and catalog.find(id)
		if not entry or catalog.free_seats(entry) < 1 or not placing.has_tags(entry, tags) then return false end
		catalog.expect(entry, player, true)
		timer.after(RESERVATION_SECONDS, function() catalog.expect(entry, player, nil) end)
		return true
	end

	---Gives a name by which another node can find the room's service. It ends with that service.
	function api.name(key)
		local address = api.address(key)
		local name = ".skyloom.room " .. catalog.find(key).id
		services.add_name(name, address)
		return name
	end
end
