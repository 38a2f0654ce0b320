-- Holds the link to one node. It connects when there is something to send, so calls work again once the node is back.
local codec = require "skyloom.internal.skynet.cluster.codec"
local redirect = require("skyloom.internal.api.requests").redirect
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

local CONNECT_TIMEOUT = 1000
local LAST_SESSION = 0x7fffffff
local PATIENCE = require "skyloom.internal.skynet.cluster.timeout"
local logger = require "skyloom.internal.api.logger"
-- A silent node is asked for a sign of life after the first of these parts of the patience.
local PARTS = 4

local node = table.concat({ ... }, " ")

---@type string?, integer?
local host, port
-- Why requests fail at once. While there is neither this nor a host, they wait for one.
---@type string?
local refusal

---@class skyloom.internal.ClusterLink
---@field id? integer its socket, once it is connected
---@field unsent string[] what waits for that
---@field calls table<integer, { succeeded: boolean?, payload: string? }> by session
---@field session integer the next
---@field silence integer parts of the patience since the node was heard
---@field watched? boolean

---@type skyloom.internal.ClusterLink?
local link

---@param ended skyloom.internal.ClusterLink
---@param reason any
local function drop(ended, reason)
	if link ~= ended then return end
	link = nil
	logger.warn(("cluster node %q: %s"):format(node, reason))
	for _, call in pairs(ended.calls) do
		call.payload = tostring(reason)
		skynet.wakeup(call)
	end
	if ended.id then skynet.fork(socket.close, ended.id) end
end

---@param id integer
---@return integer? bytes what the system has taken so far; nil if nothing waits for it
local function upload_progress(id)
	for _, each in ipairs(socket.netstat()) do
		if each.id == id and each.wbuffer > 0 then return each.write end
	end
end

---Fails the calls to a node that has gone without closing. The sign of life is the answer to a `cluster.query`, which
---a Skynet node gives too, however long its services take.
---@param own skyloom.internal.ClusterLink
local function watch(own)
	local uploaded
	while link == own and next(own.calls) do
		if own.silence == 1 then
			socket.write(own.id, (codec.encode_request(own.session, false, nil, 0, skynet.packstring "")))
			own.session = own.session % LAST_SESSION + 1
		elseif own.silence >= PARTS then
			-- The question may stand behind a long message that is still on its way.
			local progress = upload_progress(own.id)
			if not progress or progress == uploaded then
				socket.shutdown(own.id)
				return drop(own, ("it has been silent for %g s (the config key skynet_cluster_timeout)"):format(PATIENCE))
			end
			uploaded, own.silence = progress, 0
		end
		own.silence = own.silence + 1
		skynet.sleep(PATIENCE * 100 / PARTS)
	end
	own.watched = false
end

---@param own skyloom.internal.ClusterLink
local function keep_watch(own)
	if own.watched or not own.id or PATIENCE == 0 then return end
	own.watched, own.silence = true, 0
	skynet.fork(watch, own)
end

---@param own skyloom.internal.ClusterLink
local function carry(own)
	if link ~= own then return end
	local id = sockethelper.connect(host --[[@as string]], port --[[@as integer]], CONNECT_TIMEOUT)
	if link ~= own then return socket.close(id) end
	socket.write(id, own.unsent)
	own.id, own.unsent = id, {}
	keep_watch(own)
	local decode = codec.response_decoder()
	for bytes in function() return link == own and socket.read(id) or nil end do
		own.silence = 0
		local session, succeeded, payload = decode(bytes)
		while session do
			local call = own.calls[session]
			if call then
				own.calls[session], call.succeeded, call.payload = nil, succeeded, payload
				skynet.wakeup(call)
			end
			session, succeeded, payload = decode()
		end
	end
end

---@param own skyloom.internal.ClusterLink
local function connect(own)
	skynet.fork(function()
		local finished, problem = pcall(carry, own)
		drop(own, finished and "the connection was closed" or tostring(problem))
	end)
end

---@return string?
local function outgoing_trace_tag()
	local tag = skynet.tracetag()
	if not tag then return nil end
	-- Two nodes can make the same tag, so one that leaves its node says where it is from.
	local travelling = tag:find "^%(" and tag or ("(%d-%s)%s"):format(skynet.starttime(), node, tag)
	skynet.tracelog(tag, ("cluster %s as %s"):format(node, travelling))
	return travelling
end

---@param call? table nil for a send
---@param target integer|string
---@param payload string|lightuserdata
---@param size? integer
local function submit(call, target, payload, size)
	local bytes = skynet.tostring(payload, size) or ""
	skynet.trash(payload, size)
	if refusal then error(refusal, 0) end
	local session = link and link.session or 1
	local packets, used_session = codec.encode_request(session, not call, call and outgoing_trace_tag(), target, bytes)
	if not link then
		link = { unsent = {}, calls = {}, session = session, silence = 0 }
		if host then connect(link) else skynet.error(("waiting for the address of cluster node %q"):format(node)) end
	end
	if used_session then link.session = session % LAST_SESSION + 1 end
	if not link.id then
		table.insert(link.unsent, packets)
	elseif not socket.write(link.id, packets) then
		error("the connection was closed", 0)
	end
	if not call then return end
	link.calls[session] = call
	keep_watch(link)
end

---@type table<string, function>
local command = {}

function command.req(...)
	local call = {}
	local submitted, problem = pcall(submit, call, ...)
	if submitted then skynet.wait(call) end
	if call.succeeded then return skynet.ret(call.payload) end
	-- Raising would fail the caller too, but would log a traceback for every call to a node that is down.
	local session, caller = skynet.context()
	redirect(caller, 0, skynet.PTYPE_ERROR, session, ("cluster node %q: %s"):format(node, problem or call.payload))
end

function command.push(...)
	local submitted, problem = pcall(submit, nil, ...)
	if not submitted then logger.warn(("a send to cluster node %q is lost: %s"):format(node, problem)) end
end

---@param new_host string|false|nil false if the node is down, and nil if it is unknown and not waited for
---@param new_port? integer
function command.changenode(new_host, new_port)
	local was_waiting, has_changed = not (host or refusal), new_host ~= host or new_port ~= port
	host, port = new_host or nil, new_port
	refusal = new_host == false and "it is marked as down" or not host and "its address is unknown" or nil
	if link and host and was_waiting then
		connect(link)
	elseif link and (has_changed or refusal) then
		drop(link, refusal or "its address has changed")
	end
	skynet.ret()
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) command[name](...) end)
end)
