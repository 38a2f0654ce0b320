-- One connection of a `skynet.socketchannel`, and the requests that wait for its answers.
local skynet = require "skynet"
local socket = require "skynet.socket"
local logger = require "skyloom.internal.api.logger"

---What a lost connection raises.
local LOST = setmetatable({}, { __tostring = function() return "[Error: socket]" end })

---@class skyloom.internal.Awaiting
---@field read? function its response function, when answers come in order
---@field parts? any[] of an answer that comes in several
---@field succeeded? boolean
---@field value? any

---The argument of response functions.
---@class skynet.socketchannel.Link
---@field [1] integer the socket
---@field is_open boolean
---@field codec? userdata a database driver's state for this connection
---@field package read_any? function the channel's response function, when answers carry sessions
---@field awaiting table<any, skyloom.internal.Awaiting> by session, or else by position in the queue
---@field package first integer
---@field package last integer
local Link = { LOST = LOST }
Link.__index = Link

---@param size? integer
---@return string
function Link:read(size) return not socket.invalid(self[1]) and socket.read(self[1], size) or error(LOST) end

---@param separator? string
---@return string
function Link:readline(separator)
	return not socket.invalid(self[1]) and socket.readline(self[1], separator) or error(LOST)
end

---@param request skyloom.internal.Awaiting
---@param succeeded any
---@param value any
---@param has_more any
---@return boolean is_settled
local function add_part(request, succeeded, value, has_more)
	if succeeded and (has_more or request.parts) then
		request.parts = request.parts or {}
		table.insert(request.parts, value)
		if has_more then return false end
		value = request.parts
	end
	request.succeeded, request.value = succeeded and true or false, value
	skynet.wakeup(request)
	return true
end

---Fails all pending requests. It does not yield.
---@param reason? any
function Link:drop(reason)
	if not self.is_open then return end
	self.is_open = false
	local awaiting = self.awaiting
	self.awaiting = {}
	for index = self.first, self.last do add_part(awaiting[index], false, reason or LOST) end
	for _, request in pairs(self.read_any and awaiting or {}) do add_part(request, false, reason or LOST) end
	skynet.fork(socket.close, self[1])
end

---@package
function Link:read_in_order()
	while self.is_open and self.first <= self.last do
		local request = self.awaiting[self.first]
		local succeeded, value, has_more = request.read(self)
		if self.is_open and add_part(request, succeeded, value, has_more) then
			self.awaiting[self.first], self.first = nil, self.first + 1
		end
	end
end

---@package
function Link:read_by_session()
	while self.is_open do
		local session, succeeded, value, has_more = self.read_any(self)
		local request = self.awaiting[session or error(LOST)]
		if not request then
			logger.warn("socketchannel: an answer came for the unknown session", session)
		elseif add_part(request, succeeded, value, has_more) then
			self.awaiting[session] = nil
		end
	end
end

---@param link skynet.socketchannel.Link
---@param read function
local function run_reader(link, read)
	local finished, failure = pcall(read, link)
	if not finished then link:drop(failure) end
end

---@param id integer
---@param options skynet.socketchannel.Options
---@return skynet.socketchannel.Link
function Link.new(id, options)
	local link = setmetatable({ id, is_open = true, awaiting = {}, first = 1, last = 0 }, Link)
	link.read_any = options.response
	rawset(link, "read", options.socket_read)
	rawset(link, "readline", options.socket_readline)
	if link.read_any then
		skynet.fork(run_reader, link, link.read_by_session)
	else
		socket.onclose(id, function()
			if link.first > link.last then link:drop() end
		end)
	end
	return link
end

---Waits for an answer, and raises if it is a failure.
---@param response any a response function, or a session
---@return any
function Link:await(response)
	---@type skyloom.internal.Awaiting
	local request = {}
	if self.read_any then
		self.awaiting[response] = request
	else
		request.read, self.last = response, self.last + 1
		self.awaiting[self.last] = request
		if self.first == self.last then skynet.fork(run_reader, self, self.read_in_order) end
	end
	skynet.wait(request)
	if not request.succeeded then error(request.value or "the server refused the request", 0) end
	return request.value
end

return Link
