-- What a script can do with its bot. A push is decoded only if the script asks for it.
local skynet = require "skynet"
local Client = require "skyloom.internal.testing.client"
local expect = require "skyloom.internal.kit.expect"
local logger = require "skyloom.internal.api.logger"
local tally = require "skyloom.internal.testing.tally"
local time = require "skyloom.internal.kit.time"

-- The pause that keeps a script from spinning while it has no connection.
local RETRY_SECONDS = 0.1
local BAD_NAME = "a command's name is a string, not %s"

---@alias skyloom.BotError { code: string, message: string }

---@class skyloom.Bot
---@field number integer from 1 to `count`
---@field count integer how many bots the run has
---@field id? integer the player's id, once it has logged in
---@field room? skyloom.Mirror what it sees of its room, after `mirror`
---@field package _group skyloom.internal.BotGroup
---@field package _client skyloom.internal.Client
---@field package _next_url integer counted from 0; it wraps round the list
---@field package _loss? string why it has no connection
---@field package _closed_itself? boolean
---@field package _kicked? boolean
---@field package _ended? boolean
---@field package _handlers table<string, fun(data: any)>
---@field package _unread table<string, string> the latest push of each name, until `wait` returns it
---@field package _waiting table<string, table>
local Bot = {}
Bot.__index = Bot

---Once the run or the bot is over, its coroutines stop here for good. If this raised, the script could catch it.
---@param self skyloom.Bot
local function halt_if_over(self)
	while self._ended or self._group.stopped do skynet.wait() end
end

---@param self skyloom.Bot
---@param loss string
---@param closed_itself? boolean
local function note_loss(self, loss, closed_itself)
	self._loss, self._closed_itself = loss, closed_itself
	for _, waiter in pairs(self._waiting) do skynet.wakeup(waiter) end
end

---@param self skyloom.Bot
---@param reason string
local function disconnect(self, reason)
	if self._client:disconnect() then note_loss(self, reason, true) end
end

---@param self skyloom.Bot
---@param failure? any
local function finish(self, failure)
	if self._ended then return end
	self._ended = true
	disconnect(self, "the bot has ended")
	local counts = self._group.tally
	counts.bots.ended = counts.bots.ended + 1
	if failure == nil then return end
	local text = logger.describe(failure)
	counts.bots.failed, counts.failures[text] = counts.bots.failed + 1, (counts.failures[text] or 0) + 1
end

---@param self skyloom.Bot
---@param handler fun(data: any)
---@param data any
local function run_handler(self, handler, data)
	local ok, failure = pcall(handler, data)
	if not ok then finish(self, failure) end
end

---@type skyloom.internal.ClientOptions
local CLIENT_OPTIONS = {
	frames_per_ack = 4,
	is_binary = true,
	yields = true, -- so that the script sees messages in the order in which they came
	on_push = function(self, name, text)
		local pushes = self._group.tally.pushes
		local counted = pushes[name] or { count = 0, bytes = 0 }
		pushes[name], counted.count, counted.bytes = counted, counted.count + 1, counted.bytes + #text
		self._unread[name] = text
		if name == "sys.kicked" then self._kicked = true end
		local handler, waiter = self._handlers[name], self._waiting[name]
		if handler then skynet.fork(run_handler, self, handler, self._client:data_of(text)) end
		if waiter then skynet.wakeup(waiter) end
		return (handler or waiter) ~= nil
	end,
	on_lost = function(self, failure)
		if failure then return finish(self, ("cannot follow the server's message: %s"):format(failure)) end
		local bots = self._group.tally.bots
		bots.disconnects = bots.disconnects + 1
		note_loss(self, self._kicked and "the bot was kicked" or "the connection was lost")
	end,
}

