-- A client's copy of its room's state.

---@class skyloom.Mirror
---@field id string
---@field code string
---@field kind string
---@field tick_rate integer
---@field tick integer of the last frame
---@field state table
---@field entities table<integer, skyloom.Entity> by id, those in view

local mirror = {}

---@param room? skyloom.Mirror
---@param frame table the data of a `sys.state`
---@return skyloom.Mirror? room the same one, unless the frame is the snapshot of another room
function mirror.apply(room, frame)
	if frame.room then
		room = room and room.id == frame.room.id and room or frame.room
		room.entities = {}
	end
	if not room then return nil end
	room.tick = frame.tick
	for key, fields in pairs(frame.whole or {}) do
		local id = math.tointeger(key) --[[@as integer]]
		if id == 0 then room.state = fields else fields.id, room.entities[id] = id, fields end
	end
	for key, fields in pairs(frame.change or {}) do
		local target = key == "0" and room.state or room.entities[math.tointeger(key)]
		for name, value in pairs(fields) do
			target[name] = value
		end
	end
	for _, id in ipairs(frame.gone or {}) do
		room.entities[id] = nil
	end
	return room
end

return mirror
