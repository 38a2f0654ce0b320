-- One player's client between two crashes. Unlike `test.client`, it pipelines requests, and keeps whole replies.
local skynet = require "skynet"
local json = require "skyloom.json"
local socket = require "skynet.socket"

local Client = {}
Client.__index = Client

---@param round { name: string, had_outage: boolean?, is_ending: boolean?, is_over: boolean?, on_request: fun() }
---@param token string
---@param audited integer the part of the player's trail that the model is done with
function Client.new(round, token, audited)
	local self = { round = round, token = token, audited = audited, commands = {}, looks = {}, pushes = {} }
	return setmetatable(self, Client)
end

function Client:read(link)
	while true do
		local header = socket.read(link.id, 4)
		local text = header and socket.read(link.id, (string.unpack(">I4", header)))
		if not text then break end
		local message = json.decode(text)
		if message.push == "told" then
			local push = self.pushes[message.data] or { count = 0, after_outage = self.round.had_outage }
			self.pushes[message.data], push.count = push, push.count + 1
		elseif message.id then
			link[message.id].reply, message.after_outage = message, self.round.had_outage
			skynet.wakeup(link[message.id])
		end
	end
	link.is_closed = true
	socket.close(link.id)
	for _, request in ipairs(link) do skynet.wakeup(request) end
end

function Client:send(cmd, args)
	local link = self.link
	local request = { id = #link + 1, cmd = cmd, args = args }
	link[request.id] = request
	socket.write(link.id, string.pack(">s4", json.encode(request)))
	self.round.on_request()
	return request
end

---@return table? reply nil if the connection has ended
function Client:await(request)
	if not request.reply and not self.link.is_closed then skynet.wait(request) end
	return request.reply
end

---@return boolean is_in
function Client:log_in()
	local id = not self.round.is_ending and socket.open("127.0.0.1", 1)
	if not id then return false end
	self.link = { id = id }
	skynet.fork(self.read, self, self.link)
	local reply = self:await(self:send("sys.resume", { token = self.token }))
	assert(not reply or reply.ok or self.round.had_outage, "a login has failed with no outage")
	return reply ~= nil and reply.ok
end

function Client:send_random()
	if math.random(6) == 1 then
		self.looks[#self.looks + 1] = self:send("look", { fund = math.random(2) == 1 or nil })
		return self.looks[#self.looks]
	end
	self.round.commands = self.round.commands + 1
	local id = self.round.name .. "." .. self.round.commands
	self.commands[#self.commands + 1] = self:send("play", { id = id, audited = self.audited })
	return self.commands[#self.commands]
end

---Sends bursts of requests, until the connection ends or the player leaves.
function Client:play_session()
	while not self.link.is_closed do
		local last
		for _ = 1, math.random(4) do last = self:send_random() end
		local choice = math.random(12)
		if choice == 1 then return self:await(self:send "sys.logout") end
		self:await(last)
		if choice == 2 then return end -- the next login takes the session over
		if choice > 8 then skynet.sleep(self.round.pause) end
	end
end

function Client:play()
	while not self.round.is_ending do
		if self:log_in() then self:play_session() end
		if self.link and not self.link.is_closed then socket.close(self.link.id) end
		skynet.sleep(math.random(0, self.round.pause))
	end
end

return Client
