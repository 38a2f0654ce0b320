---@meta skynet.stm
-- A value that one service writes and any service on the node reads, with no message between them.

local stm = {}

---Replaces the value. It frees a block.
---@alias skynet.stm.Writer fun(value: skynet.Payload, size?: integer)

---Returns true and the results of `decode(pointer, size, extra)` if the value is new to this reader, and else false.
---`decode` cannot wait. Its pointer is valid until this reader next finds a new value.
---@alias skynet.stm.Reader fun(decode: function, extra?: any): boolean, ...

---Once the writer has been collected, its readers find nothing new.
---@param value skynet.Payload
---@param size? integer
---@return skynet.stm.Writer
function stm.new(value, size) end

---@param writer skynet.stm.Writer
---@return lightuserdata handle to send to the services that read
function stm.copy(writer) end

---@param handle lightuserdata
---@return skynet.stm.Reader
function stm.newcopy(handle) end

return stm
