---@meta skyloom.internal.db_service
-- services/db/db_service.cpp

local db_service = {}

---Launches the service `skyloom.db` unless it runs.
---@return integer address
function db_service.address() end

return db_service
