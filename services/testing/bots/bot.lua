-- What a script can do with its bot. A push is decoded only if the script asks for it.
local skynet = require "skynet"
local json = require "skyloom.json"
local logger = require "skyloom.internal.api.logger"
local Client = require "skyloom.internal.testing.bots.client"
local Mirror = require "skyloom.internal.testing.mirror"

local hpc = skynet.hpc

-- The least time between two attempts to resume.
local RETRY_SECONDS = 0.1

---@alias skyloom.BotError { code: string, message: string }

---@class skyloom.Bot
---@field number integer from 1 to `count`
---@field count integer how many bots the run has
---@field id? integer the player's id, once it has logged in
---@field room? skyloom.Mirror what it sees of its room, after `mirror`
---@field package _crew skyloom.internal.Crew
---@field package _client skyloom.internal.BotClient
---@field package _mirrors? boolean
---@field package _ended? boolean
---@field package _handlers table<string, fun(data: any)>
---@field package _unclaimed table<string, string> the latest push of each name that `wait` has not given
---@field package _waiting table<string, table>
local Bot = {}
Bot.__index = Bot

---Once the run or the bot is over, its coroutines stop here for good. An error could be caught by the script.
---@param self skyloom.Bot
local function halt_if_over(self)
	while self._ended or self._crew.stopped do skynet.wait() end
end

---@param self skyloom.Bot
---@param failure? any
local function finish(self, failure)
	if self._ended then return end
	self._ended = true
	self._client:drop("the bot has ended")
	local counts = self._crew.tally
	counts.bots.ended = counts.bots.ended + 1
	if failure == nil then return end
	local text = logger.describe(failure)
	counts.bots.failed, counts.failures[text] = counts.bots.failed + 1, (counts.failures[text] or 0) + 1
end

---@param self skyloom.Bot
---@param handler fun(data: any)
---@param text string
local function run_handler(self, handler, text)
	local ran, failure = pcall(handler, json.decode(text).data)
	if not ran then finish(self, failure) end
end

---@param self skyloom.Bot
---@return skyloom.internal.BotEvents
local function events_for(self)
	local events = {}
	function events.on_push(name, text)
		self._unclaimed[name] = text
		if name == "sys.state" and self._mirrors then
			self.room = Mirror.follow(self.room, json.decode(text).data)
		elseif name == "sys.left" and self.room and self.room.id == json.decode(text).data.room then
			self.room = nil
		end
		local handler, waiter = self._handlers[name], self._waiting[name]
		if handler then skynet.fork(run_handler, self, handler, text) end
		if waiter then skynet.wakeup(waiter) end
		return (handler or waiter) ~= nil
	end
	function events.on_login(login)
		self.id = login.player
		if not login.replayed then self.room = nil end
	end
	function events.on_drop()
		for _, waiter in pairs(self._waiting) do skynet.wakeup(waiter) end
	end
	function events.on_fault(failure) finish(self, ("cannot follow the server's message: %s"):format(failure)) end
	return events
end

---@param cmd any
local function expect_command(cmd)
	if type(cmd) ~= "string" then error(("a command's name is a string, not %s"):format(cmd), 3) end
end

---@param self skyloom.Bot
---@return string? failure
local function dial(self)
	halt_if_over(self)
	return self._client:dial()
end

---Drops any connection, and opens one to the next URL, with no login. Raises if it cannot.
function Bot:connect()
	local failure = dial(self)
	if failure then error(failure, 2) end
end

---Hangs up without a word. The login lasts for the gateway's grace time.
function Bot:disconnect() self._client:drop("the bot has disconnected", true) end

---@return string? loss why the bot has no connection
function Bot:lost() return not self._client.link and self._client.loss or nil end

---Runs a command, and gives true and its result, or false and its error.
---@param cmd string
---@param args? table
---@return boolean ok
---@return any|skyloom.BotError
function Bot:try(cmd, args)
	halt_if_over(self)
	expect_command(cmd)
	local reply = self._client:call(cmd, args)
	if self._ended then halt_if_over(self) end
	if reply.ok then return true, reply.result end
	return false, reply.error
end

---Runs a command and gives its result. An error ends the bot.
---@param cmd string
---@param args? table
---@return any
function Bot:call(cmd, args)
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
	expect_command(cmd)
	return self._client:send(cmd, args)
end

---Has each push of that name run `handler(data)`, which may wait. It replaces an earlier one.
---@param push string
---@param handler? fun(data: any)
function Bot:on(push, handler) self._handlers[push] = handler end

---Keeps `bot.room` up to date from the next snapshot on. Every frame is then decoded.
function Bot:mirror() self._mirrors = true end

---Gives the data of the latest push of that name that it has not given yet, and waits for one if there is none.
---@param push string
---@param seconds? number after which it raises; `--timeout` by default
---@return any
function Bot:wait(push, seconds)
	if self._waiting[push] then error(('the bot is already waiting for "%s"'):format(push), 2) end
	seconds = seconds or self._crew.timeout
	if self._client.link and not self._unclaimed[push] then
		self._waiting[push] = {}
		skynet.sleep(seconds * 100, self._waiting[push])
		self._waiting[push] = nil
	end
	halt_if_over(self)
	local text = self._unclaimed[push]
	self._unclaimed[push] = nil
	if text then return json.decode(text).data end
	error(('no push "%s" came: %s'):format(push, self:lost() or ("%g s have passed"):format(seconds)), 2)
end

---@param seconds number
function Bot:sleep(seconds)
	skynet.sleep(math.max(seconds, 0) * 100)
	halt_if_over(self)
end

---Calls `step` now and then at that interval, until it returns false. A turn that is missed is left out.
---@param seconds number
---@param step fun(): boolean?
function Bot:every(seconds, step)
	if type(seconds) ~= "number" or seconds <= 0 then error("bot:every takes an interval above 0, in seconds", 2) end
	local interval, due = seconds * 1e9, hpc()
	while step() ~= false do
		local now = hpc()
		due = due + interval * math.max(1, math.ceil((now - due) / interval))
		self:sleep((due - now) / 1e9)
	end
end

---Drops the connection and resumes the login on the next URL, trying until `--timeout` has passed.
---@return boolean replayed whether the login went on, with the pushes that it had missed
function Bot:resume()
	local login = self._client.login or error("a bot must log in before it can resume", 2)
	local deadline = hpc() + self._crew.timeout * 1e9
	while true do
		local failure = dial(self)
		if not failure then
			local args = { token = login.token, session = login.session, seq = self._client.seq }
			local ok, result = self:try("sys.resume", args)
			if ok then return result.replayed end
			failure = ("sys.resume failed with %s: %s"):format(result.code, result.message)
		end
		if hpc() > deadline then error(failure, 2) end
		self:sleep(RETRY_SECONDS * (1 + math.random()))
	end
end

---Starts a bot on a script.
---@param crew skyloom.internal.Crew
---@param number integer
---@param script fun(bot: skyloom.Bot)
---@return fun() stop ends it, as a failure if it has lost its connection
return function(crew, number, script)
	local bot = { number = number, count = crew.count, _crew = crew, _handlers = {}, _unclaimed = {}, _waiting = {} }
	setmetatable(bot, Bot)
	bot._client = Client.new(crew, number - 1, events_for(bot))
	skynet.fork(function()
		local failure = dial(bot)
		if failure then return finish(bot, failure) end
		local ran, raised = pcall(script, bot)
		finish(bot, not ran and logger.describe(raised) or nil)
	end)
	return function() finish(bot, not bot._client.chose and bot:lost() or nil) end
end
