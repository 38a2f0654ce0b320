---@meta skyloom.internal.db.db_service
-- services/db/db_service.cpp

local db_service = {}

---Launches the service `skyloom.db` unless it is running.
---@return integer address
function db_service.address() end

---@return "sqlite"|"postgresql"
function db_service.engine() end

---@return number seconds the config key `database_timeout`
function db_service.timeout() end

---From now on this service gets the "lua" message ("mail", { player, ... }) after letters are committed.
function db_service.watch_mail() end

return db_service
