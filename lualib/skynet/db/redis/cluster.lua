-- Redis Cluster: each command goes to the node that has its key. See docs/drivers.md.
local channels = require "skyloom.internal.skynet.drivers.channels"
local crc16 = require "skynet.db.redis.crc16"
local queue = require "skynet.queue"
local redis = require "skynet.db.redis"
local redis_protocol = require "skyloom.internal.skynet.drivers.redis_protocol"
local skynet = require "skynet"
local socketchannel = require "skynet.socketchannel"
local logger = require "skyloom.internal.api.logger"

local SLOTS, MAX_REDIRECTIONS = 16384, 16
local KEYLESS = { info = true, multi = true, exec = true, slaveof = true, config = true, shutdown = true }
local SUBSCRIBES = { subscribe = true, unsubscribe = true, psubscribe = true, punsubscribe = true }

---@class skynet.db.redis.cluster.Node
---@field host string
---@field port integer
---@field slaves? skynet.db.redis.cluster.Node[]

---@class skynet.db.redis.cluster.Options
---@field auth? string
---@field username? string
---@field db? integer
---@field read_slave? boolean read from a replica while its master cannot be reached

---Any other method is the Redis command of that name.
---@class skynet.db.redis.cluster.Client
---@field startup_nodes skynet.db.redis.cluster.Node[]
---@field nodes skynet.db.redis.cluster.Node[] the masters
---@field slots table<integer, skynet.db.redis.cluster.Node>
---@field connections table<string, skynet.db.redis.Connection> by "host:port"
---@field package options skynet.db.redis.cluster.Options
---@field package watches table<string, skynet.db.redis.Watch> by "host:port"
---@field package topics table<string, skynet.db.redis.Watch> where each was subscribed to
---@field package on_message fun(message: string, channel: string, pattern?: string)
---@field package is_stale boolean whether the slots must be asked for again
---@field package subscribing function a queue
---@field [string] fun(self: skynet.db.redis.cluster.Client, ...): any
local Client = {}
Client.__index = Client

local cluster = {}

---@param startup_nodes skynet.db.redis.cluster.Node|skynet.db.redis.cluster.Node[]
---@param options? skynet.db.redis.cluster.Options
---@param on_message? fun(message: string, channel: string, pattern?: string) called for each message after `subscribe`
---@return skynet.db.redis.cluster.Client
function cluster.new(startup_nodes, options, on_message)
	local self = setmetatable({ nodes = {}, slots = {}, connections = {}, watches = {}, topics = {} }, Client)
	self.startup_nodes, self.options = startup_nodes[1] and startup_nodes or { startup_nodes }, options or {}
	self.on_message, self.subscribing = on_message or function() end, queue()
	self:initialize_slots_cache()
	return self
end

---Returns what `known` has for the node, or else a new connection.
---@generic T
---@param self skynet.db.redis.cluster.Client
---@param known table<string, T>
---@param node skynet.db.redis.cluster.Node
---@param connect fun(options: skynet.db.redis.Options): T
---@return T
---@return boolean? is_new
local function connection_to(self, known, node, connect)
	local name = node.host .. ":" .. node.port
	if known[name] then return known[name] end
	local options = self.options
	local made = connect {
		host = node.host,
		port = node.port,
		auth = options.auth,
		username = options.username,
		db = options.db,
	}
	if known[name] then return known[name], made:disconnect() end
	known[name] = made
	return made, true
end

---Raises if the node cannot be reached.
---@param node skynet.db.redis.cluster.Node
---@return skynet.db.redis.Connection
function Client:get_connection(node)
	local connection = connection_to(self, self.connections, node, redis.connect)
	channels.link(connection[1])
	return connection
end

---Later commands reopen them.
function Client:close_all_connection()
	local connections, watches = self.connections, self.watches
	self.connections, self.watches, self.topics = {}, {}, {}
	for _, connection in pairs(connections) do connection:disconnect() end
	for _, watch in pairs(watches) do watch:disconnect() end
end

