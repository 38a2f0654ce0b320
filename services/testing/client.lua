-- A client of the protocol in docs/protocol.md. It has two kinds of owner: a fake client of `skyloom test`, and a bot.
-- It decodes replies, but passes pushes on as they came, so that a push which nobody reads costs little.
local skynet = require "skynet"
local frames = require "skyloom.internal.testing.frames"
local json = require "skyloom.json"
local mirror = require "skyloom.internal.testing.mirror"
local time = require "skyloom.internal.kit.time"
local transport = require "skyloom.internal.testing.transport"

local match = string.match

local BINARY_MARK = 1

local LOGINS = { ["sys.guest"] = true, ["sys.register"] = true, ["sys.login"] = true, ["sys.login_with"] = true,
	["sys.resume"] = true }

---@class skyloom.internal.ClientOptions
---@field frames_per_ack integer at most 4, which is the protocol's limit
---@field is_binary? boolean it asks for binary frames
---@field yields? boolean after a message that wakes the owner, let it run before the next message is read
---@field on_login? fun(owner: any, login: table)
---@field on_push fun(owner: any, name: string, message: string): boolean? returns true if it has woken the owner
---@field on_lost fun(owner: any, failure: any) the server has closed, or handling its message has raised `failure`

---@class skyloom.internal.Client
---@field owner table the client keeps its `id` and `room` up to date
---@field options skyloom.internal.ClientOptions
---@field counts skyloom.internal.Tally where it counts its traffic
---@field mirrors? boolean whether to decode frames and apply them to the owner's `room`
---@field connection? skyloom.internal.ClientConnection
---@field login? { token: string, session: string }
---@field requests table<integer, { cmd: string, sent_at: number, reply: table?, latency: number? }> by id
---@field last_id integer
---@field seq integer of the last push received
---@field acked_seq integer
---@field last_frame? integer nil once it is acknowledged
---@field decoder? userdata for binary frames
---@field unacked_frames integer
local Client = {}
Client.__index = Client

---@param owner table
---@param options skyloom.internal.ClientOptions
---@param counts skyloom.internal.Tally
---@return skyloom.internal.Client
function Client.new(owner, options, counts)
	local self = { owner = owner, options = options, counts = counts, requests = {} }
	self.last_id, self.seq, self.acked_seq, self.unacked_frames = 0, 0, 0, 0
	return setmetatable(self, Client)
end

---Sends a message, with any acknowledgements that are due. The client must be connected.
---@param message { id: integer?, cmd: string, args: table?, ack: table?, seen: number? }
function Client:send(message)
	if message.id or self.last_frame or self.seq > self.acked_seq then
		local seq = self.seq > self.acked_seq and self.seq or nil
		-- A request is never sent again, so the server may forget all earlier replies.
		message.ack = { seq = seq, id = message.id and message.id - 1, frame = self.last_frame }
		self.acked_seq, self.last_frame, self.unacked_frames = self.seq, nil, 0
	end
	if self.owner.room and match(message.cmd, "^room%.") then message.seen = self.owner.room.tick end
	local text, sent = json.encode(message), self.counts.sent
	sent.messages, sent.bytes = sent.messages + 1, sent.bytes + #text
	pcall(self.connection.write, text) -- the reader reports a connection that has ended
end

---Sends a request, and waits for its reply. The client must be connected.
---@param cmd string
---@param args? table
---@param timeout? number seconds
---@return table? reply nil if the time ran out or the connection ended
---@return number? latency seconds
function Client:call(cmd, args, timeout)
	local id, counts = self.last_id + 1, self.counts
	local request = { cmd = cmd, sent_at = time.now(), reply = nil, latency = nil } -- sized once, to save a rehash
	self.last_id = id
	if LOGINS[cmd] and self.options.is_binary then
		local given = args or {}
		args = { frames = "binary" }
		for name, value in pairs(given) do args[name] = value end
	end
	self:send { id = id, cmd = cmd, args = args }
	self.requests[id], counts.pending = request, counts.pending + 1
	if timeout then time.sleep(timeout, request) else skynet.wait(request) end
	self.requests[id], counts.pending = nil, counts.pending - 1
	return request.reply, request.latency
end

---@param message string a push; if it is a binary frame, the latest
---@return any
function Client:data_of(message)
	return json.decode(message:byte() == BINARY_MARK and frames.last_as_json(self.decoder) or message).data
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
		self.last_frame = text:byte() == BINARY_MARK and frames.read(self.decoder, text)
			or math.tointeger(match(text, '"frame":(%d+)'))
		self.unacked_frames = self.unacked_frames + 1
		if self.unacked_frames >= options.frames_per_ack then self:send { cmd = "sys.ping" } end
		if self.mirrors then owner.room = mirror.apply(owner.room, self:data_of(text)) end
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
	if text:byte() == BINARY_MARK then
		self.decoder = self.decoder or frames.new_decoder()
		return handle_push(self, nil, "sys.state", text)
	end
	local seq, name = nil, match(text, '^{"push":"([^"\\]*)"')
	if not name then seq, name = match(text, '^{"seq":(%d+),"push":"([^"\\]*)"') end
	if name then return handle_push(self, seq, name, text) end

	local now, message = time.now(), json.decode(text)
	if message.push then return handle_push(self, message.seq, message.push, text) end
	local request = self.requests[message.id]
	if not request then return false end
	request.reply, request.latency = message, now - request.sent_at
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
	local received, read = self.counts.received, connection.read
	while self.connection == connection do
		local is_open, text = pcall(read)
		if not is_open or not text or self.connection ~= connection then return end
		received.messages, received.bytes = received.messages + 1, received.bytes + #text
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
