-- A fake client. It speaks the real protocol to the game's gateway, over a connection in memory.
local skynet = require "skynet"
local socket = require "skynet.socket"
local Mirror = require "skyloom.internal.testing.mirror"
local clock = require "skyloom.internal.testing.test.clock"
local compare = require "skyloom.internal.testing.test.compare"
local json = require "skyloom.json"
local nanoseconds = require("skyloom.internal.kit.time").to_nanoseconds
local services = require "skyloom.internal.api.services"
local trial = require "skyloom.internal.testing.test.trial"

local PUSH_PATIENCE = 60

---@class skyloom.TestClient
---@field id integer the player's, once it has logged in
---@field token string
---@field room? skyloom.Mirror what it sees of its room, from the first snapshot until it leaves
---@field package session? string
---@field package socket? integer while it is connected
---@field package last_id integer
---@field package seq integer the last push that arrived
---@field package waiting table<integer, { logs_in?: boolean, reply?: table }> by request id
---@field package unread table<string, { first: integer, last: integer, [integer]: any }> pushes' data by name
local Client = {}
Client.__index = Client

---@type integer?
local port

---@param self skyloom.TestClient
---@param request table
local function write(self, request)
	socket.write(self.socket, string.pack(">s4", json.encode(request)))
end

---@param self skyloom.TestClient
---@param push { push: string, seq?: integer, data: any }
local function take_push(self, push)
	if push.push == "sys.heartbeat" then return write(self, { cmd = "sys.ping" }) end
	if push.push == "sys.state" then
		self.room = Mirror.follow(self.room, push.data)
		return write(self, { cmd = "sys.ping", ack = { frame = push.data.frame } })
	end
	if push.push == "sys.left" and self.room and self.room.id == push.data.room then self.room = nil end
	self.seq = push.seq or self.seq
	local queue = self.unread[push.push] or { first = 1, last = 0 }
	self.unread[push.push], queue.last = queue, queue.last + 1
	queue[queue.last] = push.data
end

---@param self skyloom.TestClient
---@param id integer
local function read_until_closed(self, id)
	local waiting = self.waiting
	while true do
		local header = socket.read(id, 4)
		local text = header and socket.read(id, (string.unpack(">I4", header)))
		if not text or self.socket ~= id then break end
		local message = json.decode(text)
		if message.push then
			take_push(self, message)
		elseif waiting[message.id] then
			local result = message.result
			if waiting[message.id].logs_in and message.ok then
				self.id, self.token, self.session = result.player, result.token, result.session
				if not result.replayed then self.seq, self.room = 0, nil end
			end
			waiting[message.id].reply = message
			skynet.wakeup(waiting[message.id])
			waiting[message.id] = nil
		end
	end
	if self.socket == id then
		self.socket = nil
		socket.close(id)
	end
	for _, request in pairs(waiting) do skynet.wakeup(request) end
end

---@param self skyloom.TestClient
local function connect(self)
	if not port then
		local gateway = services.resolve "skyloom.gateway"
			or error("test.client needs a gateway: the game's start service must call gateway.open", 0)
		local ok, result = skynet.call(gateway, "lua", "run", "open_loopback")
		port = ok and result or error(result, 0)
	end
	self.socket, self.waiting = assert(socket.open("127.0.0.1", port)), {}
	skynet.fork(read_until_closed, self, self.socket)
end

local LOGINS = { guest = true, register = true, login = true, login_with = true, resume = true }

---@param self any
---@param command any
local function check(self, command)
	if getmetatable(self) ~= Client then error('call a client\'s methods with a colon, as in ada:call "look"', 0) end
	if type(command) ~= "string" then error("a command's name is a string, not a " .. type(command), 0) end
	if not self.socket then error(('cannot send "%s": the client is not connected'):format(command), 0) end
end

---Sends a request, and waits for its reply.
---@param command string
---@param args? table
---@return boolean ok
---@return any result or else the error, `{ code = ..., message = ... }`
function Client:try(command, args)
	check(self, command)
	self.last_id = self.last_id + 1
	local request = { logs_in = LOGINS[command:match "^sys%.(.*)"] }
	write(self, { id = self.last_id, cmd = command, args = args })
	self.waiting[self.last_id] = request
	skynet.wait(request)
	local reply = request.reply or error(('the connection closed before the reply to "%s"'):format(command), 0)
	if reply.ok then return true, reply.result end
	return false, reply.error
end

---The same, for a request that must succeed.
---@param command string
---@param args? table
---@return any result
function Client:call(command, args)
	local ok, result = Client.try(self, command, args)
	if not ok then error(compare.report(('"%s" was refused'):format(command), "a result", compare.show(result)), 0) end
	return result
end

---The same, for a request that must be refused.
---@param command string
---@param args? table
---@return string code
function Client:refused(command, args)
	local ok, result = Client.try(self, command, args)
	if ok then error(compare.report(('"%s" succeeded'):format(command), "a refusal", compare.show(result)), 0) end
	return result.code
end

---Sends a request that gets no reply. It never yields.
---@param command string
---@param args? table
function Client:send(command, args)
	check(self, command)
	write(self, { cmd = command, args = args })
end

---Takes the oldest unread push of that name, and lets time pass until there is one.
---@param name string
---@param seconds? number 60 by default
---@return any data
function Client:expect(name, seconds)
	seconds = seconds or PUSH_PATIENCE
	nanoseconds("client:expect", seconds, 0)
	local queue = clock.await(function() return self.unread[name] end, seconds)
	if not queue then
		local others = {}
		for other in pairs(self.unread) do others[#others + 1] = other end
		table.sort(others)
		local actual = others[1] and "only " .. table.concat(others, ", ") or "none"
		error(compare.report(("no such push came in %s s"):format(seconds), name, actual), 0)
	end
	local data = queue[queue.first]
	queue[queue.first], queue.first = nil, queue.first + 1
	if queue.first > queue.last then self.unread[name] = nil end
	return data
end

---Takes all the unread pushes of that name, once nothing more is on its way. No time passes.
---@param name string
---@return any[] data
function Client:pushes(name)
	trial.settle()
	local queue = self.unread[name]
	self.unread[name] = nil
	return queue and table.move(queue, queue.first, queue.last, 1, {}) or {}
end

---Loses the connection. The login stays for the gateway's grace time.
function Client:disconnect()
	trial.settle()
	local id = self.socket
	self.socket = nil
	if id then socket.close(id) end
	trial.settle()
end

---Connects again, and carries the login on if it is still there.
---@return boolean replayed false if this is a new login
function Client:resume()
	self:disconnect()
	connect(self)
	return self:call("sys.resume", { token = self.token, session = self.session, seq = self.seq }).replayed
end

---Returns once the player is saved and the connection has closed.
function Client:logout()
	self:call "sys.logout"
	self.room = nil
	self:disconnect()
end

---Connects again, for a new login of the same player.
function Client:login()
	self:disconnect()
	connect(self)
	self:call("sys.resume", { token = self.token })
end

---@param as_guest boolean
---@return skyloom.TestClient
return function(as_guest)
	local self = setmetatable({ last_id = 0, seq = 0, waiting = {}, unread = {} }, Client)
	connect(self)
	if as_guest then
		self:call "sys.guest"
		trial.settle()
	end
	return self
end
