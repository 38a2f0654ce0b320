-- TLS on a socket. The handshake encrypts the socket itself, so its plain readers and writers go on working.
local sockethelper = require "http.sockethelper"
local sockets = require "skyloom.internal.skynet.socket.owned"
local stream = require "skyloom.internal.skynet.socket.stream_module"

---@class http.TlsContext
---@field certificate? string
---@field key? string
---@field ciphers? string
local Context = {}
Context.__index = Context

---Loads PEM files, and raises if it cannot. Calling it again renews them for the connections that follow.
---@param certificate string
---@param key string
function Context:set_cert(certificate, key)
	stream.load_tls(certificate, key, self.ciphers)
	self.certificate, self.key = certificate, key
end

---@param ciphers string an OpenSSL cipher list, for TLS 1.2
function Context:set_ciphers(ciphers)
	stream.load_tls(self.certificate, self.key, ciphers)
	self.ciphers = ciphers
end

---@class http.TlsSession
---@field context http.TlsContext
---@field as_server boolean
---@field host? string
---@field done? boolean
---@field milliseconds? integer for the handshake
local Session = {}
Session.__index = Session

---@param host? string
function Session:set_ext_host_name(host) self.host = host or self.host end

---@return boolean
function Session:finished() return self.done == true end

---Does nothing: closing the socket frees the session.
function Session.close(_) end

local tlshelper = {}

---@return http.TlsContext
function tlshelper.newctx() return setmetatable({}, Context) end

---@param side "client"|"server"
---@param context http.TlsContext
---@param host? string whose certificate a client expects; by default the host that the socket was opened to
---@return http.TlsSession
function tlshelper.newtls(side, context, host)
	if side ~= "client" and side ~= "server" then
		error(('the side of a TLS session is "client" or "server", not %s'):format(side), 2)
	end
	return setmetatable({ context = context, as_server = side == "server", host = host }, Session)
end

---Returns a function that runs the handshake, and raises `socket_error` with the cause if it fails.
---@param id integer
---@param session http.TlsSession
---@return fun(host?: string)
function tlshelper.init_requestfunc(id, session)
	return function(host)
		session:set_ext_host_name(host)
		local socket = sockets.stream(id)
		session.done = sockets.secure(socket, session.as_server, session.host, session.context, session.milliseconds)
		if session.done then return end
		error(sockethelper.socket_error("no TLS handshake: " .. (socket.failure or "the peer hung up")))
	end
end

tlshelper.init_responsefunc = tlshelper.init_requestfunc

---@param id integer
---@return fun(size?: integer): string
function tlshelper.readfunc(id) return sockethelper.readfunc(id) end

---@param id integer
---@return fun(data: string)
function tlshelper.writefunc(id) return sockethelper.writefunc(id) end

---@param id integer
---@return fun(): string
function tlshelper.readallfunc(id)
	return function() return sockethelper.readall(id) or "" end
end

---@param session http.TlsSession
---@return fun()
function tlshelper.closefunc(session)
	return function() session:close() end
end

return tlshelper
