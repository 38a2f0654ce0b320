---@meta skyloom.internal.operations.admin.admin_port
-- services/operations/admin/admin_port.cpp

local port = {}

---@param address string "host:port"
---@return string? host in digits; nil for a name other than "localhost"
function port.host_of(address) end

---@param address string
---@param folder string its files answer all other paths
---@return string address with the port that the system chose
function port.listen(address, folder) end

---@return string? cause what keeps the node from its work: a handler that does not end, or a lack of workers
function port.obstruction() end

---@param code_point integer
---@return integer code_point the same for all cases of a letter
function port.fold_case(code_point) end

return port
