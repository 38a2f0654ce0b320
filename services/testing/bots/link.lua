-- A client's connection to a gateway, as whole messages on any of the four transports.
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local websocket = require "http.websocket"

local DEFAULT_PORTS = { ws = 80, wss = 443 }

---@class skyloom.internal.Link
---@field read fun(): string|false waits for a message; false, or an error, at the end
---@field write fun(message: string) raises at the end
---@field close fun() hangs up, with no close frame

local link = {}

---@param url string
---@return string? scheme nil if it is no gateway's URL
---@return string host
---@return integer port
function link.parse(url)
	local scheme, authority = url:match "^(%l+)://([^/?#]+)"
	if scheme ~= "ws" and scheme ~= "wss" and scheme ~= "tcp" and scheme ~= "tls" then return nil, "", 0 end
	local host, port = authority:match "^(.+):(%d+)$"
	port = math.tointeger(tonumber(port)) or DEFAULT_PORTS[scheme] or 0
	return port > 0 and port < 65536 and scheme or nil, host or authority, port
end

---@param id integer
---@return skyloom.internal.Link
local function over_stream(id)
	local write = sockethelper.writefunc(id)
	return {
		read = function()
			local head = socket.read(id, 4)
			return head and socket.read(id, (string.unpack(">I4", head)))
		end,
		write = function(message) write(string.pack(">s4", message)) end,
		close = function() socket.close(id) end,
	}
end

---Raises if the server cannot be reached.
---@param url string
---@param seconds number
---@return skyloom.internal.Link
function link.open(url, seconds)
	local scheme, host, port = link.parse(url)
	local timeout = math.ceil(seconds * 100)
	if scheme == "ws" or scheme == "wss" then
		local id = websocket.connect(url, nil, timeout)
		return {
			read = function() return (websocket.read(id)) end,
			write = function(message) websocket.write(id, message) end,
			close = function()
				socket.close(id)
				websocket.close(id)
			end,
		}
	end
	local id = sockethelper.connect(host, port, timeout)
	if scheme == "tls" then
		local tls = require "http.tlshelper"
		local secured, failure = pcall(tls.init_requestfunc(id, tls.newtls("client", tls.newctx())))
		if not secured then
			socket.close(id)
			error(failure, 0)
		end
	end
	return over_stream(id)
end

return link
