-- Opens a client's connection to a gateway, which carries whole messages over any of the four transports.
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local websocket = require "http.websocket"

local DEFAULT_PORTS = { ws = 80, wss = 443 }

---@class skyloom.internal.ClientConnection
---@field read fun(): string|false waits for a message; once the connection has ended, it returns false or raises
---@field write fun(message: string) may raise once the connection has ended
---@field close fun() sends no close frame

local transport = {}

---@param url string
---@return string? scheme nil if it is not the URL of a gateway
---@return string host
---@return integer port
function transport.parse(url)
	local scheme, authority = url:match "^(%l+)://([^/?#]+)"
	if scheme ~= "ws" and scheme ~= "wss" and scheme ~= "tcp" and scheme ~= "tls" then return nil, "", 0 end
	local host, port = authority:match "^(.+):(%d+)$"
	port = math.tointeger(tonumber(port)) or DEFAULT_PORTS[scheme] or 0
	return port > 0 and port < 65536 and scheme or nil, host or authority, port
end

---Raises if the server cannot be reached.
---@param url string
---@param timeout? number seconds
---@return skyloom.internal.ClientConnection
function transport.open(url, timeout)
	local scheme, host, port = transport.parse(url)
	if scheme == "ws" or scheme == "wss" then
		local id = websocket.connect(url, nil, timeout and math.ceil(timeout * 100))
		return {
			read = function() return (websocket.read(id)) end,
			write = function(message) websocket.write(id, message) end,
			close = function()
				socket.close(id)
				websocket.close(id)
			end,
		}
	end
	local id = sockethelper.connect(host, port, timeout and math.ceil(timeout * 100))
	if scheme == "tls" then
		local tls = require "http.tlshelper"
		local secured, failure = pcall(tls.init_requestfunc(id, tls.newtls("client", tls.newctx())))
		if not secured then
			socket.close(id)
			error(failure, 0)
		end
	end
	return {
		read = function()
			local header = socket.read(id, 4)
			return header and socket.read(id, (string.unpack(">I4", header)))
		end,
		write = function(message) socket.write(id, string.pack(">s4", message)) end,
		close = function() socket.close(id) end,
	}
end

return transport
