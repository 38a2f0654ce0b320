-- MySQL and MariaDB. Many coroutines can share a connection, and it reconnects when used. See docs/drivers.md.
local channels = require "skyloom.internal.skynet.drivers.channels"
local mysql_protocol = require "skyloom.internal.skynet.drivers.mysql_protocol"
local mysql_quoting = require "skyloom.internal.skynet.drivers.mysql_quoting"
local skynet = require "skynet"

local mysql_module = mysql_protocol.mysql_module

-- Skynet misspells the flag on a statement's results, and games test for that spelling.
local QUERY_FLAGS, STATEMENT_FLAGS = { "multiresultset" }, { "multiresultset", "mulitresultset" }
local UNKNOWN_STATEMENT, STRING_TYPE = 1243, 253

---@class skynet.db.mysql.Options
---@field host string
---@field port? integer 3306 by default
---@field user? string
---@field password? string
---@field database? string
---@field charset? string the server's default, unless given
---@field compact_arrays? boolean rows are lists, and have no column names
---@field on_connect? fun(db: skynet.db.mysql.Connection) runs on each new connection, before all other requests
---@field overload? fun(is_overloaded: boolean) called when unsent bytes pile up, and when they drain

---A list of rows, a list of results, or what a write did. With `badresult` it describes a failure.
---@class skynet.db.mysql.Result
---@field [integer] table
---@field affected_rows? integer
---@field insert_id? integer
---@field server_status? integer
---@field warning_count? integer
---@field message? string
---@field multiresultset? boolean
---@field badresult? boolean
---@field err? string
---@field errno? integer
---@field sqlstate? string

---Plain data: a copy of it works too. With `badresult` it has only what a failed result has.
---@class skynet.db.mysql.Statement: skynet.db.mysql.Result
---@field prepare_id integer
---@field param_count integer
---@field field_count integer
---@field params { name: string, type: integer, is_signed: boolean? }[]
---@field fields { name: string, type: integer, is_signed: boolean? }[]

---@class skyloom.internal.Prepared
---@field sql string
---@field link skynet.socketchannel.Link where it was last prepared
---@field id integer the server's number for it there

---@class skynet.db.mysql.Connection
---@field sockchannel skynet.socketchannel.Channel
---@field compact? boolean
---@field package version string
---@field package prepared table<integer, skyloom.internal.Prepared> by `prepare_id`
---@field package last_id integer
---@field package transaction? skynet.socketchannel.Link where a transaction is open, or was when it dropped
---@field package is_setting_up? boolean `on_connect` is running
---@field package blocked? table[] a token for each request that waits while a statement is prepared again
---@field package read_query function
---@field package read_execution function
local mysql = { _VERSION = "0.14" }
local Connection = { __index = mysql }

---@param self skynet.db.mysql.Connection
---@param flags string[]
---@return function response for the socket channel
local function reader(self, flags)
	return function(link)
		local answer, in_transaction = mysql_protocol.read(link, self.compact, flags)
		if (self.transaction or link) == link then self.transaction = in_transaction and link or nil end
		return true, answer
	end
end

---Raises if it cannot log in.
---@param options skynet.db.mysql.Options
---@return skynet.db.mysql.Connection
function mysql.connect(options)
	local self = setmetatable({ prepared = {}, last_id = 0 }, Connection) --[[@as skynet.db.mysql.Connection]]
	local login, session = {}, nil

	local function open(host, port)
		local succeeded, result, opened, version = pcall(mysql_protocol.open, host, port, login)
		if not succeeded then return nil, result end
		session, self.version = opened, version
		return result
	end

	local function set_up(channel)
		channel.__sock.codec = session
		if not login.on_connect then return end
		self.is_setting_up = true
		local _ <close> = setmetatable({}, { __close = function() self.is_setting_up = nil end })
		login.on_connect(self)
	end

	self.sockchannel = channels.new("MySQL", options, { port = 3306, __open = open, auth = set_up })
	for _, key in ipairs { "user", "password", "database", "charset", "on_connect" } do login[key] = options[key] end
	self.compact = options.compact_arrays
	self.read_query, self.read_execution = reader(self, QUERY_FLAGS), reader(self, STATEMENT_FLAGS)
	channels.connect("MySQL", self.sockchannel)
	return self
end

---Requests that are still waiting raise.
function mysql:disconnect()
	self.sockchannel:close()
	setmetatable(self, nil)
end

---Waits until a request can be sent, after all earlier ones.
---@param self skynet.db.mysql.Connection
---@return skynet.socketchannel.Link
local function ready_link(self)
	local link = channels.link(self.sockchannel)
	if not self.blocked or self.is_setting_up then return link end
	local token = {}
	table.insert(self.blocked, token)
	skynet.wait(token)
	return ready_link(self)
end

