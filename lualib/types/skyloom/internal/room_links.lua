---@meta skyloom.internal.room_links
-- services/rooms/modules.cpp

local links = {}

---Routes the player's input to this service, which then gets `presence` messages with `seat` in them.
---@param player integer
---@param seat integer
---@return boolean? connected nil if the player is not logged in
function links.enter(player, seat) end

---@param player integer
---@param room integer its address
---@param notice table the data of `sys.left`
function links.leave(player, room, notice) end

---@param player integer
---@return integer? address
function links.room_of(player) end

return links
