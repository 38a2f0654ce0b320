---@meta skyloom.internal.gateway.ports
-- services/gateway/ports.cpp. For the gateway service alone.

local ports = {}

---For the ports that are opened from now on.
---@param limits skyloom.Limits
function ports.set_limits(limits) end

---Called again with the same certificate, it renews that of the ports that have it.
---@param certificate string
---@param key string
function ports.load_certificate(certificate, key) end

---@param url string
---@param static? string
---@param certificate? string one that has been loaded
---@param key? string the path of its key, which `static` may not hold
---@param proxy_protocol? boolean
---@param proxies string packed strings
---@param origins? string packed strings
---@return integer handle
---@return string address with the port that the system chose
function ports.listen(url, static, certificate, key, proxy_protocol, proxies, origins) end

---Closes the port and its connections.
---@param handle integer
function ports.unlisten(handle) end

---Closes every port, and leaves the connections open.
function ports.stop_accepting() end

return ports
