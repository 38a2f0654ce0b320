---@meta skyloom.internal.operations.admin.admin_port

local admin_port = {}

---@param address string "host:port"
---@return string? host a numeric address; nil for a name other than "localhost"
function admin_port.host_of(address) end

---@param address string
---@param folder string its files answer all other paths
---@return string address with the port that the system chose
function admin_port.listen(address, folder) end

---@return string? reason a handler that does not end, or no free worker; nil if the node is healthy
function admin_port.stuck_reason() end

---@param code_point integer
---@return integer code_point the same for all cases of a letter
function admin_port.fold_case(code_point) end

return admin_port
