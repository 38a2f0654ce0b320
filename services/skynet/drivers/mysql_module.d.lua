---@meta skyloom.internal.skynet.drivers.mysql_module
-- services/skynet/drivers/mysql_module.cpp. mysql_session.h describes each.

local connector = {}

---@type fun(ip: string, port: integer, user: string, password: string, database: string, charset: string): userdata
connector.session = nil
---@type fun(session: userdata): descriptor: integer?, server_version: string
connector.log_in = nil
---@type fun(session: userdata)
connector.close_socket = nil
---@type fun(session: userdata, sql: string): string
connector.query = nil
---@type fun(session: userdata): string
connector.ping = nil
---@type fun(session: userdata, sql: string): string
connector.prepare = nil
---@type fun(session: userdata, id: integer, ...): string
connector.execute = nil
---@type fun(session: userdata, id: integer): string
connector.reset_statement = nil
---@type fun(session: userdata, id: integer): string
connector.close_statement = nil
---@type fun(session: userdata, compact: boolean, bytes?: string): table?, has_more: boolean, in_transaction: boolean
connector.read = nil

return connector
