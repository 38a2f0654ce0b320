---@meta skyloom.internal.api.logger
-- Logs with a level: see framework/core/log/log_level.h. `warn` and `error` take what `skynet.error` does, but show
-- what a table holds. A traceback keeps its lines.

local logger = {}

---@param ... any
function logger.warn(...) end

---@param ... any
function logger.error(...) end

---@param rank integer from 1 for debug to 4 for error
---@param line string
---@param message? string for the JSON format: the line without its level and fields
---@param fields? string a JSON object
function logger.write(rank, line, message, fields) end

---As `tostring`, but a table that has no `__tostring` shows what it holds.
---@param value any
---@return string
function logger.describe(value) end

---A handler for `xpcall`. Unlike `debug.traceback`, it makes text of any error.
---@param failure any
---@return string
function logger.traceback(failure) end

return logger
