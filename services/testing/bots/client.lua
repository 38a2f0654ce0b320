-- A bot's side of the protocol: connections, requests and acknowledgements. It decodes replies, and only counts pushes.
local skynet = require "skynet"
local json = require "skyloom.json"
local link = require "skyloom.internal.testing.bots.link"
local tally = require "skyloom.internal.testing.bots.tally"

local hpc, match = skynet.hpc, string.match

-- In hundredths of a second: the pause that keeps a script from spinning while it has no connection.
local RETRY_PAUSE = 10
-- A room's frames must be acknowledged before more than this many have come.
local MOST_UNACKNOWLEDGED = 4
local LOGINS = { ["sys.guest"] = true, ["sys.register"] = true, ["sys.login"] = true, ["sys.login_with"] = true,
	["sys.resume"] = true }

---What the bots of one service share.
---@class skyloom.internal.Crew
---@field urls string[]
---@field count integer
---@field timeout number seconds
---@field tally skyloom.internal.Tally
---@field stopped boolean
---@field busy integer the calls and connects that wait for the server

---@class skyloom.internal.BotEvents
---@field on_push fun(name: string, text: string): boolean gives whether some of the script is now ready to run
---@field on_login fun(login: table)
---@field on_drop fun()
---@field on_fault fun(failure: any) a message could not be followed

---@class skyloom.internal.BotClient
---@field crew skyloom.internal.Crew
---@field events skyloom.internal.BotEvents
---@field link? skyloom.internal.Link
---@field loss? string why there is no link
---@field chose? boolean whether that was its own doing
---@field kicked? boolean
---@field next_url integer
---@field last_id integer
---@field login? { token: string, session: string }
---@field seq integer the last push that came
---@field acknowledged integer the last push that has been
---@field frame? string the last frame of a room, if it has not been acknowledged
---@field frames integer how many have not been
---@field calls table<integer, { reply: table?, answered_at: integer?, cmd: string }>
local Client = {}
Client.__index = Client

---@param crew skyloom.internal.Crew
---@param first_url integer counted from 0, and round the list
---@param events skyloom.internal.BotEvents
---@return skyloom.internal.BotClient
function Client.new(crew, first_url, events)
	local self = { crew = crew, events = events, next_url = first_url, calls = {} }
	self.last_id, self.seq, self.acknowledged, self.frames = 0, 0, 0, 0
	return setmetatable(self, Client)
end

---@param loss string
---@param chose? boolean
function Client:drop(loss, chose)
	local open = self.link
	if not open then return end
	self.link, self.loss, self.chose, self.frame, self.frames = nil, loss, chose, nil, 0
	for _, call in pairs(self.calls) do skynet.wakeup(call) end
	self.events.on_drop()
	skynet.fork(open.close)
end

---@param self skyloom.internal.BotClient
---@param request table
local function write(self, request)
	if request.id or self.frame or self.seq > self.acknowledged then
		local frame = self.frame and math.tointeger(match(self.frame, '"frame":(%d+)'))
		local seq = self.seq > self.acknowledged and self.seq or nil
		-- A reply is never asked for again, so the server may forget them all.
		request.ack = { seq = seq, id = request.id and request.id - 1, frame = frame }
		self.acknowledged, self.frame, self.frames = self.seq, nil, 0
	end
	local text, sent = json.encode(request), self.crew.tally.sent
	sent.messages, sent.bytes = sent.messages + 1, sent.bytes + #text
	pcall(self.link.write, text) -- the reader reports a connection that has ended
end

