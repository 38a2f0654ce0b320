-- The fake client of `skyloom test`. It speaks the real protocol to the game's gateway, over a connection in memory.
local skynet = require "skynet"
local Client = require "skyloom.internal.testing.client"
local Queue = require "skyloom.internal.kit.queue"
local clock = require "skyloom.internal.testing.test.clock"
local compare = require "skyloom.internal.testing.test.compare"
local json = require "skyloom.json"
local outcome = require "skyloom.internal.kit.outcome"
local runner = require "skyloom.internal.testing.test.runner"
local services = require "skyloom.internal.api.services"
local sorted_keys = require "skyloom.internal.kit.sorted_keys"
local store_player = require "skyloom.internal.testing.test.stored_player"
local tally = require "skyloom.internal.testing.tally"
local time = require "skyloom.internal.kit.time"

---@class skyloom.TestClient
---@field id integer the player's id, once it has logged in
---@field token string
---@field room? skyloom.Mirror what it sees of its room, from the first snapshot until it leaves
---@field package _client skyloom.internal.Client
---@field package _unread table<string, skyloom.Queue> the texts of pushes, by name; no queue is empty
local FakeClient = {}
FakeClient.__index = FakeClient

---@type skyloom.internal.ClientOptions
local CLIENT_OPTIONS = {
	frames_per_ack = 1,
	on_login = function(self, login) self.token = login.token end,
	on_push = function(self, name, text)
		if name == "sys.state" or name == "sys.heartbeat" then return end
		self._unread[name] = self._unread[name] or Queue.new()
		self._unread[name]:push(text)
	end,
	on_lost = function(_, failure)
		if failure then error(failure, 0) end
	end,
}

---@type table<integer, string> by the gateway's address, which changes with a restart
local urls = {}

---@param self skyloom.TestClient
local function connect(self)
	local gateway = services.resolve "skyloom.gateway"
		or error("test.client needs a gateway: the game's start service must call gateway.open", 0)
	if not urls[gateway] then
		urls[gateway] = "tcp://127.0.0.1:" .. outcome.unwrap(skynet.call(gateway, "lua", "run", "open_loopback"))
	end
	self._client:connect(urls[gateway])
end

---@param self any
---@param command any
local function check(self, command)
	if getmetatable(self) ~= FakeClient then error('call a client\'s methods with a colon, as in ada:call "look"', 0) end
	if type(command) ~= "string" then error("a command's name is a string, not a " .. type(command), 0) end
	if self._client.connection then return end
	error(('cannot send "%s": the client is not connected (client:login connects it again)'):format(command), 0)
end

---Sends a request, and waits for its reply.
---@param command string
---@param args? table
---@return boolean ok
---@return any result or else the error, `{ code = ..., message = ... }`
function FakeClient:try(command, args)
	check(self, command)
	clock.allow_round_trip()
	local reply = self._client:call(command, args)
		or error(('the connection closed before the reply to "%s"'):format(command), 0)
	if reply.ok then return true, reply.result end
	return false, reply.error
end

---Like `try`, for a request that must succeed.
---@param command string
---@param args? table
---@return any result
function FakeClient:call(command, args)
	local ok, result = FakeClient.try(self, command, args)
	if not ok then error(compare.report(('"%s" was refused'):format(command), "a result", compare.show(result)), 0) end
	return result
end

---Like `try`, for a request that must be refused.
---@param command string
---@param args? table
---@return string code
function FakeClient:refused(command, args)
	local ok, result = FakeClient.try(self, command, args)
	if ok then error(compare.report(('"%s" succeeded'):format(command), "a refusal", compare.show(result)), 0) end
	return result.code
end

---Sends a request that gets no reply. It never yields.
---@param command string
---@param args? table
function FakeClient:send(command, args)
	check(self, command)
	self._client:send { cmd = command, args = args }
end

---Takes the oldest unread push of that name, and lets time pass until there is one.
---@param name string
---@param seconds? number 60 by default
---@return any data
function FakeClient:expect(name, seconds)
	seconds = seconds or 60
	time.to_nanoseconds("client:expect", seconds, 0)
	local queue = clock.await(function() return self._unread[name] end, seconds + runner.longest_round_trip())
	if not queue then
		local actual = next(self._unread) and "only " .. table.concat(sorted_keys(self._unread), ", ") or "none"
		error(compare.report(("no such push came in %s s"):format(seconds), name, actual), 0)
	end
	if #queue == 1 then self._unread[name] = nil end
	return json.decode(queue:pop()).data
end

---Takes all the unread pushes of that name, once nothing more is on its way. No time passes, except with `--latency`.
---@param name string
---@return any[] data
function FakeClient:pushes(name)
	clock.settle()
	local queue, list = self._unread[name] or {}, {}
	self._unread[name] = nil
	for index = 1, #queue do list[index] = json.decode(queue:pop()).data end
	return list
end

---Drops the connection. The session lasts for the gateway's grace period.
function FakeClient:disconnect()
	clock.settle()
	if self._client:disconnect() then clock.settle() end
end

---Reconnects, and continues the session if it still exists.
---@return boolean replayed false if a new session began
function FakeClient:resume()
	self:disconnect()
	connect(self)
	local args = self._client:resume_args()
	args.token = self.token
	return self:call("sys.resume", args).replayed
end

---Returns once the player is saved and the connection has closed.
function FakeClient:logout()
	self:call "sys.logout"
	self.room = nil
	self:disconnect()
end

---Reconnects, and starts a new session for the same player.
function FakeClient:login()
	self:disconnect()
	connect(self)
	self:call("sys.resume", { token = self.token })
end

---@param options skyloom.TestClientOptions
---@return skyloom.TestClient
return function(options)
	local self = setmetatable({ _unread = {} }, FakeClient)
	self._client = Client.new(self, CLIENT_OPTIONS, tally.new())
	self._client.mirrors = true
	connect(self)
	if options.guest == false then return self end
	if options.state then
		self:call("sys.resume", { token = store_player(options.state, options.upgrades) })
	else
		self:call "sys.guest"
	end
	runner.settle()
	return self
end
