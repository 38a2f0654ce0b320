---@meta skyloom.internal.rooms.sync.world
-- services/rooms/rooms.cpp. A world belongs to the room that made it.

local world = {}

---@param room string the JSON that introduces the room to a client
---@param cell number
---@return userdata handle
function world.create(room, cell) end

---@param handle userdata
---@param id integer
---@param entity skyloom.Entity
function world.place(handle, id, entity) end

---Brings the grid up to date, as `sync` does.
---@param handle userdata
---@param entities table<integer, skyloom.Entity>
function world.locate(handle, entities) end

---@param handle userdata
---@param x number
---@param y number
---@param radius number
---@param entities table<integer, skyloom.Entity>
---@return skyloom.Entity[]
function world.near(handle, x, y, radius, entities) end

---@param handle userdata
---@param player integer
function world.add_viewer(handle, player) end

---@param handle userdata
---@param player integer
function world.remove_viewer(handle, player) end

---@param handle userdata
---@param private string an encoded list of names
---@param decimals string encoded counts of digits, by name
function world.set_rules(handle, private, decimals) end

---@param handle userdata
---@param player integer 0 for one who owns nothing
---@param is_room_data boolean false for a message, in which only entities and the state hide fields
---@param value table
---@param spawned table<skyloom.Entity, true>
---@param state? table
---@return table value itself, or a copy without what that player may not see
function world.visible(handle, player, is_room_data, value, spawned, state) end

---Sends each viewer what has changed.
---@param handle userdata
---@param tick integer
---@param window integer how many frames a client may leave unacknowledged
---@param view? number
---@param wants_events boolean
---@param entities table<integer, skyloom.Entity>
---@param state table
---@param players table<integer, skyloom.RoomPlayer>
---@param spawned table<skyloom.Entity, true>
---@param streams? table<integer, integer> see `player_routes.streams`
---@return any[]? remote_frames the id of a player on another node and the body of its frame, repeated
---@return any[]? events a player's id, an entity's id, and whether it came into view, repeated
function world.sync(handle, tick, window, view, wants_events, entities, state, players, spawned, streams) end

---@param handle userdata
---@return integer frames, integer bytes, integer held_back
function world.traffic(handle) end

return world