---Drops any connection, and connects to the next URL.
---@param self skyloom.Bot
---@return string? failure
local function connect(self)
	halt_if_over(self)
	disconnect(self, "the bot is reconnecting")
	local group, began = self._group, time.now()
	local url = group.urls[self._next_url % #group.urls + 1]
	self._next_url, self._kicked, group.tally.pending = self._next_url + 1, nil, group.tally.pending + 1
	local ok, failure = pcall(Client.connect, self._client, url, group.timeout)
	group.tally.pending = group.tally.pending - 1
	tally.count_call(group.tally, "(connect)", ok and time.now() - began or nil, not ok and "unreachable" or nil)
	if ok then return nil end
	if self._closed_itself then note_loss(self, "the server cannot be reached") end
	return ("cannot reach %s: %s"):format(url, tostring(failure):match ".*: (.*)" or failure)
end

---Drops any connection, and opens one to the next URL, without logging in. Raises if it cannot.
function Bot:connect()
	local failure = connect(self)
	if failure then error(failure, 2) end
end

---Drops the connection without logging out. The session lasts for the gateway's grace period.
function Bot:disconnect() disconnect(self, "the bot has disconnected") end

---@return string? loss why the bot has no connection
function Bot:lost() return not self._client.connection and self._loss or nil end

---Runs a command, and returns true and its result, or false and its error.
---@param cmd string
---@param args? table
---@return boolean ok
---@return any|skyloom.BotError
function Bot:try(cmd, args)
	halt_if_over(self)
	expect(type(cmd) == "string", BAD_NAME, cmd)
	local client, group = self._client, self._group
	local connection, reply, latency = client.connection, nil, nil
	if connection then reply, latency = client:call(cmd, args, group.timeout) else time.sleep(RETRY_SECONDS) end
	reply = reply or {
		error = connection and client.connection == connection and { code = "timed_out", message = "no reply came in time" }
			or { code = "disconnected", message = self._loss },
	}
	tally.count_call(group.tally, cmd, latency, reply.error and reply.error.code)
	if cmd == "sys.logout" and reply.ok then disconnect(self, "the bot has logged out") end
	if self._ended then halt_if_over(self) end
	if reply.ok then return true, reply.result end
	return false, reply.error
end

---Runs a command and returns its result. Raises at an error reply.
---@param cmd string
---@param args? table
---@return any
function Bot:call(cmd, args)
	expect(type(cmd) == "string", BAD_NAME, cmd)
	local ok, result = self:try(cmd, args)
	if not ok then error(("%s failed with %s: %s"):format(cmd, result.code, result.message), 2) end
	return result
end

---Sends a command that gets no reply.
---@param cmd string
---@param args? table
---@return boolean sent false while there is no connection
function Bot:send(cmd, args)
	halt_if_over(self)
	expect(type(cmd) == "string", BAD_NAME, cmd)
	if not self._client.connection then return false end
	self._client:send { cmd = cmd, args = args }
	local counts = tally.command(self._group.tally, cmd)
	counts.sent = counts.sent + 1
	return true
end

---Calls `handler(data)`, which may wait, for each push of that name. It replaces any earlier handler.
---@param push string
---@param handler? fun(data: any)
function Bot:on(push, handler) self._handlers[push] = handler end

---Keeps `bot.room` up to date from the next snapshot on. Every frame is then decoded.
function Bot:mirror() self._client.mirrors = true end

---Returns the data of the latest push of that name. If it has returned that one before, it waits for the next.
---@param push string
---@param seconds? number after which it raises; `--timeout` by default
---@return any
function Bot:wait(push, seconds)
	expect(not self._waiting[push], 'the bot is already waiting for "%s"', push)
	seconds = seconds or self._group.timeout
	if self._client.connection and not self._unread[push] then
		self._waiting[push] = {}
		time.sleep(seconds, self._waiting[push])
		self._waiting[push] = nil
	end
	halt_if_over(self)
	local text = self._unread[push]
	self._unread[push] = nil
	if text then return self._client:data_of(text) end
	error(('no push "%s" came: %s'):format(push, self:lost() or ("%g s have passed"):format(seconds)), 2)
end

---@param seconds number
function Bot:sleep(seconds)
	time.sleep(math.max(seconds, 0))
	halt_if_over(self)
end

---Calls `step` at once and then at that interval, until it returns false. Missed turns are skipped.
---@param seconds number
---@param step fun(): boolean?
function Bot:every(seconds, step)
	expect(type(seconds) == "number" and seconds > 0, "bot:every takes an interval above 0, in seconds")
	local due = time.now()
	while step() ~= false do
		local now = time.now()
		due = due + seconds * math.max(1, math.ceil((now - due) / seconds))
		self:sleep(due - now)
	end
end

---Drops the connection and resumes the session on the next URL, retrying until `--timeout` has passed.
---@return boolean replayed false if a new session began
function Bot:resume()
	expect(self._client.login, "a bot must log in before it can resume")
	local deadline = time.now() + self._group.timeout
	while true do
		local failure = connect(self)
		if not failure then
			local ok, result = self:try("sys.resume", self._client:resume_args())
			if ok then return result.replayed end
			failure = ("sys.resume failed with %s: %s"):format(result.code, result.message)
		end
		if time.now() > deadline then error(failure, 2) end
		self:sleep(RETRY_SECONDS * (1 + math.random()))
	end
end

---Starts a bot on a script.
---@param group skyloom.internal.BotGroup
---@param number integer
---@param script fun(bot: skyloom.Bot)
---@return fun() stop ends the bot, as a failure if it has lost its connection
return function(group, number, script)
	local bot = setmetatable({ number = number, count = group.count, _group = group, _next_url = number - 1 }, Bot)
	bot._client, bot._handlers, bot._unread, bot._waiting = Client.new(bot, CLIENT_OPTIONS, group.tally), {}, {}, {}
	skynet.fork(function()
		local failure = connect(bot)
		if failure then return finish(bot, failure) end
		local ok, raised = pcall(script, bot)
		finish(bot, not ok and logger.describe(raised) or nil)
	end)
	return function() finish(bot, not bot._closed_itself and bot:lost() or nil) end
end
