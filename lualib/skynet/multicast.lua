-- Channels on which one message reaches every service that has subscribed.
local skynet = require "skynet"

-- The channel's number follows the payload, so that an `unpack` can be given the message's own pointer.
local TRAILER = "<I4"
local TRAILER_SIZE = string.packsize(TRAILER)

local multicast = {}

---@type integer?
local multicastd

---@param command string
local function ask(command, ...)
	multicastd = multicastd or skynet.uniqueservice "multicastd"
	return skynet.call(multicastd, "lua", command, ...)
end

---@class skynet.multicast.Options
---@field channel? integer a new one, if left out
---@field dispatch? fun(channel: skynet.multicast.Channel, source: integer, ...)
---@field pack? function
---@field unpack? function

---@class skynet.multicast.Channel
---@field channel? integer its number, for other services
---@field package options skynet.multicast.Options
local Channel = {}
Channel.__index = Channel

---@type table<integer, skynet.multicast.Channel>
local subscribed = {}

---@param self skynet.multicast.Channel
---@return integer
local function number_of(self) return self.channel or error("the multicast channel has been deleted", 3) end

function Channel:__tostring() return ("[Multicast:%x]"):format(self.channel or 0) end

---Returns once the message is in each subscriber's mailbox.
function Channel:publish(...)
	local number = number_of(self)
	local payload, size = (self.options.pack or skynet.packstring)(...)
	local bytes = skynet.tostring(payload, size) or ""
	skynet.trash(payload, size)
	ask("PUB", number, bytes .. TRAILER:pack(number))
end

function Channel:subscribe()
	local number = number_of(self)
	if subscribed[number] == self then return end
	subscribed[number] = self
	ask("SUB", number)
end

function Channel:unsubscribe()
	if subscribed[self.channel] ~= self then return end
	subscribed[self.channel] = nil
	if multicastd then skynet.send(multicastd, "lua", "USUB", self.channel) end
end

---Ends the channel for all its subscribers.
function Channel:delete()
	local number = number_of(self)
	self.channel, subscribed[number] = nil, nil
	if multicastd then return skynet.send(multicastd, "lua", "DEL", number) end
	skynet.fork(ask, "DEL", number)
end

---@param options? skynet.multicast.Options
---@return skynet.multicast.Channel
function multicast.new(options)
	options = options or {}
	local kept = { dispatch = options.dispatch, pack = options.pack, unpack = options.unpack }
	return setmetatable({ channel = options.channel or ask "NEW", options = kept }, Channel)
end

skynet.register_protocol {
	name = "multicast",
	id = skynet.PTYPE_MULTICAST,
	unpack = function(message, size) return message, size end,
	dispatch = function(_, source, message, size)
		local channel = subscribed[TRAILER:unpack(skynet.tostring(message, size), -TRAILER_SIZE)]
		if not channel then return end
		channel.options.dispatch(channel, source, (channel.options.unpack or skynet.unpack)(message, size - TRAILER_SIZE))
	end,
}

return multicast
