-- One connection of `skynet.db.mysql`: the login, and the reading of answers.
local channels = require "skyloom.internal.skynet.drivers.channels"
local skynet = require "skynet"
local socket = require "skynet.socket"

---@module "skyloom.internal.skynet.drivers.mysql_module"
local mysql_module = channels.require_native("skyloom.internal.skynet.drivers.mysql_module", "mysql", "libmariadb-dev")

-- In hundredths of a second. The library's socket is polled during a login, at first every millisecond.
local LOGIN_TIME, FIRST_PAUSE, LONGEST_PAUSE = 1000, 0.1, 2

local mysql_protocol = { mysql_module = mysql_module }

---@param session userdata
---@return integer id
---@return string server_version
local function log_in(session)
	local _ <close> = setmetatable({}, { __close = function() mysql_module.close_socket(session) end })
	local deadline, pause = skynet.now() + LOGIN_TIME, FIRST_PAUSE
	repeat
		local descriptor, version = mysql_module.log_in(session)
		if descriptor then return assert(socket.bind(descriptor)), version end
		skynet.sleep(pause)
		pause = math.min(pause * 1.1, LONGEST_PAUSE)
	until skynet.now() > deadline
	error(("the login has not finished after %d s"):format(LOGIN_TIME // 100), 0)
end

---Logs in at the first of the host's addresses that takes the connection. It raises if that fails.
---@param host string
---@param port integer
---@param options skynet.db.mysql.Options
---@return integer id a socket
---@return userdata session
---@return string server_version
function mysql_protocol.open(host, port, options)
	local charset = options.charset ~= "_default" and options.charset or ""
	local problem
	for _, address in ipairs(socket.resolve(host:match "^%[(.*)%]$" or host)) do
		local session = mysql_module.session(address, port, options.user or "", options.password or "",
			options.database or "", charset)
		local succeeded, result, version = pcall(log_in, session)
		if succeeded then return result, session, version end
		problem = result
		if not tostring(problem):find "errno:200[23]," then break end
	end
	error(problem, 0)
end

---@param link skynet.socketchannel.Link
---@param compact boolean
---@return table result
---@return boolean has_more
---@return boolean in_transaction
local function read_result(link, compact)
	local result, has_more, in_transaction = mysql_module.read(link.codec, compact)
	while not result do
		result, has_more, in_transaction = mysql_module.read(link.codec, compact, link:read())
	end
	return result, has_more, in_transaction
end

---Reads the oldest answer. Several results become one list, which has `true` under each of the `flags`.
---@param link skynet.socketchannel.Link
---@param compact boolean
---@param flags string[]
---@return table answer
---@return boolean in_transaction
function mysql_protocol.read(link, compact, flags)
	local result, has_more, in_transaction = read_result(link, compact)
	if not has_more then return result, in_transaction end
	local results = { result }
	for _, flag in ipairs(flags) do results[flag] = true end
	repeat
		result, has_more, in_transaction = read_result(link, compact)
		if result.badresult then
			for key, value in pairs(result) do results[key] = value end
		else
			results[#results + 1] = result
		end
	until not has_more
	return results, in_transaction
end

return mysql_protocol
