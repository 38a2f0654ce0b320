-- A large room in which next to nothing changes.
local forest = { empty_seconds = math.huge, view = 100 }

---@param trees integer
function forest.on_create(room, trees)
	local map = {}
	for index = 1, trees do
		room:spawn { x = index % 200 * 10, y = index // 200 * 10, kind = "tree" }
		map[index] = 0
	end
	room.state.map = map
end

function forest.on_tick(room)
	local map = room.state.map
	map[math.random(#map)] = room.tick
end

return forest
