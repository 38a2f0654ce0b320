-- Holds the connection to one node. It connects on demand, so calls work again once the node is back.
local codec = require "skyloom.internal.skynet.cluster.codec"
local logger = require "skyloom.internal.api.logger"
local redirect = require("skyloom.internal.api.requests").redirect
local refusals = require "skyloom.internal.api.refusals"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

local CONNECT_TIMEOUT = 1000
local LAST_SESSION = 0x7fffffff
local TIMEOUT = require "skyloom.internal.skynet.cluster.timeout"
-- Checks for each timeout. A silent node is pinged after the first.
local CHECKS = 4

local node = table.concat({ ... }, " ")

---@type string?, integer?
local host, port
-- Why requests fail at once. While there is neither this nor a host, they wait for one.
---@type string?
local unavailable

---@class skyloom.internal.ClusterConnection
---@field id? integer its socket, once it is connected
---@field unsent string[] packets that wait for the socket
---@field calls table<integer, { succeeded: boolean?, payload: string? }> by session
---@field session integer the next
---@field silence integer checks since the node last sent anything
---@field is_monitored? boolean

---@type skyloom.internal.ClusterConnection?
local current

---@param ended skyloom.internal.ClusterConnection
---@param reason any
local function drop(ended, reason)
	if current ~= ended then return end
	current = nil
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

---Fails the calls to a node that has gone without closing. The ping is a `cluster.query`, which a Skynet node also
---answers, however long its services take.
---@param connection skyloom.internal.ClusterConnection
local function monitor(connection)
	local uploaded
	while current == connection and next(connection.calls) do
		if connection.silence == 1 then
			socket.write(connection.id, (codec.encode_request(connection.session, false, nil, 0, skynet.packstring "")))
			connection.session = connection.session % LAST_SESSION + 1
		elseif connection.silence >= CHECKS then
			-- The ping may be queued after a long message that is still being sent.
			local progress = upload_progress(connection.id)
			if not progress or progress == uploaded then
				socket.shutdown(connection.id)
				return drop(connection, ("it has been silent for %g s (the config key skynet_cluster_timeout)"):format(TIMEOUT))
			end
			uploaded, connection.silence = progress, 0
		end
		connection.silence = connection.silence + 1
		skynet.sleep(TIMEOUT * 100 / CHECKS)
	end
	connection.is_monitored = false
end

---@param connection skyloom.internal.ClusterConnection
local function start_monitor(connection)
	if connection.is_monitored or not connection.id or TIMEOUT == 0 then return end
	connection.is_monitored, connection.silence = true, 0
	skynet.fork(monitor, connection)
end

---@param connection skyloom.internal.ClusterConnection
local function run_connection(connection)
	if current ~= connection then return end
	local id = sockethelper.connect(host --[[@as string]], port --[[@as integer]], CONNECT_TIMEOUT)
	if current ~= connection then return socket.close(id) end
	socket.write(id, connection.unsent)
	connection.id, connection.unsent = id, {}
	start_monitor(connection)
	local decode = codec.response_decoder()
	for bytes in function() return current == connection and socket.read(id) or nil end do
		connection.silence = 0
		local session, succeeded, payload = decode(bytes)
		while session do
			local call = connection.calls[session]
			if call then
				connection.calls[session], call.succeeded, call.payload = nil, succeeded, payload
				skynet.wakeup(call)
			end
			session, succeeded, payload = decode()
		end
	end
end

---@param connection skyloom.internal.ClusterConnection
local function connect(connection)
	skynet.fork(function()
		local finished, problem = pcall(run_connection, connection)
		drop(connection, finished and "the connection was closed" or tostring(problem))
	end)
end

---@return string?
local function outgoing_trace_tag()
	local tag = skynet.tracetag()
	if not tag then return nil end
	-- Two nodes can make the same tag, so one that leaves its node says where it is from.
	local qualified = tag:find "^%(" and tag or ("(%d-%s)%s"):format(skynet.starttime(), node, tag)
	skynet.tracelog(tag, ("cluster %s as %s"):format(node, qualified))
	return qualified
end

---@param call? table nil for a send
---@param target integer|string
---@param payload string|lightuserdata
---@param size? integer
local function submit(call, target, payload, size)
	local bytes = skynet.tostring(payload, size) or ""
	skynet.trash(payload, size)
	if unavailable then error(unavailable, 0) end
	local session = current and current.session or 1
	local packets, used_session = codec.encode_request(session, not call, call and outgoing_trace_tag(), target, bytes)
	if not current then
		current = { unsent = {}, calls = {}, session = session, silence = 0 }
		if host then connect(current) else skynet.error(("waiting for the address of cluster node %q"):format(node)) end
	end
	if used_session then current.session = session % LAST_SESSION + 1 end
	if not current.id then
		table.insert(current.unsent, packets)
	elseif not socket.write(current.id, packets) then
		error("the connection was closed", 0)
	end
	if not call then return end
	current.calls[session] = call
	start_monitor(current)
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
	local failure = problem or call.payload
	if problem or not refusals.is_encoded(failure) then failure = ("cluster node %q: %s"):format(node, failure) end
	redirect(caller, 0, skynet.PTYPE_ERROR, session, failure)
end

function command.push(...)
	local submitted, problem = pcall(submit, nil, ...)
	if not submitted then logger.warn(("a send to cluster node %q is lost: %s"):format(node, problem)) end
end

---@param new_host string|false|nil false if the node is down, and nil if it is unknown and not waited for
---@param new_port? integer
function command.changenode(new_host, new_port)
	local was_waiting, has_changed = not (host or unavailable), new_host ~= host or new_port ~= port
	host, port = new_host or nil, new_port
	unavailable = new_host == false and "it is marked as down" or not host and "its address is unknown" or nil
	if current and host and was_waiting then
		connect(current)
	elseif current and (has_changed or unavailable) then
		drop(current, unavailable or "its address has changed")
	end
	skynet.ret()
end

skynet.start(function()
	skynet.dispatch("lua", function(_, _, name, ...) command[name](...) end)
end)
