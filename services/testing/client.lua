-- A client of the protocol in docs/protocol.md. It has two kinds of owner: a fake client of `skyloom test`, and a bot.
-- It decodes replies, but passes pushes on as text, so that a push which nobody reads costs little.
local skynet = require "skynet"
local json = require "skyloom.json"
local mirror = require "skyloom.internal.testing.mirror"
local time = require "skyloom.internal.kit.time"
local transport = require "skyloom.internal.testing.transport"

local match = string.match

local LOGINS = { ["sys.guest"] = true, ["sys.register"] = true, ["sys.login"] = true, ["sys.login_with"] = true,
	["sys.resume"] = true }

---@class skyloom.internal.ClientOptions
---@field frames_per_ack integer at most 4, which is the protocol's limit
---@field yields? boolean after a message that wakes the owner, let it run before the next message is read
---@field on_login? fun(owner: any, login: table)
---@field on_push fun(owner: any, name: string, text: string): boolean? returns true if it has woken the owner
---@field on_lost fun(owner: any, failure: any) the server has closed, or handling its message has raised `failure`

---@alias skyloom.internal.Request { id: integer, cmd: string, reply: table?, replied_at: number? }

---@class skyloom.internal.Client
---@field owner table the client keeps its `id` and `room` up to date
---@field options skyloom.internal.ClientOptions
---@field traffic? { sent: skyloom.internal.Traffic, received: skyloom.internal.Traffic } where to count messages
---@field mirrors? boolean whether to decode frames and apply them to the owner's `room`
---@field connection? skyloom.internal.ClientConnection
---@field login? { token: string, session: string }
---@field requests table<integer, skyloom.internal.Request> by id, those that wait for a reply
---@field last_id integer
---@field seq integer of the last push received
---@field acked_seq integer
---@field last_frame? string nil once it is acknowledged
---@field unacked_frames integer
local Client = {}
Client.__index = Client

---@param owner table
---@param options skyloom.internal.ClientOptions
---@return skyloom.internal.Client
function Client.new(owner, options)
	local self = { owner = owner, options = options, requests = {} }
	self.last_id, self.seq, self.acked_seq, self.unacked_frames = 0, 0, 0, 0
	return setmetatable(self, Client)
end

---Sends a message, with any acknowledgements that are due. The client must be connected.
---@param message { id: integer?, cmd: string, args: table?, ack: table? }
function Client:send(message)
	if message.id or self.last_frame or self.seq > self.acked_seq then
		local frame = self.last_frame and math.tointeger(match(self.last_frame, '"frame":(%d+)'))
		local seq = self.seq > self.acked_seq and self.seq or nil
		-- A request is never sent again, so the server may forget all earlier replies.
		message.ack = { seq = seq, id = message.id and message.id - 1, frame = frame }
		self.acked_seq, self.last_frame, self.unacked_frames = self.seq, nil, 0
	end
	local text, sent = json.encode(message), self.traffic and self.traffic.sent
	if sent then sent.messages, sent.bytes = sent.messages + 1, sent.bytes + #text end
	pcall(self.connection.write, text) -- the reader reports a connection that has ended
end

---Sends a request, whose reply `await` waits for.
---@param cmd string
---@param args? table
---@return skyloom.internal.Request
function Client:request(cmd, args)
	self.last_id = self.last_id + 1
	self:send { id = self.last_id, cmd = cmd, args = args }
	return { id = self.last_id, cmd = cmd, reply = nil, replied_at = nil } -- the nils reserve their slots
end

---@param request skyloom.internal.Request
---@param timeout? number seconds
---@return table? reply nil if the time ran out or the connection ended
function Client:await(request, timeout)
	self.requests[request.id] = request
	if timeout then time.sleep(timeout, request) else skynet.wait(request) end
	self.requests[request.id] = nil
	return request.reply
end

---@return table args of the `sys.resume` that continues the session
function Client:resume_args()
	local login = self.login or {}
	return { token = login.token, session = login.session, seq = self.seq }
end

---@param self skyloom.internal.Client
---@param seq? string|integer
---@param name string
---@param text string
---@return boolean? woke_owner
local function handle_push(self, seq, name, text)
	local owner, options = self.owner, self.options
	if seq then self.seq = math.tointeger(seq) or self.seq end
	if name == "sys.state" then
		self.last_frame, self.unacked_frames = text, self.unacked_frames + 1
		if self.unacked_frames >= options.frames_per_ack then self:send { cmd = "sys.ping" } end
		if self.mirrors then owner.room = mirror.apply(owner.room, json.decode(text).data) end
	elseif name == "sys.heartbeat" then
		self:send { cmd = "sys.ping" }
	elseif name == "sys.left" and owner.room and owner.room.id == json.decode(text).data.room then
		owner.room = nil
	end
	return options.on_push(owner, name, text)
end

---@param self skyloom.internal.Client
---@param text string
---@return boolean? woke_owner
local function handle_message(self, text)
	local seq, name = nil, match(text, '^{"push":"([^"\\]*)"')
	if not name then seq, name = match(text, '^{"seq":(%d+),"push":"([^"\\]*)"') end
	if name then return handle_push(self, seq, name, text) end

	local now, message = time.now(), json.decode(text)
	if message.push then return handle_push(self, message.seq, message.push, text) end
	local request = self.requests[message.id]
	if not request then return false end
	request.reply, request.replied_at = message, now
	if message.ok and LOGINS[request.cmd] then
		self.login, self.owner.id = message.result, message.result.player
		if not message.result.replayed then self.seq, self.acked_seq, self.owner.room = 0, 0, nil end
		if self.options.on_login then self.options.on_login(self.owner, message.result) end
	end
	skynet.wakeup(request)
	return true
end

---@param self skyloom.internal.Client
---@param connection skyloom.internal.ClientConnection
local function read_messages(self, connection)
	local received, read = self.traffic and self.traffic.received, connection.read
	while self.connection == connection do
		local is_open, text = pcall(read)
		if not is_open or not text or self.connection ~= connection then return end
		if received then received.messages, received.bytes = received.messages + 1, received.bytes + #text end
		if handle_message(self, text) and self.options.yields then skynet.yield() end
	end
end

---Raises if the server cannot be reached. The client must not be connected.
---@param url string
---@param timeout? number seconds
function Client:connect(url, timeout)
	local connection = transport.open(url, timeout)
	self.connection = connection
	skynet.fork(function()
		local _, failure = pcall(read_messages, self, connection)
		if self.connection == connection and self:disconnect() then self.options.on_lost(self.owner, failure) end
	end)
end

---Closes the connection without logging out, and wakes the requests that wait on it.
---@return boolean was_connected
function Client:disconnect()
	local connection = self.connection
	if not connection then return false end
	self.connection, self.last_frame, self.unacked_frames = nil, nil, 0
	for _, request in pairs(self.requests) do skynet.wakeup(request) end
	skynet.fork(connection.close)
	return true
end

return Client