---Returns a connection to some node that can be reached, and that node.
---@return skynet.db.redis.Connection
---@return skynet.db.redis.cluster.Node
function Client:get_random_connection()
	local problem
	for _, nodes in ipairs { self.nodes, self.startup_nodes } do
		local first = math.random(0, #nodes)
		for step = 1, #nodes do
			local node = nodes[(first + step) % #nodes + 1]
			local reached, result = pcall(self.get_connection, self, node)
			if reached then return result, node end
			problem = result
		end
	end
	error(("no node of the Redis cluster can be reached: %s"):format(problem), 0)
end

---Asks a node who has each slot. If none answers, the next command asks again.
function Client:initialize_slots_cache()
	self.is_stale = false
	self.is_stale = not pcall(function()
		local connection, asked = self:get_random_connection()
		local function node_of(entry) return { host = entry[1] ~= "" and entry[1] or asked.host, port = entry[2] } end
		local nodes, slots = {}, {}
		for _, range in ipairs(connection:cluster "slots") do
			local master = node_of(range[3])
			master.slaves = {}
			for index = 4, #range do table.insert(master.slaves, node_of(range[index])) end
			for slot = range[1], range[2] do slots[slot] = master end
			table.insert(nodes, master)
		end
		self.nodes, self.slots = nodes, slots
	end)
end

function Client:flush_slots_cache() self.slots = {} end

---@param key string|number
---@return integer
function Client:keyslot(key) -- luacheck: no self
	local text = redis_protocol.text(key)
	local tag = text:match "^[^{]*{([^}]+)}"
	return crc16(tag or text) % SLOTS
end

---While the slot's master cannot be reached it returns another node, which will redirect to a successor.
---@param slot integer
---@return skynet.db.redis.Connection
---@return skynet.db.redis.cluster.Node
function Client:get_connection_by_slot(slot)
	local master = self.slots[slot]
	if master then
		local reached, connection = pcall(self.get_connection, self, master)
		if reached then return connection, master end
		for _, slave in ipairs(self.options.read_slave and master.slaves or {}) do
			reached, connection = pcall(self.get_connection, self, slave)
			if reached and connection:readonly() then return connection, slave end
		end
	end
	return self:get_random_connection()
end

---@param watch skynet.db.redis.Watch
---@param on_message function
local function listen(watch, on_message)
	while getmetatable(watch) do
		local arrived, message, channel, pattern = pcall(watch.message, watch)
		local handled, problem = arrived, message
		if arrived then handled, problem = xpcall(on_message, debug.traceback, message, channel, pattern) end
		if not handled and getmetatable(watch) then logger.warn("redis cluster:", problem) end
	end
end

---Every node gets every message, so a topic stays with the node where it began.
---@param self skynet.db.redis.cluster.Client
---@param name string
local function subscribe(self, name, ...)
	for _, topic in pairs { ... } do
		local key = name:gsub("un", "") .. " " .. redis_protocol.text(topic)
		local watch, is_new = self.topics[key], nil
		if not watch then
			local _, node = self:get_connection_by_slot(self:keyslot(topic))
			watch, is_new = connection_to(self, self.watches, node, redis.watch)
		end
		if is_new then skynet.fork(listen, watch, self.on_message) end
		watch[name](watch, topic)
		self.topics[key] = not name:find "un" and watch or nil
	end
end

---@param name string
---@return any
local function key_of(name, ...)
	local words = type(...) == "table" and ... or { ... }
	if name == "eval" or name == "evalsha" then return (tonumber(words[2]) or 0) > 0 and words[3] end
	return not KEYLESS[name] and words[1]
end

---ASKING and the command are sent together, so that no other coroutine's comes between them.
---@param connection skynet.db.redis.Connection
---@param name string
---@return any
local function ask(connection, name, ...)
	local words = type(...) == "table" and ... or table.pack(...)
	local count = words.n or #words
	local reply = connection:pipeline { { "ASKING" }, table.move(words, 1, count, 2, { name, n = count + 1 }) }
	if name == "exists" or name == "sismember" then return reply ~= 0 end
	return reply
end

---Follows redirections. A command whose connection drops raises, and is not sent again.
---@param command string
---@return any
function Client:call(command, ...)
	local name = command:lower()
	local key = ... ~= nil and key_of(name, ...)
	if not key then error(("%s has no key, so it cannot go to a node of a Redis cluster"):format(command), 2) end
	if SUBSCRIBES[name] then return self.subscribing(subscribe, self, name, ...) end
	if self.is_stale then self:initialize_slots_cache() end
	local slot, importer, problem = self:keyslot(key), nil, nil
	for _ = 1, MAX_REDIRECTIONS do
		local connection, node = self:get_connection_by_slot(slot)
		local succeeded, reply
		if importer then
			succeeded, reply = pcall(ask, self:get_connection(importer), command, ...)
		else
			succeeded, reply = pcall(connection[command], connection, ...)
		end
		if succeeded then return reply end
		local kind, host, port = tostring(reply):match "^(%u+) %d+ (.*):(%d+)$"
		if kind == "MOVED" or reply == socketchannel.error then self.is_stale = true end
		if kind ~= "MOVED" and kind ~= "ASK" then error(reply, 0) end
		local target = { host = host ~= "" and host or node.host, port = math.tointeger(port) }
		importer, problem = kind == "ASK" and target, reply
		if not importer then self.slots[slot] = target end
	end
	error(("%s was redirected %d times, so a node may be down: %s"):format(command, MAX_REDIRECTIONS, problem), 0)
end

setmetatable(Client, {
	__index = function(_, name)
		Client[name] = function(self, ...) return self:call(name, ...) end
		return Client[name]
	end,
})

return cluster
