-- Answers each HTTP request with its first line, through `http.tlshelper`.
local skynet = require "skynet"
local socket = require "skynet.socket"
local tls = require "http.tlshelper"

local function serve(id, context)
	socket.start(id)
	local session = tls.newtls("server", context)
	tls.init_responsefunc(id, session)()
	local read, head = tls.readfunc(id, session), ""
	repeat head = head .. read() until head:find "\r\n\r\n"
	tls.writefunc(id, session)("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" .. head:match "%C+")
	tls.closefunc(session)()
end

skynet.start(function()
	local context = tls.newctx()
	context:set_cert(skynet.getenv "certfile", skynet.getenv "keyfile")
	socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(id)
		pcall(serve, id, context)
		socket.close(id)
	end)
end)
