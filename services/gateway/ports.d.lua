---@meta skyloom.internal.gateway.ports
-- For the gateway service only.

local ports = {}

---Applies to the ports that are opened afterwards.
---@param once_only string packed names of `sys.` commands
---@param limits skyloom.Limits
function ports.configure(once_only, limits) end

---Loading the same path again renews the certificate of the ports that use it.
---@param certificate string
---@param key string
function ports.load_certificate(certificate, key) end

---@param url string
---@param static? string
---@param certificate? string one that has been loaded
---@param key? string the path of its key, which `static` must not expose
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
