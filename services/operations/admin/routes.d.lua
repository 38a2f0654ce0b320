---@meta skyloom.internal.operations.admin.routes
-- services/gateway/http_routes.cpp, for the admin port.

---@type skyloom.internal.HttpRoutes
local routes = {}

return routes
