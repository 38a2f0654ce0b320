-- Readers and writers over a socket that raise `socket_error` when it fails, as the HTTP modules expect.
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockets = require "skyloom.internal.skynet.socket.owned"
local stream = require "skyloom.internal.skynet.socket.stream_module"

local detail

---The one error value for a failed socket. Calling it sets the text that `tostring` returns next.
---After a read, its `cut` says why bytes may be missing; that is nil if the peer closed the stream cleanly.
---@type table|fun(text: any, cut?: string): table
local socket_error = setmetatable({}, {
	__call = function(self, text, cut)
		detail, self.cut = tostring(text), cut
		return self
	end,
	__tostring = function(self)
		local text = detail and "[Socket Error] : " .. detail or "[Socket Error]"
		detail, self.cut = nil, nil
		return text
	end,
})

local sockethelper = {
	socket_error = socket_error,
	readall = socket.readall,
	close = socket.close,
	shutdown = socket.shutdown,
}

---@param id integer
---@param ahead? string bytes that were read already, and come first
---@return fun(size?: integer): string
function sockethelper.readfunc(id, ahead)
	local held = ahead or ""
	return function(size)
		local first = held:sub(1, size)
		held = held:sub(#first + 1)
		if first ~= "" and #first == (size or #first) then return first end
		local state = sockets.by_id[id]
		local more = state and socket.read(id, size and size - #first)
		if more then return first .. more end
		local cut = not state and "it was closed at this end" or stream.cut_reason(state.reader)
		error(socket_error(("socket %d ended before a read was done: %s"):format(id, cut or "the peer hung up"), cut))
	end
end

---@param id integer
---@return fun(data: string|string[])
function sockethelper.writefunc(id)
	return function(data)
		if not socket.write(id, data) then error(socket_error(("socket %d is closed to writes"):format(id))) end
	end
end

---@param host string
---@param port integer|string
---@param timeout integer
---@return integer? id
---@return string? failure
local function open_within(host, port, timeout)
	local attempt = { failure = "timed out" }
	skynet.fork(function()
		local ran, id, failure = pcall(socket.open, host, port)
		if not ran then id, failure = nil, tostring(id) end
		if id and attempt.given_up then return socket.close(id) end
		attempt.id, attempt.failure = id, failure
		skynet.wakeup(attempt)
	end)
	skynet.sleep(timeout, attempt)
	attempt.given_up = true
	return attempt.id, attempt.failure
end

---@param host string
---@param port integer|string
---@param timeout? integer in hundredths of a second
---@return integer id
function sockethelper.connect(host, port, timeout)
	local id, failure
	if timeout then
		id, failure = open_within(host, port, timeout)
	else
		id, failure = socket.open(host, port)
	end
	return id or error(socket_error(("cannot connect to %s:%s: %s"):format(host, port, failure)))
end

return sockethelper
