-- One port, in clear or over TLS. It echoes a request's body through `http.httpd`, and the messages of a request that
-- asks for a WebSocket.
local httpd = require "http.httpd"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"
local tls = require "http.tlshelper"
local websocket = require "http.websocket"

local HEADERS = { ["content-type"] = "text/html; charset=utf-8", connection = "close" }

local function serve(id, context)
	socket.start(id)
	local read, write = sockethelper.readfunc(id), sockethelper.writefunc(id)
	if context then
		local session = tls.newtls("server", context)
		tls.init_responsefunc(id, session)()
		read, write = tls.readfunc(id, session), tls.writefunc(id, session)
	end
	local status, url, method, header, body = httpd.read_request(read)
	if status == 200 and header.upgrade then
		local options = { upgrade = { method = method, url = url, header = header }, subprotocols = { "game" } }
		websocket.accept(id, { message = websocket.write }, context and "wss" or "ws", nil, options)
	elseif status then
		local pieces = { body }
		httpd.write_response(write, status, function() return table.remove(pieces) end, HEADERS)
	end
end

skynet.start(function()
	local context = skynet.getenv "certfile" and tls.newctx()
	if context then context:set_cert(skynet.getenv "certfile", skynet.getenv "keyfile") end
	socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(id)
		pcall(serve, id, context)
		socket.close(id)
	end)
end)
