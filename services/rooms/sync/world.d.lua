---@meta skyloom.internal.rooms.sync.world
-- services/rooms/modules.cpp. A world belongs to the room that made it.

local worlds = {}

---@param room string the JSON that introduces the room to a client
---@param cell number
---@return userdata world
function worlds.create(room, cell) end

---@param world userdata
---@param id integer
---@param entity skyloom.Entity
function worlds.place(world, id, entity) end

---Brings the grid up to date, as `sync` does.
---@param world userdata
---@param entities table<integer, skyloom.Entity>
function worlds.locate(world, entities) end

---@param world userdata
---@param x number
---@param y number
---@param radius number
---@param entities table<integer, skyloom.Entity>
---@return skyloom.Entity[]
function worlds.near(world, x, y, radius, entities) end

---@param world userdata
---@param player integer
function worlds.add_viewer(world, player) end

---@param world userdata
---@param player integer
function worlds.remove_viewer(world, player) end

---@param world userdata
---@param private string an encoded list of names
---@param decimals string encoded counts of digits, by name
function worlds.set_rules(world, private, decimals) end

---@param world userdata
---@param player integer 0 for one who owns nothing
---@param is_rooms boolean false for a message, in which only entities and the state hide anything
---@param value table
---@param spawned table<skyloom.Entity, true>
---@param state? table
---@return table value itself, or a copy without what that player may not see
function worlds.visible(world, player, is_rooms, value, spawned, state) end

---Sends each viewer what has changed.
---@param world userdata
---@param tick integer
---@param window integer how many frames a client may leave unacknowledged
---@param view? number
---@param wants_events boolean
---@param entities table<integer, skyloom.Entity>
---@param state table
---@param players table<integer, skyloom.RoomPlayer>
---@param spawned table<skyloom.Entity, true>
---@param streams? table<integer, integer> see `homes.streams`
---@return any[]? far_frames the id of a player on another node and the body of its frame, in turn
---@return any[]? events a player's id, an entity's id, and whether it came into view, in turn
function worlds.sync(world, tick, window, view, wants_events, entities, state, players, spawned, streams) end

---@param world userdata
---@return integer frames, integer bytes, integer held_back
function worlds.traffic(world) end

return worlds
