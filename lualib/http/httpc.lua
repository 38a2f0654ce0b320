-- An HTTP and HTTPS client. Each request has a connection of its own. A failure raises.
local internal = require "http.internal"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

local DEFAULT_PORTS = { http = 80, https = 443 }

local httpc = {
	---Hundredths of a second, for connecting and again for the exchange. A stream's body has no time limit.
	---@type integer?
	timeout = nil,
}

local uses_skynet_dns = false

---Has names looked up by `skynet.dns`, at that server, and not by the system.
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

---Connects, and runs `converse` under the time limit. Unless that fails, the caller must close the socket.
---@param origin string
---@param converse fun(interface: http.Interface, authority: string): ...
---@return integer id, any first, any second
local function exchange(origin, converse)
	local scheme, authority, host, port = split_origin(origin)
	local timeout, watch = httpc.timeout, {}
	local address = uses_skynet_dns and not host:find ":" and assert(require("skynet.dns").resolve(host)) or host
	local id = sockethelper.connect(address, port, timeout)
	if timeout then
		skynet.fork(function()
			if watch.is_over or skynet.sleep(timeout, watch) then return end
			watch.has_expired = true
			socket.shutdown(id)
		end)
	end
	local succeeded, first, second = pcall(function()
		if scheme == "https" then
			local tls = require "http.tlshelper"
			tls.init_requestfunc(id, tls.newtls("client", tls.newctx(), host))()
		end
		return converse({ read = sockethelper.readfunc(id), write = sockethelper.writefunc(id) }, authority)
	end)
	watch.is_over = true
	skynet.wakeup(watch)
	if succeeded and not watch.has_expired then return id, first, second end
	-- The error's text is that of the last socket to fail, so nothing may wait between here and the caller.
	socket.shutdown(id)
	skynet.fork(socket.close, id)
	if watch.has_expired then first = sockethelper.socket_error(("the request to %s timed out"):format(authority)) end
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
	local id, status, body = exchange(origin, function(interface, authority)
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
	local id, stream = exchange(origin, function(interface, authority)
		local status, rest, parsed = internal.request(interface, method, authority, url, received, headers, content)
		return internal.response_stream(interface, status, rest, parsed)
	end)
	stream._onclose = function() socket.close(id) end
	return stream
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
	return (tostring(value):gsub("[^%w_]", function(letter) return ("%%%02X"):format(letter:byte()) end))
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
