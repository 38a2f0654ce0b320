-- The protocol "queue", whose requests are handled one at a time. `skynet.queue` does the same for any protocol.
local queue = require "skynet.queue"
local skynet = require "skynet"

local mqueue = {}

local in_turn, waiting = queue(), 0

---@type function?
local handler
local registration = {}

local function serve(...)
	if not handler then skynet.wait(registration) end
	waiting = waiting - 1
	return pcall(handler --[[@as function]], ...)
end

---@param succeeded boolean
local function unwrap(succeeded, ...)
	if not succeeded then error(..., 0) end
	return ...
end

skynet.register_protocol {
	name = "queue",
	id = skynet.PTYPE_QUEUE,
	pack = skynet.pack,
	unpack = skynet.unpack,
	dispatch = function(session, _, ...)
		waiting = waiting + 1
		local finish = session == 0 and unwrap or skynet.retpack
		finish(in_turn(serve, ...))
	end,
}

---@param serve_request function what it returns is the answer
function mqueue.register(serve_request)
	if handler then error("mqueue.register has been called already", 2) end
	handler = serve_request
	skynet.wakeup(registration)
end

---@param address skynet.Address
function mqueue.call(address, ...) return unwrap(skynet.call(address, "queue", ...)) end

---@param address skynet.Address
function mqueue.send(address, ...) return skynet.send(address, "queue", ...) end

---@return integer requests that wait for their turn
function mqueue.size() return waiting end

return mqueue
