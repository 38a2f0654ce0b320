---@meta skyloom.internal.gateway.http_routes
-- For the gateway's ports.

---@class skyloom.internal.HttpRoutes
local routes = {}

---Such requests then come to the service that listens, as the command "http", with an exchange, the method, path,
---target and body, the client's address, and a packed list of the headers' names and values.
---@param method string
---@param path string
function routes.add(method, path) end

---@param exchange integer
---@param status integer
---@param body string
---@param headers string packed names and values in turn
function routes.respond(exchange, status, body, headers) end

return routes
