-- A client's copy of its room's state, for clients that are written in Lua.

---@class skyloom.Mirror
---@field id string
---@field code string
---@field kind string
---@field tick_rate integer
---@field tick integer of the last frame
---@field state table
---@field entities table<integer, skyloom.Entity> by id, those in view

local Mirror = {}

---@param mirror? skyloom.Mirror
---@param frame table the data of a `sys.state`
---@return skyloom.Mirror? mirror the same one, unless the frame is the snapshot of another room
function Mirror.follow(mirror, frame)
	if frame.room then
		mirror = mirror and mirror.id == frame.room.id and mirror or frame.room
		mirror.entities = {}
	end
	if not mirror then return nil end
	mirror.tick = frame.tick
	for key, fields in pairs(frame.whole or {}) do
		local id = math.tointeger(key) --[[@as integer]]
		if id == 0 then mirror.state = fields else fields.id, mirror.entities[id] = id, fields end
	end
	for key, fields in pairs(frame.change or {}) do
		local target = key == "0" and mirror.state or mirror.entities[math.tointeger(key)]
		for name, value in pairs(fields) do
			target[name] = value
		end
	end
	for _, id in ipairs(frame.gone or {}) do
		mirror.entities[id] = nil
	end
	return mirror
end

return Mirror
