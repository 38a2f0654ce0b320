-- What the MySQL and Redis drivers share: loading their native modules, and a `skynet.socketchannel` to the server.
local socketchannel = require "skynet.socketchannel"

local channels = {}

---@param name string of the native module
---@param driver "mysql"|"redis"
---@param package string the Debian package that it is built on
---@return any
function channels.require_native(name, driver, package)
	local is_built, native = pcall(require, name)
	if is_built then return native end
	if not tostring(native):find(("module '%s' not found"):format(name), 1, true) then error(native, 0) end
	local advice = "this Skyloom was built without skynet.db.%s: install %s, and build it with -DSKYLOOM_%s=ON"
	error(advice:format(driver, package, driver:upper()), 0)
end

---Makes a channel that is not yet connected.
---@param server string its name in error messages
---@param given any the options from the game
---@param options table for the channel, with a default port and no host
---@return skynet.socketchannel.Channel
function channels.new(server, given, options)
	if type(given) ~= "table" or type(given.host) ~= "string" then
		error(('a connection to %s needs a table of options with a "host"'):format(server), 0)
	end
	options.host, options.port, options.overload = given.host, given.port or options.port, given.overload
	return socketchannel.channel(options)
end

---Tries once, and raises the cause of a failure.
---@param server string
---@param channel skynet.socketchannel.Channel
function channels.connect(server, channel)
	local connected, problem = pcall(channel.connect, channel, true)
	if connected then return end
	error(("cannot connect to %s at %s:%s: %s"):format(server, channel.__host, channel.__port,
		channel.__problem or problem), 0)
end

---Returns the connection that the next request will go to. After a drop it reconnects, or raises.
---@param channel skynet.socketchannel.Channel
---@return skynet.socketchannel.Link
function channels.link(channel)
	if channel.__closed or not channel:connect(true) then error("the socket channel is closed", 0) end
	return channel.__sock --[[@as skynet.socketchannel.Link]]
end

---What the first request after a drop raises, if the drop ended a transaction.
channels.LOST_TRANSACTION = "the connection was lost during a transaction, so this was not sent: start it over"

return channels
