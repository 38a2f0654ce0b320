---@meta skyloom.internal.skynet.drivers.mysql_module
-- services/skynet/drivers/mysql_module.cpp. mysql_session.h describes each.

local mysql_module = {}

---@type fun(ip: string, port: integer, user: string, password: string, database: string, charset: string): userdata
mysql_module.session = nil
---@type fun(session: userdata): descriptor: integer?, server_version: string
mysql_module.log_in = nil
---@type fun(session: userdata)
mysql_module.close_socket = nil
---@type fun(session: userdata, sql: string): string
mysql_module.query = nil
---@type fun(session: userdata): string
mysql_module.ping = nil
---@type fun(session: userdata, sql: string): string
mysql_module.prepare = nil
---@type fun(session: userdata, id: integer, ...): string
mysql_module.execute = nil
---@type fun(session: userdata, id: integer): string
mysql_module.reset_statement = nil
---@type fun(session: userdata, id: integer): string
mysql_module.close_statement = nil
---@type fun(session: userdata, compact: boolean, bytes?: string): table?, has_more: boolean, in_transaction: boolean
mysql_module.read = nil

return mysql_module
