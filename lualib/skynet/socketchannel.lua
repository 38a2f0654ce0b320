-- A client connection for request and response protocols. Many coroutines share it, and it reconnects when used.
local Link = require "skyloom.internal.skynet.socket.channel_link"
local skynet = require "skynet"
local socket = require "skynet.socket"
local socketdriver = require "skynet.socketdriver"
local logger = require "skyloom.internal.api.logger"

-- In seconds. The pause between tries grows by one each time.
local MAX_PAUSE = 10

local socketchannel = { error = Link.LOST }

---@class skynet.socketchannel.Options
---@field host string
---@field port integer
---@field backup? (string|{ host: string, port: integer })[] tried in turn when the host fails
---@field auth? fun(channel: skynet.socketchannel.Channel) runs on each new connection, before all other requests
---@field response? function reads any answer, and returns: its session, success, its value, whether more parts follow
---@field nodelay? boolean
---@field overload? fun(is_overloaded: boolean) told when unsent bytes pile up, and when they are sent
---@field socket_read? function
---@field socket_readline? function
---@field __open? fun(host: string, port: integer): integer?, string? for Skyloom's drivers: replaces `socket.open`

---Database drivers read the fields that start with two underscores.
---@class skynet.socketchannel.Channel
---@field __host string
---@field __port integer
---@field __backup? (string|{ host: string, port: integer })[]
---@field __sock skynet.socketchannel.Link|false
---@field __closed boolean
---@field __problem? any why the last try to connect failed
---@field package options skynet.socketchannel.Options
---@field package connector? thread the coroutine that is connecting
---@field package waiters table[] tokens of the coroutines that wait for it
---@field package is_overloaded? boolean
local Channel = {}
Channel.__index = Channel

---@param options skynet.socketchannel.Options
---@return skynet.socketchannel.Channel
function socketchannel.channel(options)
	if not (options.host and options.port) then error("a socket channel needs a host and a port", 2) end
	local channel = { __host = options.host, __port = options.port, __backup = options.backup, options = options }
	channel.__sock, channel.__closed, channel.waiters = false, false, {}
	return setmetatable(channel, Channel)
end

---@param self skynet.socketchannel.Channel
---@return skynet.socketchannel.Link|false
local function live_link(self)
	local link = self.__sock
	if link and socket.disconnected(link[1]) ~= false and not next(link.awaiting) then link:drop() end
	return link and link.is_open and link
end

---@param self skynet.socketchannel.Channel
---@param id integer
local function report_overload(self, id)
	local function on_warning(_, unsent)
		if (unsent > 0) == (self.is_overloaded or false) then return end
		self.is_overloaded = unsent > 0
		self.options.overload(unsent > 0)
	end
	socket.warning(id, on_warning)
	skynet.fork(on_warning, id, 0)
end

---@param self skynet.socketchannel.Channel
---@param host string
---@param port integer
---@return any failure nil if the connection is ready, or if `auth` has moved the channel to another host
local function dial(self, host, port)
	local id, failure = (self.options.__open or socket.open)(host, port)
	if not id then return failure end
	if self.__closed then return socket.close(id) end
	local link = Link.new(id, self.options)
	self.__host, self.__port, self.__sock = host, port, link
	if self.options.nodelay then socketdriver.nodelay(id) end
	if self.options.overload then report_overload(self, id) end
	if not self.options.auth then return nil end
	local succeeded, refusal = pcall(self.options.auth, self)
	if succeeded and not (self.__sock and not link.is_open) then return nil end
	link:drop()
	return ("auth failed: %s"):format(refusal or Link.LOST)
end

---Tries the host, and then each backup once. `auth` may name more of them.
---@param self skynet.socketchannel.Channel
---@return any failure
local function dial_any(self)
	local host, port, tried = self.__host, self.__port, {}
	while not self.__closed do
		tried[host .. ":" .. port] = true
		local failure = dial(self, host, port)
		if not failure and self.__sock then return nil end
		local candidates = { { host = self.__host, port = self.__port }, table.unpack(self.__backup or {}) }
		local untried
		for _, each in ipairs(candidates) do
			each = type(each) == "table" and each or { host = each, port = self.__port }
			untried = untried or not tried[each.host .. ":" .. each.port] and each
		end
		if not untried then return failure or "auth led back to a host that had been tried" end
		host, port = untried.host, untried.port
	end
end

---@param self skynet.socketchannel.Channel
---@param once? boolean
local function connect_for_all(self, once)
	self.connector = coroutine.running()
	local _ <close> = setmetatable({}, {
		__close = function()
			for _, token in ipairs(self.waiters) do skynet.wakeup(token) end
			self.connector, self.waiters = nil, {}
		end,
	})
	local pause = 0
	for failure in dial_any, self do
		logger.warn(("socketchannel: cannot connect to %s:%s: %s"):format(self.__host, self.__port, failure))
		self.__problem = failure
		if once then return end
		skynet.sleep(pause * 100)
		pause = math.min(pause + 1, MAX_PAUSE)
	end
end

---@param self skynet.socketchannel.Channel
---@param once? boolean
---@return skynet.socketchannel.Link|false link false if the channel is closed
local function ready_link(self, once)
	-- `auth` must not wait for the connector that runs it, even from a nested coroutine.
	if self.connector and coroutine.status(self.connector) == "suspended" then
		local token = {}
		table.insert(self.waiters, token)
		skynet.wait(token)
	elseif not (self.connector or self.__closed or live_link(self)) then
		connect_for_all(self, once)
	end
	return not self.__closed and (live_link(self) or error(Link.LOST))
end

---Opens the channel, also after `close`. It raises `socketchannel.error` if it gives up.
---@param once? boolean give up after trying each host once
---@return boolean connected false if the channel was closed meanwhile
function Channel:connect(once)
	self.__closed = false
	return ready_link(self, once) and true
end

---Sends, and waits for the answer if `response` is given. A failed answer raises its value.
---@param request string|string[]
---@param response? any a session; or a function that reads the answer, and returns whether it succeeded, and its value
---@param more? string[] further pieces of a long request; short requests may overtake it
---@return any
function Channel:request(request, response, more)
	local link = ready_link(self, true) or error("the socket channel is closed", 2)
	local is_written = (more and socket.lwrite or socket.write)(link[1], request)
	for _, piece in ipairs(more or {}) do is_written = is_written and socket.lwrite(link[1], piece) end
	if not is_written then
		link:drop()
		error(Link.LOST)
	end
	if response ~= nil then return link:await(response) end
end

---Waits for an answer without sending.
---@param response any
---@return any
function Channel:response(response)
	return (ready_link(self) or error("the socket channel is closed", 2)):await(response)
end

---@param self skynet.socketchannel.Channel
local function hang_up(self)
	if self.__sock then self.__sock:drop() end
	self.__sock = false
end

function Channel:close()
	self.__closed = true
	hang_up(self)
end

---Drops the connection. The next request goes to that host.
---@param host string
---@param port? integer
function Channel:changehost(host, port)
	self.__host, self.__port = host, port or self.__port
	hang_up(self)
end

---@param backup? (string|{ host: string, port: integer })[]
function Channel:changebackup(backup) self.__backup = backup end

function Channel:__gc()
	if self.__sock and self.__sock.is_open then socket.shutdown(self.__sock[1]) end
end

return socketchannel
