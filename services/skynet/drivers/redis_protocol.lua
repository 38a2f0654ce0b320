-- One connection of `skynet.db.redis`: the login, and the reading of replies.
local channels = require "skyloom.internal.skynet.drivers.channels"

---@module "skyloom.internal.skynet.drivers.redis_module"
local redis_module = channels.require_native("skyloom.internal.skynet.drivers.redis_module", "redis", "libhiredis-dev")

local encode, parse = redis_module.encode, redis_module.parse

local redis_protocol = { encode = encode, text = redis_module.text }

---A response function for the socket channel.
---@param link skynet.socketchannel.Link
---@return boolean succeeded
---@return any reply
function redis_protocol.read(link)
	local succeeded, reply = parse(link.codec)
	while succeeded == nil do
		succeeded, reply = parse(link.codec, link:read())
	end
	return succeeded, reply
end

---Connects, or raises.
---@param options skynet.db.redis.Options
---@param after_login? fun(channel: skynet.socketchannel.Channel)
---@return skynet.socketchannel.Channel
---@return table<"AUTH"|"SELECT", string> login the commands that each new connection begins with
function redis_protocol.connect(options, after_login)
	local login = {}
	local function log_in(channel)
		channel.__sock.codec = redis_module.parser()
		if login.AUTH then channel:request(login.AUTH, redis_protocol.read) end
		if login.SELECT then channel:request(login.SELECT, redis_protocol.read) end
		if after_login then after_login(channel) end
	end
	local channel = channels.new("Redis", options, { port = 6379, auth = log_in })
	if options.auth then
		login.AUTH = encode("AUTH", options.username and { options.username, options.auth } or options.auth)
	end
	if options.db then login.SELECT = encode("SELECT", options.db) end
	channels.connect("Redis", channel)
	return channel, login
end

return redis_protocol
