---@meta skyloom.internal.gateway.room_links
-- The `RoomLink` (room_link.h) of each player who is logged in here.

local room_links = {}

---Routes the player's input to that room, which then gets `presence` messages with `seat` in them.
---@param player integer
---@param seat integer
---@param room integer its address
---@return boolean? connected nil if the player is not logged in
function room_links.enter(player, seat, room) end

---@param player integer
---@param room integer its address
---@param notice? table the data of a `sys.left`, which is sent even if the player has moved on
function room_links.leave(player, room, notice) end

---@param player integer
---@return integer? address
function room_links.room_of(player) end

---@param player integer
---@param room integer
---@param window integer
---@return integer? stream it changes whenever the client needs a snapshot; nil while it can take no frame
---@return integer? format a `FrameFormat`
function room_links.stream(player, room, window) end

---Sends a frame whose body a room on another node has made. Its head has the connection's next number.
---@param player integer
---@param room integer
---@param window integer
---@param stream integer
---@param body string
---@return boolean sent false if the client can take no frame, or is on another stream by now
function room_links.relay_frame(player, room, window, stream, body) end

return room_links
