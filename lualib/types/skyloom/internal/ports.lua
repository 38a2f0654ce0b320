---@meta skyloom.internal.ports
-- services/gateway/gateway.cpp. For the gateway service alone.

local ports = {}

---@param url string
---@param static? string
---@return integer handle
---@return string address with the port that the system chose
function ports.listen(url, static) end

---Closes the port and its connections.
---@param handle integer
function ports.unlisten(handle) end

---Closes every port, and leaves the connections open.
function ports.stop_accepting() end

return ports
