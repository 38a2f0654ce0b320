-- Serves one connection from another node: it hands each request to its service, and writes the answer back.
local codec = require "skyloom.internal.skynet.cluster.codec"
local skynet = require "skynet"
local socket = require "skynet.socket"
local logger = require "skyloom.internal.api.logger"
local refusals = require "skyloom.internal.api.refusals"

local MAX_CALLS_UNDER_WAY = 100000

local peer = ...
local calls_under_way = 0

---@type table<string, integer> what `cluster.register` has named
local owners = {}

---@param name string
---@return integer
local function owner_of(name) return owners[name] or error(("no service has the cluster name %q"):format(name), 0) end

---@param target integer|string
---@return integer|string
local function resolve(target)
	return type(target) == "string" and target:sub(1, 1) == "@" and owner_of(target:sub(2)) or target
end

---@param target integer|string
---@param payload string
local function deliver(target, payload) skynet.rawsend(resolve(target), "lua", payload) end

---@param target integer|string
---@param session integer
---@param payload string
---@param trace_tag? string
---@return string packets
local function call(target, session, payload, trace_tag)
	if calls_under_way > MAX_CALLS_UNDER_WAY then
		error(("more than %d calls are under way on this link"):format(MAX_CALLS_UNDER_WAY), 0)
	elseif target == 0 then
		return codec.encode_response(session, true, skynet.packstring(owner_of((skynet.unpack(payload)))))
	elseif trace_tag then
		return codec.encode_response(session, true, skynet.tracecall(trace_tag, resolve(target), "lua", payload))
	end
	return codec.encode_response(session, true, skynet.rawcall(resolve(target), "lua", payload))
end

---@param id integer
---@param target integer|string
---@param session? integer nil for a send
---@param payload string
---@param trace_tag? string
local function handle(id, target, session, payload, trace_tag)
	if not session then return pcall(deliver, target, payload) end
	calls_under_way = calls_under_way + 1
	local succeeded, result = pcall(call, target, session, payload, trace_tag)
	calls_under_way = calls_under_way - 1
	if not succeeded then result = codec.encode_response(session, false, refusals.encode(result) or tostring(result)) end
	socket.write(id, result)
end

---@param id integer
local function read_requests(id)
	local decode = codec.request_decoder()
	for bytes in function() return socket.read(id) or nil end do
		local target, session, payload, trace_tag = decode(bytes)
		while target do
			-- Sends are forked too, so that none overtakes a call.
			skynet.fork(handle, id, target, session, payload, trace_tag)
			target, session, payload, trace_tag = decode()
		end
		-- A read that need not wait would keep those forks from running for as long as the peer keeps writing.
		skynet.yield()
	end
end

---@type table<string, function>
local command = {}

---@param name string
---@param owner? integer
function command.name(name, owner)
	owners[name] = owner
	skynet.ret()
end

---@param id integer
---@param registered table<string, integer>
function command.serve(id, registered)
	owners = registered
	if socket.start(id) then
		local finished, problem = pcall(read_requests, id)
		if not finished then logger.warn(("closing the cluster connection from %s: %s"):format(peer, problem)) end
		skynet.yield()
		socket.close(id)
	end
	skynet.ret()
	skynet.exit()
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) command[name](...) end)
end)
