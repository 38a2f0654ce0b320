---@meta skyloom.internal.admin_port
-- services/admin/admin_port.cpp

local port = {}

---@param address string "host:port"
---@return string? host in digits; nil for a name other than "localhost"
function port.host_of(address) end

---Requests for the path come to the service that listens, as the command "http".
---@param path string
function port.add_route(path) end

---@param address string
---@param folder string its files answer all other paths
---@return string address with the port that the system chose
function port.listen(address, folder) end

---@param exchange integer
---@param status integer
---@param body string
---@param packed_headers string names and values in turn
function port.respond(exchange, status, body, packed_headers) end

return port
