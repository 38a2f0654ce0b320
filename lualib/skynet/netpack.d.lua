---@meta skynet.netpack
-- Splits the messages of `skynet.socketdriver` into packets that have a two-byte big-endian length.

local netpack = {}

---The `unpack` of a "socket" protocol. It returns the queue, and then nothing for part of a packet, or one of:
---"data", id, pointer, size; "more", for several packets to `pop`; "init", id, text, port; "open", id, address;
---"close", id; "error", id, text; "warning", id, KiB.
---@param queue? userdata what the last call returned
---@param pointer lightuserdata
---@param size integer
---@return userdata? queue
---@return string? event
---@return any ...
function netpack.filter(queue, pointer, size) end

---@param queue? userdata
---@return integer? id
---@return lightuserdata pointer the caller's to free
---@return integer size
function netpack.pop(queue) end

---@param queue? userdata
function netpack.clear(queue) end

---Puts the length in front of at most 65,535 bytes.
---@param data string|lightuserdata
---@param size? integer
---@return lightuserdata pointer the caller's to send or free
---@return integer size
function netpack.pack(data, size) end

---Copies a packet, and frees it.
---@param pointer lightuserdata
---@param size integer
---@return string
function netpack.tostring(pointer, size) end

return netpack
