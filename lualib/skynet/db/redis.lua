-- Redis. Many coroutines can share a connection, and it reconnects when used. See docs/drivers.md.
local channels = require "skyloom.internal.skynet.drivers.channels"
local redis_protocol = require "skyloom.internal.skynet.drivers.redis_protocol"

local encode, read, text = redis_protocol.encode, redis_protocol.read, redis_protocol.text

local redis = {}

---@class skynet.db.redis.Options
---@field host string
---@field port? integer 6379 by default
---@field auth? string the password
---@field username? string
---@field db? integer
---@field overload? fun(is_overloaded: boolean) called when unsent bytes pile up, and when they drain

---Any other method is the Redis command of that name. It raises if the reply is an error.
---@class skynet.db.redis.Connection
---@field [1] skynet.socketchannel.Channel
---@field [2] table<"AUTH"|"SELECT", string> the commands that a new connection begins with
---@field [3] skynet.socketchannel.Link|false where MULTI or WATCH is in force, or was when it dropped
---@field [4] boolean whether MULTI is in force
---@field [string] fun(self: skynet.db.redis.Connection, ...): any
local commands = {}
local Connection = { __index = commands }

local CHANNEL <const>, LOGIN <const>, TRANSACTION <const>, IS_QUEUEING <const> = 1, 2, 3, 4
-- Whether a transaction is open after the command.
local OPENS = { MULTI = true, WATCH = true, EXEC = false, DISCARD = false, UNWATCH = false, RESET = false }
local LOGS_IN = { AUTH = true, SELECT = true }

---Raises if it cannot log in.
---@param options skynet.db.redis.Options
---@return skynet.db.redis.Connection
function redis.connect(options)
	local channel, login = redis_protocol.connect(options)
	return setmetatable({ channel, login, false, false }, Connection)
end

---Commands that are still waiting raise.
function commands:disconnect()
	self[CHANNEL]:close()
	setmetatable(self, nil)
end

---The rest of a transaction must not run on a new connection, where nothing is queued and no key is watched.
---@param self skynet.db.redis.Connection
---@param name string of the next command
---@return skynet.socketchannel.Link
local function link_for(self, name)
	local link = channels.link(self[CHANNEL])
	if (self[TRANSACTION] or link) == link or name == "PING" then return link end
	self[TRANSACTION], self[IS_QUEUEING] = false, false
	if name ~= "UNWATCH" then error(channels.LOST_TRANSACTION, 0) end
	return link
end

---@param self skynet.db.redis.Connection
---@param link skynet.socketchannel.Link
---@param name string of a command that is being sent
local function follow_transaction(self, link, name)
	local opens = OPENS[name]
	if opens == nil or self[IS_QUEUEING] and name:find "WATCH" then return end
	self[TRANSACTION], self[IS_QUEUEING] = opens and link, name == "MULTI"
end

---@param name string in capitals
---@param response function
---@return fun(self: skynet.db.redis.Connection, ...): any
local function command(name, response)
	local is_plain = OPENS[name] == nil and not LOGS_IN[name]
	return function(self, ...)
		local request = encode(name, ...)
		if is_plain and not self[TRANSACTION] then return self[CHANNEL]:request(request, response) end
		follow_transaction(self, link_for(self, name), name)
		local reply = self[CHANNEL]:request(request, response)
		if LOGS_IN[name] and reply == "OK" then self[LOGIN][name] = request end
		return reply
	end
end

setmetatable(commands, {
	__index = function(_, name)
		if type(name) ~= "string" then return nil end
		commands[name] = command(name:upper(), read)
		return commands[name]
	end,
})

---@param link skynet.socketchannel.Link
---@return boolean succeeded
---@return any
local function read_boolean(link)
	local succeeded, reply = read(link)
	if not succeeded then return false, reply end
	return true, reply ~= 0
end

local exists = command("EXISTS", read_boolean)

---@param key any one key, or a list of which any will do
---@return boolean
function commands:exists(key) return exists(self, key) end

---@type fun(self: skynet.db.redis.Connection, key: any, member: any): boolean
commands.sismember = command("SISMEMBER", read_boolean)

---Sends all the commands at once. Returns the last reply, and raises only if that is an error. With `replies`, it
---appends `{ ok = boolean, out = reply }` for each command instead, and returns `replies`.
---@param list any[][] each a command's name and its arguments
---@param replies? table
---@return any
function commands:pipeline(list, replies)
	if type(list) ~= "table" or not list[1] then error("a pipeline takes a list of one or more commands", 2) end
	local requests, names = {}, {}
	local last = #list
	for index in pairs(list) do last = math.type(index) == "integer" and math.max(last, index) or last end
	for index = 1, last do
		local words = list[index]
		if type(words) ~= "table" then error(("command %d of the pipeline is no table"):format(index), 2) end
		requests[index], names[index] = encode(words), words[1]:upper()
	end
	local current = link_for(self, "PIPELINE")
	for _, name in ipairs(names) do follow_transaction(self, current, name) end
	return self[CHANNEL]:request(table.concat(requests), function(link)
		local succeeded, reply
		for index, name in ipairs(names) do
			succeeded, reply = read(link)
			if LOGS_IN[name] and reply == "OK" then self[LOGIN][name] = requests[index] end
			if replies then replies[#replies + 1] = { ok = succeeded, out = reply } end
		end
		if replies then return true, replies end
		return succeeded, reply
	end)
end

---A connection that only listens. It subscribes again after a drop.
---@class skynet.db.redis.Watch
---@field package channel skynet.socketchannel.Channel
---@field package wanted table<"SUBSCRIBE"|"PSUBSCRIBE", table<string, true>>
local watch = {}
local Watch = { __index = watch }

---Raises if it cannot log in.
---@param options skynet.db.redis.Options
---@return skynet.db.redis.Watch
function redis.watch(options)
	local wanted = { SUBSCRIBE = {}, PSUBSCRIBE = {} }
	local channel = redis_protocol.connect(options, function(channel)
		for name, topics in pairs(wanted) do
			for topic in pairs(topics) do channel:request(encode(name, topic)) end
		end
	end)
	return setmetatable({ channel = channel, wanted = wanted }, Watch)
end

---A `message` that is waiting raises.
function watch:disconnect()
	self.channel:close()
	setmetatable(self, nil)
end

---@param name string
---@return fun(self: skynet.db.redis.Watch, ...: string|string[])
local function subscription(name)
	local kind, removals = name:gsub("UN", "")
	return function(self, ...)
		for _, topics in pairs { ... } do
			for _, topic in ipairs(type(topics) == "table" and topics or { topics }) do
				self.channel:request(encode(name, text(topic)))
				self.wanted[kind][text(topic)] = removals == 0 or nil
			end
		end
	end
end

-- None of them waits for the server's reply.
watch.subscribe, watch.unsubscribe = subscription "SUBSCRIBE", subscription "UNSUBSCRIBE"
watch.psubscribe, watch.punsubscribe = subscription "PSUBSCRIBE", subscription "PUNSUBSCRIBE"

---Waits for the next message. It raises if the connection drops meanwhile, and the next call waits for a new one.
---@return string message
---@return string channel
---@return string? pattern the one that matched, after `psubscribe`
function watch:message()
	local channel = self.channel
	while true do
		local event = channel:response(read)
		if event[1] == "message" then return event[3], event[2] end
		if event[1] == "pmessage" then return event[4], event[3], event[2] end
	end
end

return redis
