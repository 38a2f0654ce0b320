-- An HTTP and HTTPS client. Each request has a connection of its own. A failure raises.
local exact_text = require "skyloom.internal.kit.exact_text"
local internal = require "http.internal"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local sockets = require "skyloom.internal.skynet.socket.owned"
local stream = require "skyloom.internal.skynet.socket.stream_module"

local DEFAULT_PORTS = { http = 80, https = 443 }
-- In hundredths of a second, like `httpc.timeout`.
local IDLE_TIMEOUT, TOTAL_TIMEOUT, MAX_TIMEOUT = 3000, 30000, 0x7fffffff
-- In bytes for each hundredth of a second.
local SLOWEST_UPLOAD = 320
local NO_BODY = { ["content-length"] = "0" }

local httpc = {
	---Hundredths of a second, for connecting and again for the exchange. It never shortens a stream's pauses.
	---While it is nil, each wait may take 30 s and the exchange five minutes.
	---@type integer?
	timeout = nil,
}

local uses_skynet_dns = false

---Resolves names with `skynet.dns` at that server, in place of the system's resolver.
---@param server? string
---@param port? integer
function httpc.dns(server, port)
	uses_skynet_dns = true
	require("skynet.dns").server(server, port)
end

---@param origin string
---@return string scheme, string authority, string host, integer port
local function split_origin(origin)
	local scheme, authority = origin:match "^(%a+)://(.*)"
	scheme, authority = (scheme or "http"):lower(), (authority or origin):gsub("/$", "")
	local host, port = authority:match "^%[([%x:.]+)%]:?(%d*)$"
	if not host then host, port = authority:match "^([^%s%c:/]+):?(%d*)$" end
	if not (host and DEFAULT_PORTS[scheme]) then
		error(('%q is no server: give "host", "host:port" or "https://host:port", and the path apart'):format(origin), 0)
	end
	return scheme, authority, host, math.tointeger(port) or DEFAULT_PORTS[scheme]
end

---@param hundredths number
---@return integer
local function milliseconds(hundredths) return math.ceil(math.min(math.max(hundredths, 0), MAX_TIMEOUT) * 10) end

---@param id integer
---@param next_timeout fun(): number returns the hundredths of a second that the next read may wait
---@return fun(size?: integer): string
local function read_within(id, next_timeout)
	local read, reader = sockethelper.readfunc(id), sockets.stream(id).reader
	local deadline = setmetatable({}, { __close = function() stream.set_deadline(reader, nil) end })
	return function(size)
		local wait = next_timeout()
		if wait <= 0 then error(sockethelper.socket_error("timed out", "timed out")) end
		local _ <close> = deadline
		stream.set_deadline(reader, milliseconds(wait))
		return read(size)
	end
end

---Connects, and runs `talk` under the time limits. Unless that fails, the caller must close the socket.
---@param origin string
---@param content? string the request's body
---@param talk fun(interface: http.Interface, authority: string, id: integer): ...
---@return integer id, any first, any second
local function exchange(origin, content, talk)
	local scheme, authority, host, port = split_origin(origin)
	local idle_timeout, total_timeout = httpc.timeout or IDLE_TIMEOUT, httpc.timeout or TOTAL_TIMEOUT
	local address = uses_skynet_dns and not host:find ":" and assert(require("skynet.dns").resolve(host)) or host
	local id = sockethelper.connect(address, port, math.min(idle_timeout, MAX_TIMEOUT))
	-- The server sends nothing while the body uploads, so the first read gets extra time.
	local due, upload = skynet.now() + total_timeout, #tostring(content or "") / SLOWEST_UPLOAD
	local function next_timeout()
		local wait = math.min(idle_timeout + upload, due - skynet.now())
		upload = 0
		return wait
	end
	local succeeded, first, second = pcall(function()
		if scheme == "https" then
			local tls = require "http.tlshelper"
			local session = tls.newtls("client", tls.newctx(), host)
			session.milliseconds = milliseconds(idle_timeout)
			tls.init_requestfunc(id, session)()
		end
		return talk({ read = read_within(id, next_timeout), write = sockethelper.writefunc(id) }, authority, id)
	end)
	if succeeded then return id, first, second end
	-- The error's text is that of the last socket to fail, so nothing may wait between here and the caller.
	socket.shutdown(id)
	skynet.fork(socket.close, id)
	if first == sockethelper.socket_error and first.cut then
		first = sockethelper.socket_error(("the request to %s failed: %s"):format(authority, first.cut), first.cut)
	end
	error(first, 0)
end

---@param method string
---@param origin string such as "example.com", "127.0.0.1:8080" or "https://example.com"
---@param url string the path and the query
---@param received? http.Headers gets the response's headers
---@param headers? table<string, any>
---@param content? string
---@return integer status, string body
function httpc.request(method, origin, url, received, headers, content)
	local id, status, body = exchange(origin, content, function(interface, authority)
		local status, rest, parsed = internal.request(interface, method, authority, url, nil, headers, content)
		local body = method == "HEAD" and "" or internal.response(interface, status, rest, parsed)
		for name, value in pairs(received and parsed or {}) do received[name] = value end
		return status, body
	end)
	socket.close(id)
	return status, body
end

---As `request`, for a body that is read piece by piece. Read it to its end, or close it.
---@param method string
---@param origin string
---@param url string
---@param received? http.Headers
---@param headers? table<string, any>
---@param content? string
---@return http.Stream
function httpc.request_stream(method, origin, url, received, headers, content)
	local timeout = math.max(httpc.timeout or 0, IDLE_TIMEOUT)
	local body ---@type http.Stream
	exchange(origin, content, function(interface, authority, id)
		local status, rest, parsed = internal.request(interface, method, authority, url, received, headers, content)
		interface.read = read_within(id, function() return body.timeout or timeout end)
		body = internal.response_stream(interface, status, rest, method == "HEAD" and NO_BODY or parsed)
		body.header, body.timeout, body._onclose = parsed, timeout, function() socket.close(id) end
	end)
	return body
end

---@param origin string
---@param url string
---@param received? http.Headers
---@param headers? table<string, any>
---@param content? string
---@return integer status, string body
function httpc.get(origin, url, received, headers, content)
	return httpc.request("GET", origin, url, received, headers, content)
end

---@param origin string
---@param url string
---@param received? http.Headers
---@param headers? table<string, any>
---@param content? string
---@return integer status
function httpc.head(origin, url, received, headers, content)
	return (httpc.request("HEAD", origin, url, received, headers, content))
end

---@param value string|number
---@return string
local function escape(value)
	if type(value) == "function" or type(value) == "table" and not (getmetatable(value) or {}).__tostring then
		error(("a form cannot hold a %s: encode it as a string first"):format(type(value)), 3)
	end
	return (exact_text(value):gsub("[^%w_]", function(letter) return ("%%%02X"):format(letter:byte()) end))
end

---@param origin string
---@param url string
---@param form table<string, string|number>
---@param received? http.Headers
---@return integer status, string body
function httpc.post(origin, url, form, received)
	local fields = {}
	for name, value in pairs(form) do fields[#fields + 1] = escape(name) .. "=" .. escape(value) end
	local headers = { ["content-type"] = "application/x-www-form-urlencoded" }
	return httpc.request("POST", origin, url, received, headers, table.concat(fields, "&"))
end

return httpc