---@param self skyloom.internal.BotClient
---@param name string
---@param text string
---@return boolean woke
local function take_push(self, name, text)
	local pushes = self.crew.tally.pushes
	local counted = pushes[name]
	if counted then
		counted.count, counted.bytes = counted.count + 1, counted.bytes + #text
	else
		pushes[name] = { count = 1, bytes = #text }
	end
	if name == "sys.state" then
		self.frame, self.frames = text, self.frames + 1
	elseif name == "sys.kicked" then
		self.kicked = true
	end
	if self.frames >= MOST_UNACKNOWLEDGED or name == "sys.heartbeat" then write(self, { cmd = "sys.ping" }) end
	return self.events.on_push(name, text)
end

---@param self skyloom.internal.BotClient
---@param text string
---@return boolean woke
local function take(self, text)
	local name = match(text, '^{"push":"([^"\\]*)"')
	if name then return take_push(self, name, text) end
	local seq
	seq, name = match(text, '^{"seq":(%d+),"push":"([^"\\]*)"')
	if name then
		self.seq = math.tointeger(seq) or self.seq
		return take_push(self, name, text)
	end

	local arrived_at, message = hpc(), json.decode(text)
	if message.push then
		self.seq = message.seq or self.seq
		return take_push(self, message.push, text)
	end
	local call = self.calls[message.id]
	if not call then return false end
	call.reply, call.answered_at = message, arrived_at
	if message.ok and LOGINS[call.cmd] then
		self.login = message.result
		if not message.result.replayed then self.seq, self.acknowledged = 0, 0 end
		self.events.on_login(message.result)
	end
	skynet.wakeup(call)
	return true
end

---@param self skyloom.internal.BotClient
---@param open skyloom.internal.Link
local function read_all(self, open)
	local received, read = self.crew.tally.received, open.read
	while self.link == open do
		local is_open, text = pcall(read)
		if not is_open or not text or self.link ~= open then return end
		received.messages, received.bytes = received.messages + 1, received.bytes + #text
		-- The script sees messages in the order that they came.
		if take(self, text) then skynet.yield() end
	end
end

---@param self skyloom.internal.BotClient
---@param open skyloom.internal.Link
local function listen(self, open)
	local followed, failure = pcall(read_all, self, open)
	if not followed then self.events.on_fault(failure) end
	if self.link ~= open then return end
	local bots = self.crew.tally.bots
	bots.disconnects = bots.disconnects + 1
	self:drop(self.kicked and "the bot was kicked" or "the connection was lost")
end

---Drops any connection, and connects to the next URL.
---@return string? failure
function Client:dial()
	self:drop("the bot is reconnecting", true)
	local crew = self.crew
	local url = crew.urls[self.next_url % #crew.urls + 1]
	self.next_url, crew.busy = self.next_url + 1, crew.busy + 1
	local began = hpc()
	local opened, open = pcall(link.open, url, crew.timeout)
	crew.busy = crew.busy - 1
	tally.count_call(crew.tally, "(connect)", opened and hpc() - began or nil, not opened and "unreachable" or nil)
	if not opened then
		if self.chose then self.loss, self.chose = "the server cannot be reached", false end
		return ("cannot reach %s: %s"):format(url, tostring(open):match ".*: (.*)" or open)
	end
	self.link, self.kicked = open, nil
	skynet.fork(listen, self, open)
end

---@param cmd string
---@param args? table
---@return { ok: boolean?, result: any, error: skyloom.BotError? } reply the server's, or one that says why none came
function Client:call(cmd, args)
	local crew, call, open = self.crew, { cmd = cmd }, self.link
	local began = hpc()
	if open then
		self.last_id = self.last_id + 1
		local id = self.last_id
		write(self, { id = id, cmd = cmd, args = args })
		self.calls[id], crew.busy = call, crew.busy + 1
		skynet.sleep(crew.timeout * 100, call)
		self.calls[id], crew.busy = nil, crew.busy - 1
	else
		skynet.sleep(RETRY_PAUSE)
	end
	local reply = call.reply or {
		error = open and self.link == open and { code = "timed_out", message = "no reply came in time" }
			or { code = "disconnected", message = self.loss },
	}
	tally.count_call(crew.tally, cmd, call.reply and call.answered_at - began, reply.error and reply.error.code)
	if cmd == "sys.logout" and reply.ok then self:drop("the bot has logged out", true) end
	return reply
end

---@param cmd string
---@param args? table
---@return boolean sent
function Client:send(cmd, args)
	if not self.link then return false end
	write(self, { cmd = cmd, args = args })
	local command = tally.command(self.crew.tally, cmd)
	command.sent = command.sent + 1
	return true
end

return Client