---The rest of a transaction must not run on a new connection, where each statement would commit by itself.
---@param self skynet.db.mysql.Connection
---@param sql? string
---@return skynet.socketchannel.Link
local function link_for_statement(self, sql)
	local link = ready_link(self)
	if (self.transaction or link) == link or self.is_setting_up then return link end
	self.transaction = nil
	local words = sql and sql:sub(1, 64):lower() or ""
	if words:find "^%s*rollback[%s;]*$" or words:find "^%s*begin[%s;]*$" or words:find "^%s*start%s+transaction" then
		return link
	end
	error(channels.LOST_TRANSACTION, 0)
end

---Runs one statement, or several with `;` between them. It raises only if the connection fails.
---@param sql string
---@return skynet.db.mysql.Result
function mysql:query(sql)
	if type(sql) ~= "string" then error(("a query is a string, not a %s"):format(type(sql)), 2) end
	sql = mysql_quoting.fix_introducers(sql)
	return self.sockchannel:request(mysql_module.query(link_for_statement(self, sql).codec, sql), self.read_query)
end

---@return skynet.db.mysql.Result
function mysql:ping() return self.sockchannel:request(mysql_module.ping(ready_link(self).codec), self.read_query) end

---The statement stays valid after a reconnect.
---@param sql string with `?` for each parameter
---@return skynet.db.mysql.Statement
function mysql:prepare(sql)
	if type(sql) ~= "string" then error(("a statement is a string, not a %s"):format(type(sql)), 2) end
	sql = mysql_quoting.fix_introducers(sql)
	local link = ready_link(self)
	local statement = self.sockchannel:request(mysql_module.prepare(link.codec, sql), self.read_query)
	if statement.badresult then return statement end
	self.last_id = self.last_id + 1
	self.prepared[self.last_id] = { sql = sql, link = link, id = statement.prepare_id }
	statement.prepare_id, statement.params = self.last_id, {}
	for index = 1, statement.param_count do
		statement.params[index] = { name = "?", type = STRING_TYPE, is_signed = true }
	end
	return statement
end

---@param statement any
---@return integer
local function id_of(statement)
	if type(statement) == "table" and statement.prepare_id then return statement.prepare_id end
	error(("this is no prepared statement: %s"):format(type(statement) == "table" and statement.err or statement), 0)
end

---Later requests wait meanwhile, so that none overtakes the one that needs the statement.
---@param self skynet.db.mysql.Connection
---@param link skynet.socketchannel.Link
---@param sql string
---@return skynet.db.mysql.Statement
local function prepare_again(self, link, sql)
	local tokens = self.blocked or {}
	self.blocked = tokens
	local _ <close> = setmetatable({}, {
		__close = function()
			if self.blocked == tokens then self.blocked = nil end
			for _, token in ipairs(tokens) do skynet.wakeup(token) end
		end,
	})
	return self.sockchannel:request(mysql_module.prepare(link.codec, sql), self.read_query)
end

---@param self skynet.db.mysql.Connection
---@param statement skynet.db.mysql.Statement
---@param compose fun(session: userdata, id: integer, ...): string
---@return skynet.db.mysql.Result
local function request_on(self, statement, compose, ...)
	local prepared = self.prepared[id_of(statement)]
	if not prepared then
		local problem = ("there is no prepared statement %s on this connection"):format(statement.prepare_id)
		return { badresult = true, err = problem, errno = UNKNOWN_STATEMENT, sqlstate = "HY000" }
	end
	local link = link_for_statement(self)
	while prepared.link ~= link do
		local fresh = prepare_again(self, link, prepared.sql)
		if fresh.badresult then return fresh end
		prepared.link, prepared.id = link, fresh.prepare_id
		link = link_for_statement(self)
	end
	return self.sockchannel:request(compose(link.codec, prepared.id, ...), self.read_execution)
end

---@param statement skynet.db.mysql.Statement
---@param ... string|number|boolean|nil one for each `?`
---@return skynet.db.mysql.Result
function mysql:execute(statement, ...) return request_on(self, statement, mysql_module.execute, ...) end

---@param statement skynet.db.mysql.Statement
---@return skynet.db.mysql.Result
function mysql:stmt_reset(statement) return request_on(self, statement, mysql_module.reset_statement) end

---Frees the statement on the server, after its pending executions.
---@param statement skynet.db.mysql.Statement
function mysql:stmt_close(statement)
	local id = id_of(statement)
	local prepared, link = self.prepared[id], ready_link(self)
	if not self.prepared[id] then return end
	self.prepared[id] = nil
	if prepared.link == link then self.sockchannel:request(mysql_module.close_statement(link.codec, prepared.id)) end
end

---@return string
function mysql:server_ver() return self.version end

---@param compact boolean whether the rows that arrive from now on are lists
function mysql:set_compact_arrays(compact) self.compact = compact end

mysql.quote_sql_str = mysql_quoting.quote

return mysql
